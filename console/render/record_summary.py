"""A log record in a few words, for the history pane and `bouncer log` alike."""

import time
from typing import NamedTuple

from bouncer.console.render.text import one_line
from bouncer.core.store.records import Record
from bouncer.core.util.paths import relative

_REMARKS = {
    "prompted": "the agent prompted",
    "too_late": "denied too late",
}


class RecordSummary(NamedTuple):
    time: str
    status: str
    cause: str
    """Who decided, and on which rule."""
    subject: str


def is_routine(record: Record) -> bool:
    """Return whether a call went through with no rule objecting, and nobody had to weigh it."""
    if record.outcome != "allowed" or record.details.get("too_late"):
        return False
    if record.decided_by == "none":
        return True
    return not record.matches and record.decided_by not in ("person", "phone", "judge")


def summarise(record: Record, time_format: str, limit: int = 300) -> RecordSummary:
    """Return a record in safe words, with a subject of at most `limit` characters."""
    when = time.strftime(time_format, time.localtime(record.time))
    details = record.details
    match record.type:
        case "prompt" if record.outcome == "blocked":
            return RecordSummary(when, "blocked", "prompt gate", one_line(details["text"], limit))
        case "prompt":
            return RecordSummary(when, "prompt", "", one_line(details["text"], limit))
        case "session":
            problem = "" if details["reader_loaded"] else "; the shell reader did not load"
            return RecordSummary(when, "session", "", one_line(details["cause"]) + problem)
        case "config":
            return RecordSummary(when, "config", "", one_line(details["cause"]))
        case "mode":
            return RecordSummary(when, "mode", "", f"{details['mode']}: {details['cause']}")
        case "fault":
            return RecordSummary(
                when, "fault", "", one_line(f"{details['event']}: {details['cause']}")
            )
    subject = record.command or record.reason or ""
    if details.get("kind") != "shell":
        subject = f"{record.tool} {relative(subject, record.cwd) if record.cwd else subject}"
    causes = list(dict.fromkeys(match["rule"] for match in record.matches or ()))
    if record.decided_by not in ("none", "rule"):
        causes.insert(0, str(record.decided_by))
    causes += [words for name, words in _REMARKS.items() if details.get(name)]
    if record.recoverable_loss:
        causes.append("recoverable")
    if record.outcome == "deferred" and record.result:  # or the line would not say how it ended
        causes.append(record.result)
    return RecordSummary(when, str(record.outcome), ", ".join(causes), one_line(subject, limit))
