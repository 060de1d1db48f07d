"""A whole record, as labelled entries wrapped to a width."""

import json
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from rich.cells import cell_len, chop_cells
from textual.content import Content

from bouncer.console.render.lines import Fragment, Line
from bouncer.console.render.stats import duration
from bouncer.console.render.text import visible
from bouncer.console.render.tones import STATUS_TONES, Tone
from bouncer.core.calls import Level, Match
from bouncer.core.policy.settle import decision
from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.redaction.secrets import MASK
from bouncer.core.store.records import Record, match_as_json

_LABEL_WIDTH = 15
_LABELS_BESIDE_FROM = 64
_LONGEST_PROSE = 2000
_TOLD_APART = {"kind", "text", "rewritten", "note", "mode"}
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
    "session": " by your allow for the session",
    "project": " by your allow for the project",
    "judge": " by the judge",
    "yolo": " by YOLO",
    "timeout": " because nobody answered",
    "no-console": " because no console was open",
}


class Detail(NamedTuple):
    """Its text is outside text, as it came. With no label, it continues the entry before it."""

    label: str
    text: str
    tone: Tone = Tone.PLAIN


Group = Sequence[Detail]


def groups_of(record: Record) -> list[Group]:
    """What the call was comes after what became of it, since it can be very long."""
    details = record.details
    subject = "Command" if details.get("kind") == "shell" else record.tool or "Call"
    told = "You were told" if record.type == "prompt" else "Agent was told"
    return [
        list(_answer(record)),
        match_entries(record.matches or ()),
        [
            Detail(subject, record.command or "", Tone.STRONG),
            Detail("Prompt", details.get("text", ""), Tone.STRONG),
            Detail("Ran instead", details.get("rewritten", ""), Tone.STRONG),
        ],
        [Detail(told, record.reason or ""), Detail("Note", details.get("note", ""))],
        [_detail(name, value) for name, value in details.items() if name not in _TOLD_APART],
        [
            Detail("Time", time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(record.time))),
            Detail("Agent", " · ".join(filter(None, [record.agent, record.tool]))),
            Detail("Folder", record.cwd or ""),
            Detail("Session", record.session or ""),
            Detail("Tool call", record.tool_call_id or "", Tone.MUTED),
            Detail("Record", record.id, Tone.MUTED),
        ],
    ]


def match_entries(matches: Sequence[Mapping[str, Any]], title: str = "Match") -> list[Detail]:
    entries = []
    for number, match in enumerate(matches, start=1):
        label = f"{title} {number} of {len(matches)}" if len(matches) > 1 else title
        traits = [match["level"].upper(), match["rule"]]
        traits += ["irreversible"] if match.get("irreversible") else []
        origin = f"Its level comes from {match['origin']}." if "origin" in match else ""
        entries += [
            Detail(
                label, " · ".join(traits), Tone.BAD if match["level"] == "deny" else Tone.CAUTION
            ),
            Detail("", match.get("summary", "")),
            Detail("", match["source"], Tone.PRIMARY),
            *(Detail("", note, Tone.MUTED) for note in [*match.get("notes", ()), origin]),
        ]
    return entries


def replay_entries(record: Record, matches: Sequence[Match]) -> list[Detail]:
    """What becomes of the record's call now that it has these matches."""
    text, tone = _TODAY[decision(matches)]
    now = [SECRETS_ONLY.redact_all(match_as_json(match)) for match in matches]
    is_same = _levels(now) == _levels(record.matches or ())
    partial = record.details.get("kind") != "shell" or MASK in (record.command or "")
    return [
        Detail("Today", f"{text} ({'no change' if is_same else 'changed'})", tone),
        Detail("", _PARTIAL if partial else "", Tone.MUTED),
        *(() if is_same else match_entries(now, "Now")),
    ]


def _levels(matches: Iterable[Mapping[str, Any]]) -> set[tuple[str, str]]:
    return {(match["rule"], match["level"]) for match in matches}


def _answer(record: Record) -> Iterator[Detail]:
    if record.outcome:
        outcome = record.outcome + _DECIDERS.get(record.decided_by or "", "")
        if record.answered is not None:
            outcome += f", after {duration(max(record.answered - record.time, 0))}"
        yield Detail("Outcome", outcome, STATUS_TONES.get(record.outcome, Tone.PLAIN))
    yield Detail("Then", f"it {record.result}" if record.result else "")
    yield Detail("Mode", record.details.get("mode", ""))
    yield Detail("Without it", _WITHOUT_MODE.get(record.without_mode or "", ""), Tone.CAUTION)


def _detail(name: str, value: object) -> Detail:
    text = "\n".join(_flattened(value)) if isinstance(value, dict) else _worded(value)
    return Detail(name.replace("_", " ").capitalize(), text)


def _flattened(table: Mapping[str, object], prefix: str = "") -> Iterator[str]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}: {_worded(value)}"


def _worded(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


def laid_out(groups: Iterable[Group], width: int) -> list[Line]:
    """Empty entries are left out. All text is indented, so that none can pose as a label."""
    indent = _LABEL_WIDTH + 1 if width >= _LABELS_BESIDE_FROM else 2
    lines: list[Line] = []
    for group in groups:
        if entries := [entry for entry in group if entry.text]:
            lines += [[]] if lines else []
            lines += [line for entry in entries for line in _entry_lines(entry, width, indent)]
    return lines


def _entry_lines(entry: Detail, width: int, indent: int) -> Iterator[Line]:
    label = visible(entry.label).replace("\n", " ")
    rows = list(wrapped(visible(entry.text), max(width - indent, 8)))
    column = max(indent, min(12, width // 3))
    if label and len(rows) == 1 and cell_len(label) < column <= width - cell_len(rows[0]):
        indent = column  # a short entry stays on one line, even where labels go above
    if cell_len(label) >= indent:
        yield [Fragment(label, Tone.MUTED)]
        label = ""
    for row in rows:
        yield [
            Fragment(label + " " * (indent - cell_len(label)), Tone.MUTED),
            Fragment(row, entry.tone),
        ]
        label = ""


def wrapped(text: str, width: int) -> Iterator[str]:
    for line in text.split("\n"):
        if len(line) > _LONGEST_PROSE:
            yield from chop_cells(line, width)
        elif cell_len(line) > width:
            yield from (row.plain for row in Content(line).wrap(width))
        else:
            yield line
