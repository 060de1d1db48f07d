"""What the session in view has done since it started, newest first."""

from textual.content import Content

from bouncer.console.render.record_summary import summarise
from bouncer.console.render.text import one_line, session_name
from bouncer.console.widgets.rows import Rows, SplitRow
from bouncer.core.calls import Session
from bouncer.core.store.log import Log
from bouncer.core.store.records import Record

PAGE = 60

_LOOKS = {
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
    """Its items are the ids of records."""

    def __init__(self) -> None:
        super().__init__("History", empty="No agent has been heard from yet.")
        self.session: Session | None = None
        self._limit = PAGE
        self._visited: str | None = None
        self._records: dict[str, Record] = {}
        self._drawn: dict[str, SplitRow] = {}

    @property
    def record(self) -> Record | None:
        """The one that the person has selected."""
        return self._records.get(self.selected or "") if self.has_focus else None

    @property
    def wants_more(self) -> bool:
        return len(self.items) >= self._limit and self.max_scroll_y - self.scroll_y < PAGE // 4

    async def follow(self, log: Log, session: Session) -> None:
        if session != self.session or not (self.has_focus or self.scroll_y):
            self._limit = PAGE
        elif self.wants_more:
            self._limit += PAGE
        history = await log.history(session, self._limit)
        if not self.is_attached:
            return
        self._drawn = {
            record.id: self._drawn[record.id]
            if self._records.get(record.id) == record
            else _row(record)
            for record in history.latest
        }
        self.session, self._records = session, {record.id: record for record in history.latest}
        is_at_rest = not (self.has_focus or self.scroll_y)
        self.show(self._drawn)
        if is_at_rest and self.items:
            self.highlighted = 0
        self.border_title = Content(f"History · {session_name(session)}")
        self.border_subtitle = f"calls: {history.calls} · asked: {history.asked}"

    def take_move(self) -> bool:
        """Whether the person has come to another record since this was last asked."""
        before, self._visited = self._visited, self.selected
        return self.has_focus and before != self._visited


def _row(record: Record) -> SplitRow:
    summary = summarise(record, "%H:%M")
    sign, colour = _LOOKS.get(summary.status, ("·", "dim"))
    result = Content.styled(
        record.result or "", "$text-error" if record.result == "failed" else "dim"
    )
    if record.has_snapshot:
        result = Content.styled("↺ " if record.result else "↺", "$text-accent") + result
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
