"""What the session in view has done since it started, newest first."""

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from bouncer.console.summaries import summarise
from bouncer.console.text import one_line
from bouncer.core.calls import Session
from bouncer.core.store.log import History
from bouncer.core.store.records import Record

ROWS = 60

_COLOURS = {
    "allowed": "$text-success",
    "blocked": "$text-error",
    "stopped": "$text-error",
    "fault": "$text-error",
    "waiting": "$text-warning",
    "deferred": "$text-warning",
    "mode": "$text-accent",
    "prompt": "$text-primary",
}


class HistoryPane(VerticalScroll, can_focus=False):
    BORDER_TITLE = "History"
    _shown: History | None = None

    def compose(self) -> ComposeResult:
        yield Static(Content.styled("No agent has been heard from yet.", "dim"))

    def show(self, session: Session, history: History) -> None:
        if history == self._shown:
            return
        self._shown = history
        self.border_title = Content(f"History · {one_line(f'{session.agent} {session.id[-6:]}')}")
        self.border_subtitle = f"calls: {history.calls} · asked: {history.asked}"
        self.query_one(Static).update(Content("\n").join(map(_row, history.latest)))


def _row(record: Record) -> Content:
    summary = summarise(record, "%H:%M")
    is_quiet = record.decided_by == "none" and record.outcome == "allowed"
    row = Content.assemble(
        (summary.time + " ", "dim"),
        (f"{summary.status:<7} ", "dim" if is_quiet else _COLOURS.get(summary.status, "dim")),
        (summary.subject, "dim" if is_quiet else ""),
    )
    return row + Content.styled(f"\n{'':14}└ {summary.cause}", "dim") if summary.cause else row
