"""A log record in a few words, for the history pane and `bouncer log` alike."""

import json
import re
import time
from typing import NamedTuple

from bouncer.console.render.text import one_line
from bouncer.core.agent_profiles import is_notice, notice_in_words
from bouncer.core.calls import Decider, Kind
from bouncer.core.store.records import Record
from bouncer.core.util.paths import relative

_REMARKS = {
    "prompted": "the agent prompted",
    "too_late": "denied too late",
    "escaped": "with Esc",
}
DECIDERS: dict[str, str] = {
    Decider.RULE: "a rule",
    Decider.PERSON: "you",
    Decider.PHONE: "your phone",
    Decider.SESSION: "your answer for the session",
    Decider.PROJECT: "your answer for the project",
    Decider.JUDGE: "the judge",
    Decider.YOLO: "YOLO",
    Decider.AUTOPILOT: "autopilot",
}
"""The words that follow "by"."""
WHY_MISSED: dict[str, str] = {
    Decider.TIMEOUT: "timed out",
    Decider.AWAY: "you were away",
    Decider.NO_CONSOLE: "no console was open",
}
_TELLING = ("question", "description", "subject", "pattern", "query", "url", "skill", "plan")
"""Arguments that sum up a call by themselves, the best first."""
_NAMED_TEXT = re.compile(r'"(\w+)":\s*\[?\s*"((?:[^"\\]|\\.)*)')
_MAX_ARGUMENTS = 4_000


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
        case "prompt" if is_notice(details["text"]):
            words = one_line(notice_in_words(details["text"]), limit)
            return RecordSummary(when, "notice", "", words)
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
    causes = list(dict.fromkeys(match["rule"] for match in record.matches or ()))
    if record.decided_by not in ("none", "rule"):
        causes.insert(0, str(record.decided_by))
    causes += [words for name, words in _REMARKS.items() if details.get(name)]
    if record.recoverable_loss:
        causes.append("recoverable")
    if record.outcome == "deferred" and record.result:  # or the line would not say how it ended
        causes.append(record.result)
    return RecordSummary(when, str(record.outcome), ", ".join(causes), subject_of(record, limit))


def subject_of(record: Record, limit: int = 300) -> str:
    """Return what a call does in one safe line: its command, or its tool and what that is given."""
    subject = record.command or record.reason or ""
    if record.details.get("kind") == Kind.SHELL:
        return one_line(subject, limit)
    if changes := record.details.get("changes"):
        subject = ", ".join(_from_cwd(change["path"], record) for change in changes)
    elif subject.startswith("{"):
        subject = " · ".join(_from_cwd(text, record) for text in _gist(subject))
    else:
        subject = _from_cwd(subject, record)
    return one_line(f"{record.tool} {subject}", limit)


def _from_cwd(path: str, record: Record) -> str:
    return relative(path, record.cwd) if record.cwd else path


def _gist(arguments: str) -> list[str]:
    """Return the values in a tool's JSON that say most. The log may have cut the JSON short."""
    texts: dict[str, list[str]] = {}
    for name, text in _NAMED_TEXT.findall(arguments[:_MAX_ARGUMENTS]):
        texts.setdefault(name, []).append(_unescaped(text))
    if telling := next((name for name in _TELLING if name in texts), None):
        return texts[telling]
    return [text for named in texts.values() for text in named if text]


def _unescaped(text: str) -> str:
    try:
        return str(json.loads(f'"{text}"'))
    except ValueError:  # cut in the middle of an escape
        return text
