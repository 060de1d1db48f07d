"""The live sessions, with their modes, counts and remembered allows."""

import time

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.content import Content
from textual.widgets import OptionList

from bouncer.console.keys.bindings import key
from bouncer.console.render.text import ago, clock, one_line, short_path
from bouncer.console.screens.mode_actions import MODE_KEYS, ModeActions
from bouncer.console.views.approvals import allow_row
from bouncer.console.views.base import View
from bouncer.console.widgets.rows import Rows, SplitRow
from bouncer.console.widgets.top_bar import MODE_NAMES
from bouncer.core.agent_profiles import DEMO_AGENT
from bouncer.core.calls import Mode, Session
from bouncer.core.session.live import guards_off
from bouncer.core.store.allows import Allow
from bouncer.core.store.board import SessionFacts
from bouncer.core.util.humanize import counted

_ALL_SESSIONS = Session("", "")
"""The item of the row that stands for all sessions."""


class SessionsView(View):
    TITLE = "Sessions"
    KEY = "S"
    SUMMARY = "See the sessions, and switch their modes"
    IS_IN_KEY_BAR = True
    BINDINGS = [
        *MODE_KEYS,
        key("enter", "browse", "history", "Show the session on the main screen"),
        key("tab", "app.focus_next", "allows", "To the allows, and back", "switch_pane"),
        key("x,delete", "revoke", "revoke", "Revoke the selected allow"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._sessions = Rows[Session]("Sessions", id="sessions")
        self._allows = Rows[Allow]("Allowed for the session", empty="Nothing yet.", id="allows")

    def body(self) -> ComposeResult:
        yield Container(self._sessions, self._allows, classes="columns")

    @property
    def redraw_interval(self) -> float:
        return 1 if self.state.has_timed_mode else 30

    @property
    def _chosen(self) -> Session | None:
        """The selected session, or None on the row for all of them."""
        return None if self._sessions.selected == _ALL_SESSIONS else self._sessions.selected

    async def load(self) -> None:
        live = self.state.live_sessions
        every = Content.styled("All sessions", "bold")
        rows = {
            _ALL_SESSIONS: SplitRow(
                every, self._badge(None), Content.styled("  and those to come", "dim")
            )
        }
        rows |= {each.session: await self._row(each) for each in live}
        self._sessions.show(rows)
        self._sessions.border_subtitle = f"{len(live)} live"
        sessions = [self._chosen] if self._chosen else [each.session for each in live]
        allows = [
            allow for session in sessions for allow in await self.state.session_allows(session)
        ]
        self._allows.show({a: allow_row(a, self.state.name_of(a.session)) for a in allows})

    async def _row(self, live: SessionFacts) -> SplitRow:
        history = await self.state.history(live.session, 0)
        waiting = sum(ask.call.session == live.session for ask in self.state.waiting)
        name = Content.assemble(
            (one_line(self.state.name_of(live.session)), "bold $text-primary"),
            f"  {short_path(live.cwd)}",
        )
        facts = f"{counted(history.calls, 'call')} · {history.asked} asked"
        if live.session.agent == DEMO_AGENT:
            facts = "not counted"
        switched_off = one_line(", ".join(guards_off(live)))
        below = Content.assemble(
            "  ",
            (f"{waiting} waiting · " if waiting else "", "$text-warning"),
            (f"guards off: {switched_off} · " if switched_off else "", "$text-warning"),
            (f"{facts} · {ago(time.time() - live.heard_at)}", "dim"),
        )
        return SplitRow(name, self._badge(live.session), below)

    def _badge(self, session: Session | None) -> Content:
        """Return the session's mode, with its pause or the time that it has left."""
        status = self.state.mode_status(session)
        if status.mode is Mode.NORMAL:
            return Content.styled("normal", "dim")
        text = MODE_NAMES[status.mode]
        if status.is_paused:
            text += " paused"
        elif status.seconds_left is not None:
            text += f" {clock(status.seconds_left)}"
        colour = "$text-error" if status.is_yolo else "$text-secondary"
        return Content.styled(f" {text} ", f"bold reverse {colour}")

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        if event.option_list is self._sessions:
            self.reload()

    def on_descendant_focus(self) -> None:
        self.draw_keys()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "revoke":
            return self._allows.has_focus and self._allows.selected is not None
        return action != "browse" or self._chosen is not None

    @property
    def _modes(self) -> ModeActions:
        return ModeActions(self, on_for=self._chosen, off_for=self._chosen)

    def approves(self, binding: Binding) -> bool:
        return self._modes.approves(binding)

    async def action_yolo(self) -> None:
        await self._modes.toggle_yolo()

    def action_auto(self) -> None:
        self._modes.toggle_auto()

    async def action_browse(self) -> None:
        if session := self._chosen:
            await self.action_back()
            self.host.browse(session)

    def action_revoke(self) -> None:
        if allow := self._allows.selected:
            self.in_background(self.controls.revoke_allow(allow))
