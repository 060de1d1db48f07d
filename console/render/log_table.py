"""The log as a table, whose columns give way as the terminal narrows."""

import time
from pathlib import PurePath
from typing import NamedTuple

from bouncer.console.render.change_counts import counts_of
from bouncer.console.render.lines import Fragment, Line, fitted, plain
from bouncer.console.render.record_summary import summarise
from bouncer.console.render.text import one_line
from bouncer.console.render.tones import STATUS_TONES, Tone
from bouncer.core.store.records import Record


class Column(NamedTuple):
    title: str
    width: int
    """In cells. 0 means that `LogTable` works it out."""
    shown_from: int = 0
    """The narrowest table that has this column."""


_LEAST_WHAT = 16
_ROUTINE = ("session", "config", "notice")
_NUMBER = Column("#", 0, shown_from=60)
_COLUMNS = (
    _NUMBER,
    Column("date", 6, shown_from=110),
    Column("time", 5),
    Column("agent", 8, shown_from=90),
    Column("project", 10, shown_from=72),
    Column("task", 24, shown_from=150),
    Column("outcome", 9),
    Column("by", 10, shown_from=72),
    Column("what", 0),
    Column("rules", 20, shown_from=96),
    Column("then", 6, shown_from=170),
)


class LogTable:
    def __init__(self, width: int, largest_number: int) -> None:
        shown = [column for column in _COLUMNS if width >= column.shown_from]
        self._gap = " " if width < 120 else "  "
        self._widths = {column.title: column.width for column in shown}
        if _NUMBER in shown:
            self._widths["#"] = len(str(largest_number))
        taken = sum(self._widths.values()) + len(self._gap) * (len(shown) - 1)
        self._widths["what"] = max(width - taken, 8)

    def header(self) -> Line:
        return self._line({title: Fragment(title.upper(), Tone.STRONG) for title in self._widths})

    def row(self, record: Record, task: str = "") -> Line:
        """Return a record's row. `task` is that of its session."""
        summary = summarise(record, "%H:%M")
        is_quiet = record.outcome == "allowed" and not (
            record.matches or record.details.get("prompted")
        )
        tone = STATUS_TONES.get(summary.status, Tone.MUTED)
        is_routine = summary.status in _ROUTINE or (is_quiet and record.type != "prompt")
        day = time.strftime("%b %d", time.localtime(record.time))
        is_today = time.localtime(record.time)[:3] == time.localtime()[:3]
        when = summary.time if is_today or "date" in self._widths else day.replace(" ", "")
        decider = record.decided_by if record.decided_by != "none" else None
        project = record.project or record.cwd or ""
        return self._line(
            {
                "#": Fragment(str(record.seq), Tone.MUTED),
                "date": Fragment(day, Tone.MUTED),
                "time": Fragment(when, Tone.MUTED),
                "agent": Fragment(one_line(record.agent or "all"), Tone.MUTED),
                "task": Fragment(one_line(task), Tone.MUTED),
                "project": Fragment(one_line(PurePath(project).name), Tone.MUTED),
                "outcome": Fragment(summary.status, Tone.MUTED if is_routine else tone),
                "by": Fragment(decider or ""),
                "what": Fragment(summary.subject, Tone.MUTED if is_routine else Tone.PLAIN),
                "remark": _remark(record),
                "rules": Fragment(one_line(", ".join(_askers(record))), Tone.CAUTION),
                "then": Fragment(
                    record.result or "", STATUS_TONES.get(record.result or "", Tone.MUTED)
                ),
            }
        )

    def _line(self, cells: dict[str, Fragment]) -> Line:
        """Return the cells as a line. Neighbours of one tone are joined, which draws faster."""
        widths = dict(self._widths)
        if "rules" in widths and not cells["rules"].text:  # most rows have none
            widths["what"] += widths.pop("rules") + len(self._gap)
        if "remark" in cells:
            widths = self._with_room_for_remark(widths, len(cells["remark"].text))
        line: Line = []
        for title, width in widths.items():
            text, tone = cells[title]
            cell = text.rjust(width) if title == "#" else fitted(text, width)
            if line and (tone is line[-1].tone or not text):
                line[-1] = Fragment(line[-1].text + self._gap + cell, line[-1].tone)
            else:
                line.append(Fragment(self._gap + cell if line else cell, tone))
        return line

    def _with_room_for_remark(self, widths: dict[str, int], needed: int) -> dict[str, int]:
        """Return the widths with the end of `what` given to the remark, if it can spare that."""
        left = widths["what"] - needed - len(self._gap)
        if not needed or left < _LEAST_WHAT:
            return widths
        divided: dict[str, int] = {}
        for title, width in widths.items():
            if title == "what":
                divided |= {"what": left, "remark": needed}
            else:
                divided[title] = width
        return divided


def _askers(record: Record) -> list[str]:
    """Return the rules that a call matched, and the agent if that prompted for it."""
    if record.details.get("prompted") and not record.details.get("too_late"):  # which says so
        return [*record.rules, "the agent asked"]
    return record.rules


def _remark(record: Record) -> Fragment:
    """Return what the outcome alone does not tell: what changed, or why the call ran."""
    if record.details.get("too_late"):
        return Fragment("denied too late", Tone.BAD)
    if record.recoverable_loss:
        return Fragment("recoverable", Tone.ACCENT)
    counts = plain(counts_of(record))
    if record.outcome == "deferred" and record.result and not counts:
        return Fragment(f"then {record.result}", Tone.MUTED)
    return Fragment(counts, Tone.ACCENT)
