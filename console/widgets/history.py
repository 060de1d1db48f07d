"""What the session in view has done since it started, newest first."""

from textual.content import Content

from bouncer.console.render.change_counts import counts_of
from bouncer.console.render.lines import styled
from bouncer.console.render.record_summary import summarise
from bouncer.console.render.text import one_line, session_name
from bouncer.console.widgets.rows import Rows, SplitRow
from bouncer.core.calls import Session
from bouncer.core.store.log import History
from bouncer.core.store.records import Record

PAGE = 60

_SIGNS_AND_STYLES = {
    "allowed": ("✓", "$text-success"),
    "blocked": ("✗", "$text-error"),
    "stopped": ("■", "$text-error"),
    "fault": ("!", "$text-error"),
    "waiting": ("?", "$text-warning"),
    "deferred": ("→", "$text-warning"),
    "mode": ("◆", "$text-secondary"),
    "prompt": ("»", "$text-primary"),
}
_INDENT = " " * 8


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

    def show_history(self, session: Session, history: History, limit: int) -> None:
        """Show the history that was read with this `limit`."""
        if not self.is_attached:
            return
        rows = {}
        for record in history.latest:
            is_unchanged = self._records.get(record.id) == record
            rows[record.id] = self._drawn[record.id] if is_unchanged else _row(record)
        self.session = session
        self._limit = limit
        self._drawn = rows
        self._records = {record.id: record for record in history.latest}
        was_at_rest = self._is_at_rest
        self.show(rows)
        if was_at_rest and self.items:
            self.highlighted = 0
        self.border_title = Content(f"History · {session_name(session)}")
        self.border_subtitle = f"calls: {history.calls} · asked: {history.asked}"

    def take_move(self) -> bool:
        """Return whether the person has moved to another record since the last call of this."""
        before, self._visited = self._visited, self.selected
        return self.has_focus and before != self._visited


def can_undo(record: Record) -> bool:
    """Return whether the record's call has a snapshot, or changed files between checkpoints."""
    return record.has_snapshot or bool(record.changed)


def _result(record: Record) -> Content:
    """Return what came of a call. If it changed files, that it ran goes without saying."""
    parts = []
    if can_undo(record):
        parts.append(Content.styled("↺", "$text-accent"))
    if counts := counts_of(record):
        parts.append(Content.assemble(*styled(counts)))
    if record.result == "failed":
        parts.append(Content.styled(record.result, "$text-error"))
    elif record.result and not counts:
        parts.append(Content.styled(record.result, "dim"))
    return Content(" ").join(parts)


def _row(record: Record) -> SplitRow:
    summary = summarise(record, "%H:%M")
    sign, colour = _SIGNS_AND_STYLES.get(summary.status, ("·", "dim"))
    result = _result(record)
    time = Content.styled(summary.time + " ", "dim")
    if record.type == "prompt" and summary.status == "prompt":
        return SplitRow(time + Content.styled(f"{sign} {summary.subject}", colour))
    if record.outcome is None:
        return SplitRow(time + Content.styled(f"{sign} {summary.status} {summary.subject}", colour))
    if record.decided_by == "none" and record.outcome == "allowed":
        return SplitRow(time + Content.styled(f"· {summary.subject}", "$foreground 70%"), result)
    decider = "" if record.decided_by == "none" else f" by {record.decided_by}"
    why = record.reason if record.type == "prompt" else ", ".join(record.rules)
    below = Content.assemble(
        _INDENT, (summary.status, colour), (f"{decider} · {one_line(why or '')}", "dim")
    )
    return SplitRow(
        Content.assemble(time, (sign, f"bold {colour}"), f" {summary.subject}"), result, below
    )
