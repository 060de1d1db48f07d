"""The keys that switch modes, on the main screen and in the sessions view."""

from textual.binding import Binding

from bouncer.console.keys.bindings import key, section
from bouncer.console.screens.dialogs.yolo import YoloDialog
from bouncer.console.screens.page import Page
from bouncer.core.calls import Mode, Session
from bouncer.core.session.asks import Ask
from bouncer.core.session.modes import YOLO_MODES

MODE_KEYS = section(
    "Modes",
    key("Y", "yolo", "YOLO", "YOLO, on or off"),
    key("A", "auto", "auto", "Auto mode, on or off"),
)


class Switching(Page):
    @property
    def ask(self) -> Ask | None:
        """The call in view."""
        return None

    def whom(self, *, is_switching_off: bool = False) -> Session | None:
        """The session that a mode's key is for. None means all of them."""
        raise NotImplementedError

    @property
    def is_in_yolo(self) -> bool:
        return self.gate.modes.of(self.whom()) in YOLO_MODES

    def approves(self, binding: Binding) -> bool:
        if binding.id == "yolo":
            return not self.is_in_yolo
        return binding.id == "auto" or super().approves(binding)

    async def action_yolo(self) -> None:
        if self.is_in_yolo:
            self._switch_off()
        else:
            await self.app.push_screen(YoloDialog(self.whom()))

    def action_auto(self) -> None:
        session, ask = self.whom(), self.ask
        if self.gate.modes.of(session) is Mode.AUTO and session not in self.gate.judge.paused:
            self.approve(self._switch_off)
        else:
            self.approve(lambda: self.attempt(self.app.controls.start_auto(session, ask)))

    def _switch_off(self) -> None:
        self.attempt(self.app.controls.switch_off(self.whom(is_switching_off=True)))
