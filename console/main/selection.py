"""What is selected: a row of the board, and perhaps one of its waiting calls."""

from bouncer.console.render.board import (
    ALL_SESSIONS,
    BoardItem,
    in_lasting_order,
    items_of,
    status_of,
)
from bouncer.core.gate.state import GateState
from bouncer.core.session.asks import Ask
from bouncer.core.session.status import SessionStatus


class Selection:
    """It moves when the person moves it, or to a call that needs them while none is in view."""

    def __init__(self, state: GateState) -> None:
        self._state = state
        self.board: list[SessionStatus] = []
        """The sessions, in the order of their rows."""
        self.item: BoardItem | None = None
        """None until a session has been on the board."""
        self.ask: Ask | None = None
        self._set_aside: set[Ask] = set()
        """The calls that waited when the person moved to a row that has none."""

    @property
    def status(self) -> SessionStatus | None:
        """The selected session, which is a subagent's too."""
        return status_of(self.board, self.item.session) if self.item else None

    def follow_board(self) -> None:
        """Read the board again. If the selected row has left, select the row that includes it."""
        self.board = in_lasting_order(self._state.board(), self.board)
        if self.item is None and self.board:
            self.item = BoardItem(self._state.latest_session)
            if not self.status or self.status.is_faded:
                self.item = ALL_SESSIONS
        elif self.item and self.item not in items_of(self.board):
            self.item = BoardItem(self.item.session) if self.status else ALL_SESSIONS

    def follow_queue(self, *, is_in_history: bool) -> None:
        """Keep the selected call while it waits, and else go to the next that needs the person.

        A call that the judge has needs nobody, so it is shown only if its row is selected.
        """
        state = self._state
        if self.ask in state.waiting:
            return
        candidates = [ask for ask in state.waiting if ask not in self._set_aside]
        asks = [ask for ask in candidates if not state.is_with_judge(ask)]
        if not (asks or is_in_history):
            asks = [ask for ask in candidates if _is_of(ask, self.item)]
        started_at = self.ask.clock.started_at if self.ask else 0
        later = [ask for ask in asks if ask.clock.started_at >= started_at]
        self.ask = None
        if asks:
            self.select_ask((later or asks)[0])

    def select_ask(self, ask: Ask) -> None:
        self.ask = ask
        self._set_aside.clear()
        if not _is_of(ask, self.item):
            self.item = BoardItem(ask.call.session)

    def select(self, item: BoardItem) -> None:
        """Select a row, and its oldest waiting call if it has one."""
        state = self._state
        self.item, self.ask = item, None
        self._set_aside = set(state.waiting_for_person)
        if asks := [ask for ask in state.waiting if _is_of(ask, item)]:
            self.select_ask(asks[0])


def _is_of(ask: Ask, item: BoardItem | None) -> bool:
    if item is None or item.session != ask.call.session:
        return False
    return item.subagent in (None, ask.call.subagent_id)
