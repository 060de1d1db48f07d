"""The keys that switch modes, on the main screen and in the sessions view."""

from dataclasses import dataclass

from textual.binding import Binding

from bouncer.console.keys.bindings import key, section
from bouncer.console.screens.dialogs.yolo import YoloDialog
from bouncer.console.screens.page import Page
from bouncer.core.calls import Mode, Session
from bouncer.core.session.asks import Ask

MODE_KEYS = section(
    "Modes",
    key("Y", "yolo", "YOLO", "YOLO, on or off"),
    key("A", "auto", "auto", "Auto mode, on or off"),
)
_ENDED = "That session has ended. The board's first row is for all sessions."


@dataclass(frozen=True)
class ModeActions:
    """What `MODE_KEYS` do on a page, as things stand. A session of None means all sessions."""

    page: Page
    on_for: Session | None
    """The session whose mode the keys look at, and for which they switch one on."""
    off_for: Session | None
    """The session for which they switch a mode off."""
    selected: Ask | None = None
    """The call in view, which switching auto mode on also allows."""

    @property
    def is_in_yolo(self) -> bool:
        return self.page.state.mode_status(self.on_for).is_yolo

    def approves(self, binding: Binding) -> bool:
        """Return whether the binding is a mode key that a stray key must not set off."""
        if binding.id == "yolo":
            return not self.is_in_yolo
        return binding.id == "auto"

    async def toggle_yolo(self) -> None:
        """Switch YOLO off, or open the dialog that switches it on."""
        if self.is_in_yolo:
            self._switch_off()
        elif self._has_ended:
            self.page.refuse(_ENDED)
        else:
            await self.page.app.push_screen(YoloDialog(self.on_for))

    def toggle_auto(self) -> None:
        """Switch auto mode off if its judge is at work, and otherwise on, or set up a judge."""
        status = self.page.state.mode_status(self.on_for)
        if status.mode is Mode.AUTO and not status.is_paused:
            self.page.approve(self._switch_off)
        elif self._has_ended:
            self.page.refuse(_ENDED)
        elif self.page.state.has_judge:
            self.page.approve(self._start_auto)
        else:
            self.page.approve(self.page.host.set_up_judge)

    @property
    def _has_ended(self) -> bool:
        return bool(
            self.on_for and not (self.selected or self.page.state.live_session(self.on_for))
        )

    def _start_auto(self) -> None:
        self.page.in_background(self.page.controls.start_auto(self.on_for, self.selected))

    def _switch_off(self) -> None:
        self.page.in_background(self.page.controls.switch_off(self.off_for))
