"""One record as a row of the history. A call has one row, which tells its final outcome."""

from textual.content import Content

from bouncer.console.render.change_counts import counts_of
from bouncer.console.render.lines import styled
from bouncer.console.render.record_summary import DECIDERS, WHY_MISSED, is_routine, summarise
from bouncer.console.render.text import one_line
from bouncer.console.widgets.rows import SplitRow
from bouncer.core.policy import agent_prompts
from bouncer.core.store.records import Record

_SIGNS_AND_STYLES = {
    "allowed": ("✓", "$text-success"),
    "blocked": ("✗", "$text-error"),
    "stopped": ("■", "$text-error"),
    "fault": ("!", "$text-error"),
    "missed": ("✗", "$text-warning"),
    "waiting": ("?", "$text-warning"),
    "deferred": ("→", "$text-warning"),
    "ran anyway": ("!", "$text-error"),
    "asked": ("→", "$text-warning"),
    "mode": ("◆", "$text-secondary"),
    "prompt": ("»", "$text-primary"),
}
_PLAIN = ("·", "dim")
_INDENT = " " * 8


def history_row(record: Record) -> SplitRow:
    summary = summarise(record, "%H:%M")
    time = Content.styled(summary.time + " ", "dim")
    if record.outcome is None:
        sign, colour = _SIGNS_AND_STYLES.get(summary.status, _PLAIN)
        label = "" if summary.status == "prompt" else f"{summary.status} "
        return SplitRow(time + Content.styled(f"{sign} {label}{summary.subject}", colour))
    if is_routine(record):
        quiet = Content.styled(f"· {summary.subject}", "$foreground 70%")
        return SplitRow(time + quiet, _result(record))
    status, account = _account(record, summary.status)
    sign, colour = _SIGNS_AND_STYLES.get(status, _PLAIN)
    below = Content.assemble(_INDENT, (status, colour), (account, "dim"))
    if taken := record.recoverable_loss:
        below += f"\n{_INDENT}{one_line(taken)}"
    first = Content.assemble(time, (sign, f"bold {colour}"), f" {summary.subject}")
    return SplitRow(first, _result(record), below)


def _account(record: Record, status: str) -> tuple[str, str]:
    """Return what became of a call in a word, and the words that follow it: who, and why."""
    details = record.details
    if details.get("too_late"):
        return "ran anyway", " · the deny came too late"
    if record.outcome == "deferred" and details.get("prompted"):
        if record.result:
            return "allowed", " in the agent, not here"
        return "asked", " by the agent · not seen to run"
    if record.recoverable_loss:
        why = "recoverable"
    elif record.type == "prompt":
        why = record.reason or ""
    else:
        rules = [rule for rule in record.rules if rule not in agent_prompts.LABELS]
        why = ", ".join(rules) or "the agent asked"
    if record.verdict.is_missed:
        return "missed", f" · {WHY_MISSED[str(record.decided_by)]} · {one_line(why)}"
    decider = f" by {DECIDERS[record.decided_by]}" if record.decided_by in DECIDERS else ""
    return status, f"{decider} · {one_line(why)}"


def can_undo(record: Record) -> bool:
    """Return whether the record's call has a snapshot, or changed files between checkpoints."""
    return (record.has_snapshot and record.verdict.lets_run) or bool(record.changed)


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
