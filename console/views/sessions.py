"""The live sessions, with their modes, counts and remembered allows."""

import time

from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.widgets import OptionList

from bouncer.console.keys.bindings import key
from bouncer.console.render.text import ago, clock, counted, one_line, session_name, short_path
from bouncer.console.screens.mode_actions import MODE_KEYS, Switching
from bouncer.console.views.approvals import allow_row
from bouncer.console.views.base import View
from bouncer.console.widgets.rows import Rows, SplitRow
from bouncer.console.widgets.top_bar import MODE_NAMES
from bouncer.core.calls import Mode, Session
from bouncer.core.session.live import LiveSession
from bouncer.core.session.modes import YOLO_MODES
from bouncer.core.store.log import Allow

_EVERY = Session("", "")
"""The row for all sessions."""


class SessionsView(View, Switching):
    TITLE = "Sessions"
    KEY = "S"
    SUMMARY = "See the sessions, and switch their modes"
    RANK = 2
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
    def tick(self) -> float:
        return 1 if self.gate.modes.is_any_limited else 30

    @property
    def _chosen(self) -> Session | None:
        return None if self._sessions.selected == _EVERY else self._sessions.selected

    async def load(self) -> None:
        live = self.gate.sessions.live
        every = Content.styled("All sessions", "bold")
        rows = {
            _EVERY: SplitRow(every, self._mode(None), Content.styled("  and those to come", "dim"))
        }
        rows |= {each.session: await self._row(each) for each in live}
        self._sessions.show(rows)
        self._sessions.border_subtitle = f"{len(live)} live"
        sessions = [self._chosen] if self._chosen else [each.session for each in live]
        allows = [allow for session in sessions for allow in await self.gate.log.allows(session)]
        self._allows.show({allow: allow_row(allow) for allow in allows})

    async def _row(self, live: LiveSession) -> SplitRow:
        history = await self.gate.log.history(live.session, 0)
        waiting = sum(ask.call.session == live.session for ask in self.gate.asks.waiting)
        name = Content.assemble(
            (session_name(live.session), "bold $text-primary"), f"  {short_path(live.cwd)}"
        )
        facts = f"{counted(history.calls, 'call')} · {history.asked} asked"
        below = Content.assemble(
            "  ",
            (f"{waiting} waiting · " if waiting else "", "$text-warning"),
            (
                f"guards off: {one_line(', '.join(live.guards_off))} · " * bool(live.guards_off),
                "$text-warning",
            ),
            (f"{facts} · {ago(time.time() - live.heard_at)}", "dim"),
        )
        return SplitRow(name, self._mode(live.session), below)

    def _mode(self, session: Session | None) -> Content:
        mode, left = self.gate.modes.of(session), self.gate.modes.seconds_left(session)
        if mode is Mode.NORMAL:
            return Content.styled("normal", "dim")
        is_paused = mode is Mode.AUTO and session in self.gate.judge.paused
        detail = " paused" if is_paused else "" if left is None else f" {clock(left)}"
        colour = "$text-error" if mode in YOLO_MODES else "$text-secondary"
        return Content.styled(f" {MODE_NAMES[mode]}{detail} ", f"bold reverse {colour}")

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        if event.option_list is self._sessions:
            self.reload()

    def on_descendant_focus(self) -> None:
        self.draw_keys()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "revoke":
            return self._allows.has_focus and self._allows.selected is not None
        return action != "browse" or self._chosen is not None

    def whom(self, *, is_switching_off: bool = False) -> Session | None:
        return self._chosen

    async def action_browse(self) -> None:
        if session := self._chosen:
            await self.action_back()
            self.app.main.browse(session)

    def action_revoke(self) -> None:
        if allow := self._allows.selected:
            self.attempt(self.gate.log.revoke(allow))
