"""What the session in view has done since it started, newest first."""

from textual.content import Content

from bouncer.console.render.text import one_line
from bouncer.console.widgets.history_rows import history_row
from bouncer.console.widgets.rows import Rows, SplitRow
from bouncer.core.agent_profiles import DEMO_AGENT
from bouncer.core.calls import Session
from bouncer.core.store.log import History
from bouncer.core.store.records import Record

PAGE = 60


class HistoryPane(Rows[str]):
    """A list whose items are the ids of records."""

    def __init__(self) -> None:
        super().__init__("History", empty="No agent has been heard from yet.")
        self.session: Session | None = None
        self._limit = PAGE
        self._visited: str | None = None
        self._records: dict[str, Record] = {}
        self._drawn: dict[str, SplitRow] = {}

    @property
    def record(self) -> Record | None:
        """The selected record, while the pane has the focus."""
        return self._records.get(self.selected or "") if self.has_focus else None

    @property
    def _is_at_rest(self) -> bool:
        """Whether the person is neither in the pane nor has scrolled it."""
        return not (self.has_focus or self.scroll_y)

    def rows_wanted(self, session: Session) -> int:
        """Return how many records to read: a page, and one more as the person nears the end."""
        if session != self.session or self._is_at_rest:
            return PAGE
        is_near_end = self.max_scroll_y - self.scroll_y < PAGE // 4
        is_full = len(self.items) >= self._limit
        return self._limit + PAGE if is_full and is_near_end else self._limit

    def show_history(self, session: Session, name: str, history: History, limit: int) -> None:
        """Show the history that was read with this `limit`."""
        if not self.is_attached:
            return
        rows = {}
        for record in history.latest:
            is_unchanged = self._records.get(record.id) == record
            rows[record.id] = self._drawn[record.id] if is_unchanged else history_row(record)
        self.session = session
        self._limit = limit
        self._drawn = rows
        self._records = {record.id: record for record in history.latest}
        was_at_rest = self._is_at_rest
        self.show(rows)
        if was_at_rest and self.items:
            self.highlighted = 0
        self.border_title = Content(f"History · {one_line(name)}")
        if session.agent == DEMO_AGENT:
            self.border_subtitle = "demo calls are not counted"
        else:
            self.border_subtitle = f"calls: {history.calls} · asked: {history.asked}"

    def take_move(self) -> bool:
        """Return whether the person has moved to another record since the last call of this."""
        before, self._visited = self._visited, self.selected
        return self.has_focus and before != self._visited
