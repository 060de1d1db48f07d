"""What the selected row of the board has done, newest first."""

from typing import NamedTuple

from rich.cells import cell_len
from textual.content import Content

from bouncer.console.render.board import BoardItem
from bouncer.console.render.lines import fitted
from bouncer.console.render.text import one_line
from bouncer.console.widgets.history_rows import history_row
from bouncer.console.widgets.rows import Rows, SplitRow
from bouncer.core.agent_profiles import DEMO_AGENT
from bouncer.core.calls import Session
from bouncer.core.gate.state import GateState
from bouncer.core.store.records import Record

PAGE = 60
_NARROWEST_NAME = 10
_WIDEST_NAME = 20


class _Drawn(NamedTuple):
    record: Record
    owner: str
    row: SplitRow


class HistoryPane(Rows[str]):
    """A list whose items are the ids of records."""

    def __init__(self, state: GateState) -> None:
        super().__init__("History", empty="Nothing yet.")
        self._state = state
        self.item: BoardItem | None = None
        """Whose history it shows."""
        self._limit = PAGE
        self._titles = ("", "")
        self._visited: str | None = None
        self._drawn: dict[str, _Drawn] = {}

    @property
    def record(self) -> Record | None:
        """The selected record, while the pane has the focus."""
        drawn = self._drawn.get(self.selected or "")
        return drawn.record if drawn and self.has_focus else None

    @property
    def _is_at_rest(self) -> bool:
        """Whether the person is neither in the pane nor has scrolled it."""
        return not (self.has_focus or self.scroll_y)

    async def load(self, item: BoardItem) -> None:
        """Read and show the history of a session, of a subagent, or of all sessions merged."""
        state, session, limit = self._state, item.session, self._rows_wanted(item)
        title, subtitle = "all sessions", ""
        if session is None:
            records = await state.merged_history(limit)
        elif item.subagent:
            records = await state.subagent_history(session, item.subagent, limit)
            name = next((record.details.get("subagent") for record in records), None)
            title = f"{name or 'a subagent'} of {state.name_of(session)}"
        else:
            history = await state.history(session, limit)
            records, title = history.latest, state.name_of(session)
            subtitle = f"calls: {history.calls} · asked: {history.asked}"
            if session.agent == DEMO_AGENT:
                subtitle = "demo calls are not counted"
        if self.is_attached:
            self._limit = limit
            self._show_records(item, records)
            self._set_titles(f"History · {one_line(title)}", subtitle)

    def _rows_wanted(self, item: BoardItem) -> int:
        """Return how many records to read: a page, and one more as the person nears the end."""
        if item != self.item or self._is_at_rest:
            return PAGE
        is_near_end = self.max_scroll_y - self.scroll_y < PAGE // 4
        is_full = len(self.items) >= self._limit
        return self._limit + PAGE if is_full and is_near_end else self._limit

    def _show_records(self, item: BoardItem, records: list[Record]) -> None:
        drawn = {}
        for record in records:
            owner = self._owner_of(record) if item.session is None else ""
            before = self._drawn.get(record.id)
            if before and (before.record, before.owner) == (record, owner):
                drawn[record.id] = before
            else:
                drawn[record.id] = _draw(record, owner)
        self._drawn = drawn
        starts_at_top = self._is_at_rest or item != self.item
        self.item = item
        self.show({record_id: each.row for record_id, each in drawn.items()})
        if starts_at_top and self.items:
            self.highlighted = 0

    def _owner_of(self, record: Record) -> str:
        """Return the name of the record's session, as wide as its column."""
        session = session_of(record)
        width = min(max(self.app.size.width // 8, _NARROWEST_NAME), _WIDEST_NAME)
        return fitted(one_line(self._state.name_of(session)) if session else "", width)

    def _set_titles(self, title: str, subtitle: str) -> None:
        if (title, subtitle) != self._titles:  # setting either repaints the whole pane
            self._titles = title, subtitle
            self.border_title, self.border_subtitle = Content(title), subtitle

    def take_move(self) -> bool:
        """Return whether the person has moved to another record since the last call of this."""
        before, self._visited = self._visited, self.selected
        return self.has_focus and before != self._visited


def _draw(record: Record, owner: str) -> _Drawn:
    """Return the record's row, behind the name of its session if one is given."""
    row = history_row(record)
    if owner:
        row.left = Content.assemble((owner, "$text-primary"), " ", row.left)
    if owner and row.below:
        indent = cell_len(owner) + 1
        row.below = Content("\n").join(line.pad_left(indent) for line in row.below.split("\n"))
    return _Drawn(record, owner, row)


def session_of(record: Record) -> Session | None:
    """Return a record's session. One that switches the mode of all sessions has none."""
    if record.agent is None or record.session is None:
        return None
    return Session(record.agent, record.session)
