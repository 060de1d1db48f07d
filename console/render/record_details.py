"""A whole record, as labelled details wrapped to a width."""

import json
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from rich.cells import cell_len

from bouncer.console.render.change_counts import counts_of
from bouncer.console.render.lines import Fragment, Line, plain
from bouncer.console.render.prose import wrap_prose
from bouncer.console.render.stats import duration
from bouncer.console.render.text import visible
from bouncer.console.render.tones import STATUS_TONES, Tone
from bouncer.core.agent_profiles import is_notice, notice_in_words
from bouncer.core.calls import Level, Match
from bouncer.core.policy.disposable import notes_in_words
from bouncer.core.policy.settle import decision
from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.redaction.secrets import MASK
from bouncer.core.store.records import Record, match_as_json

_LABEL_WIDTH = 15
_LABELS_BESIDE_FROM = 64
_SHOWN_ELSEWHERE = {
    *("kind", "text", "rewritten", "note", "mode", "changed", "levels", "escaped"),
    *("recoverable", "prompted", "too_late", "amended_from", "call"),
}
_TOO_LATE = "It was denied here after the agent's own dialog had allowed it, so it ran."
_WITHOUT_MODE = {"ask": "it would have asked you", "deny": "it would have been denied"}
_TODAY = {
    None: ("it would pass", Tone.GOOD),
    Level.ASK: ("it would ask you", Tone.CAUTION),
    Level.DENY: ("it would be denied", Tone.BAD),
}
_PARTIAL = "Ruled on as recorded: without secrets, written text or long arguments."
_DECIDERS = {
    "none": "",
    "rule": " by a rule",
    "person": " by you",
    "phone": " by you, from your phone",
    "session": " by your allow for the session",
    "project": " by your allow for the project",
    "judge": " by the judge",
    "yolo": " by YOLO",
    "autopilot": " by autopilot",
    "timeout": " because nobody answered",
    "no-console": " because no console was open",
    "away": " because you were away",
}


class Detail(NamedTuple):
    """A label and its text, which is not yet safe. With no label, it continues the one before."""

    label: str
    text: str
    tone: Tone = Tone.PLAIN


Group = Sequence[Detail]


def record_groups(record: Record, task: str = "") -> list[Group]:
    """Return all of a record, in groups. The call follows its outcome, as it can be very long."""
    details = record.details
    subject = "Command" if details.get("kind") == "shell" else record.tool or "Call"
    told = "You were told" if record.type == "prompt" else "Agent was told"
    return [
        list(_outcome(record)),
        match_details(record.matches or ()),
        [
            Detail(subject, _command_of(record), Tone.STRONG),
            *_prompt(details.get("text", "")),
            Detail("Ran instead", details.get("rewritten", ""), Tone.STRONG),
        ],
        [Detail(told, record.reason or ""), Detail("Note", details.get("note", ""))],
        [_detail(name, value) for name, value in details.items() if name not in _SHOWN_ELSEWHERE],
        [
            Detail("Time", time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(record.time))),
            Detail("Agent", " · ".join(filter(None, [record.agent, record.tool]))),
            Detail("Folder", record.cwd or ""),
            Detail("Project", record.project or ""),
            Detail("Task", task),
            Detail("Session", record.session or "", Tone.MUTED),
            Detail("Tool call", record.tool_call_id or "", Tone.MUTED),
            Detail("Record", record.id, Tone.MUTED),
            Detail("Call's record", details.get("call", ""), Tone.MUTED),
        ],
    ]


def _command_of(record: Record) -> str:
    """Return the record's command, or a tool's JSON as a line for each argument."""
    command = record.command or ""
    if record.details.get("kind") != "shell" and command.startswith("{"):
        with suppress(ValueError, RecursionError):  # the log may have cut it short
            return "\n".join(_flattened(json.loads(command))) or command
    return command


def _prompt(text: str) -> list[Detail]:
    if not is_notice(text):
        return [Detail("Prompt", text, Tone.STRONG)]
    return [
        Detail("Notice", notice_in_words(text), Tone.STRONG),
        Detail("", "The agent sent this to itself. You did not write it."),
        Detail("In full", text, Tone.MUTED),
    ]


def match_details(matches: Sequence[Mapping[str, Any]], title: str = "Match") -> list[Detail]:
    details = []
    for number, match in enumerate(matches, start=1):
        label = f"{title} {number} of {len(matches)}" if len(matches) > 1 else title
        traits = [match["level"].upper(), match["rule"]]
        if match.get("irreversible"):
            traits.append("irreversible")
        tone = Tone.BAD if match["level"] == "deny" else Tone.CAUTION
        origin = f"Its level comes from {match['origin']}." if "origin" in match else ""
        details += [
            Detail(label, " · ".join(traits), tone),
            Detail("", match.get("summary", "")),
            Detail("", match["source"], Tone.PRIMARY),
            *(Detail("", note, Tone.MUTED) for note in notes_in_words(match.get("notes", ()))),
            Detail("", origin, Tone.MUTED),
        ]
    return details


def replay_details(record: Record, matches: Sequence[Match]) -> list[Detail]:
    """Return what would become of the record's call today, when it has these matches."""
    text, tone = _TODAY[decision(matches)]
    now = [SECRETS_ONLY.redact_all(match_as_json(match)) for match in matches]
    is_same = _levels(now) == _levels(record.matches or ())
    is_partial = record.details.get("kind") != "shell" or MASK in (record.command or "")
    change = "no change" if is_same else "changed"
    details = [Detail("Today", f"{text} ({change})", tone)]
    if is_partial:
        details.append(Detail("", _PARTIAL, Tone.MUTED))
    if not is_same:
        details += match_details(now, "Now")
    return details


def _levels(matches: Iterable[Mapping[str, Any]]) -> set[tuple[str, str]]:
    return {(match["rule"], match["level"]) for match in matches}


def _outcome(record: Record) -> Iterator[Detail]:
    if record.outcome:
        outcome = record.outcome + _DECIDERS.get(record.decided_by or "", "")
        if record.details.get("escaped"):
            outcome += ", with Esc"
        if record.answered is not None:
            outcome += f", after {duration(max(record.answered - record.time, 0))}"
        yield Detail("Outcome", outcome, STATUS_TONES.get(record.outcome, Tone.PLAIN))
    if record.details.get("too_late"):
        yield Detail("Too late", _TOO_LATE, Tone.BAD)
    if record.details.get("prompted"):
        yield Detail("Agent's prompt", _about_prompt(record))
    if loss := record.recoverable_loss:
        yield Detail("Recoverable", f"{loss} Autopilot did not ask, since a checkpoint held it.")
    yield Detail("Then", f"it {record.result}" if record.result else "")
    yield Detail("Changed", plain(counts_of(record)))
    yield Detail("Mode", record.details.get("mode", ""))
    yield Detail("Without it", _WITHOUT_MODE.get(record.without_mode or "", ""), Tone.CAUTION)
    levels = record.details.get("levels", {})
    for level in sorted(set(levels.values())):
        yield Detail(f"Level {level}", ", ".join(rule for rule in levels if levels[rule] == level))


def _about_prompt(record: Record) -> str:
    """Return what came before the agent's own prompt for a call, and where it was answered."""
    text = "The agent itself asked for permission."
    first = record.as_first_settled
    if first.outcome == "allowed" and (by := _DECIDERS.get(first.decided_by or "")):
        text = f"The call was allowed{by}. Then the agent itself asked for permission."
    if record.outcome != "deferred":
        return text
    if record.result:
        return f"{text} It was allowed in the agent's window."
    return f"{text} It is still waiting, or was refused in the agent's window."


def _detail(name: str, value: object) -> Detail:
    text = "\n".join(_flattened(_as_table(value))) or _as_text(value)
    return Detail(name.replace("_", " ").capitalize(), text)


def _as_table(value: object) -> Mapping[str, object]:
    """Return a table as it is, and a list of tables by number. Anything else gives an empty one."""
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        return {str(number): item for number, item in enumerate(value, start=1)}
    return value if isinstance(value, dict) else {}


def _flattened(table: Mapping[str, object], prefix: str = "") -> Iterator[str]:
    """Yield an entry for each value. Its further lines are indented, so none poses as an entry."""
    for name, value in table.items():
        if inner := _as_table(value):
            yield from _flattened(inner, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}: {_as_text(value)}".replace("\n", "\n  ")


def _as_text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value in (None, {}):
        return ""
    return value if isinstance(value, str) else json.dumps(value)


def lay_out(groups: Iterable[Group], width: int) -> list[Line]:
    """Return the groups as lines, without empty details.

    All text is indented, so that none can pose as a label.
    """
    indent = _LABEL_WIDTH + 1 if width >= _LABELS_BESIDE_FROM else 2
    lines: list[Line] = []
    for group in groups:
        if details := [detail for detail in group if detail.text]:
            if lines:
                lines.append([])
            lines += [line for detail in details for line in _detail_lines(detail, width, indent)]
    return lines


def _detail_lines(detail: Detail, width: int, indent: int) -> Iterator[Line]:
    label = visible(detail.label).replace("\n", " ")
    rows = list(wrap_prose(visible(detail.text), max(width - indent, 8)))
    column = max(indent, min(12, width // 3))
    if label and len(rows) == 1 and cell_len(label) < column <= width - cell_len(rows[0]):
        indent = column  # a short detail stays on one line, even where labels go above
    if cell_len(label) >= indent:
        yield [Fragment(label, Tone.MUTED)]
        label = ""
    for row in rows:
        yield [
            Fragment(label + " " * (indent - cell_len(label)), Tone.MUTED),
            Fragment(row, detail.tone),
        ]
        label = ""
