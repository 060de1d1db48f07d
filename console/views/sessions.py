"""The board on a screen of its own, with each session's remembered allows."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, Vertical

from bouncer.console.keys.bindings import key, yielding
from bouncer.console.render.board import (
    ALL_SESSIONS,
    BoardItem,
    in_lasting_order,
    items_of,
    neighbour,
    status_of,
)
from bouncer.console.render.session_detail import SessionDetail
from bouncer.console.screens.mode_actions import MODE_KEYS, ModeActions
from bouncer.console.views.approvals import allow_row
from bouncer.console.views.base import View
from bouncer.console.views.recent_turns import TurnReader
from bouncer.console.widgets.board import BoardPane
from bouncer.console.widgets.rows import Rows
from bouncer.console.widgets.session_pane import SessionPane
from bouncer.core.agent_profiles import DEMO_AGENT
from bouncer.core.calls import Session
from bouncer.core.session.status import SessionStatus
from bouncer.core.store.allows import Allow
from bouncer.core.store.board import State
from bouncer.core.util.humanize import counted


class SessionsView(View):
    TITLE = "Sessions"
    AUTO_FOCUS = ""
    BINDINGS = [
        *MODE_KEYS,
        key("enter", "browse", "history", "Show the session on the main screen"),
        key("tab", "switch_pane", "allows", "To the allows, and back"),
        key("x,delete", "revoke", "revoke", "Revoke the selected allow"),
        yielding(key("down,j", "move(1)", "", "Next row", "down")),
        yielding(key("up,k", "move(-1)", "", "Previous row", "up")),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._board: list[SessionStatus] = []
        self._item = self.host.item_in_view or ALL_SESSIONS
        self._sessions = BoardPane(self.state.mode_status)
        self._detail = SessionPane()
        self._turns = TurnReader(self, self.state, self._draw_board)
        self._allows = Rows[Allow]("Allowed for the session", empty="Nothing yet.", id="allows")

    def body(self) -> ComposeResult:
        detail = Vertical(self._detail, self._allows, id="detail")
        yield Container(self._sessions, detail, classes="columns")

    @property
    def redraw_interval(self) -> float:
        return 30

    @property
    def session(self) -> Session | None:
        """The session that is selected here, which the header is then about."""
        return self._item.session

    async def load(self) -> None:
        self._board = in_lasting_order(self.state.board(), self._board or self.host.board)
        if self._item not in items_of(self._board):
            self._select(ALL_SESSIONS)
        self._draw_board()
        chosen = self._item.session
        live = [each.session for each in self._board if each.state is not State.ENDED]
        rows = {}
        for session in [chosen] if chosen else live:
            for allow in await self.state.session_allows(session):
                rows[allow] = allow_row(allow, self.state.name_of(session))
        self._allows.show(rows)
        self._allows.border_subtitle = await self._counts(chosen) if chosen else ""

    def _draw_board(self) -> None:
        height = self.size.height - 4
        self._sessions.show(
            self._board, self._item, height if self.has_class("-wide") else height // 2
        )
        status = status_of(self._board, self._item.session)
        self._detail.display = status is not None
        if status:
            mode = self.state.mode_status(status.session)
            turns = self._turns.turns_of(status.session)
            self._detail.show_session(SessionDetail(status, mode, turns))

    async def _counts(self, session: Session) -> str:
        if session.agent == DEMO_AGENT:
            return "not counted"
        history = await self.state.history(session, 0)
        return f"{counted(history.calls, 'call')} · {history.asked} asked"

    def on_resize(self) -> None:
        self.reload()

    def _select(self, item: BoardItem) -> None:
        if item != self._item:
            self._item = item
            self.key_guard.restart()
            self._draw_board()
            self.reload()

    def action_move(self, rows: int) -> None:
        if not self._allows.has_focus:
            self._select(neighbour(self._board, self._item, rows))
        elif rows > 0:
            self._allows.action_cursor_down()
        else:
            self._allows.action_cursor_up()

    def on_board_pane_clicked(self, message: BoardPane.Clicked) -> None:
        self.set_focus(None)
        self._select(message.item)

    def action_switch_pane(self) -> None:
        self.set_focus(None if self._allows.has_focus else self._allows)
        self.call_next(self.draw_keys)

    def on_descendant_focus(self) -> None:
        self.draw_keys()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "revoke":
            return self._allows.has_focus and self._allows.selected is not None
        return action != "browse" or bool(self._board)

    @property
    def _modes(self) -> ModeActions:
        return ModeActions(self, on_for=self.session, off_for=self.session)

    def approves(self, binding: Binding) -> bool:
        return self._modes.approves(binding)

    async def action_yolo(self) -> None:
        await self._modes.toggle_yolo()

    def action_auto(self) -> None:
        self._modes.toggle_auto()

    async def action_browse(self) -> None:
        await self.action_back()
        self.host.browse(self._item)

    def action_revoke(self) -> None:
        if allow := self._allows.selected:
            self.in_background(self.controls.revoke_allow(allow))
