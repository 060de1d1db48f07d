"""What the board tells of the selected session: how it stands, and its latest turns."""

import time
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from bouncer.console.render.board import split
from bouncer.console.render.change_counts import line_counts
from bouncer.console.render.lines import Fragment, Line, plain
from bouncer.console.render.prose import wrap_prose
from bouncer.console.render.sessions import MODE_NAMES, NEEDS, span, state_sign, state_words
from bouncer.console.render.text import ago, file_name, one_line, short_path
from bouncer.console.render.tones import Tone
from bouncer.core.calls import Mode
from bouncer.core.gate.state import ModeStatus
from bouncer.core.session.live import guards_off
from bouncer.core.session.status import SessionStatus
from bouncer.core.undo.rewind.timeline import Difference, Turn
from bouncer.core.util.humanize import counted

FILES_OF_A_TURN = 8

_LABEL_WIDTH = 9
_ROWS_OF_A_FACT = 3
_LONGEST_PROMPT = 600
_VERB_TONES = {"added": Tone.GOOD, "changed": Tone.CAUTION, "deleted": Tone.BAD}


class RecentTurns(NamedTuple):
    """A session's latest turns, newest first."""

    turns: Sequence[Turn] = ()
    lines_changed: Mapping[Difference, tuple[int, int]] = {}
    """The lines added and removed in each file that is listed."""


class SessionDetail(NamedTuple):
    status: SessionStatus
    mode: ModeStatus
    recent: RecentTurns = RecentTurns()


def detail_lines(detail: SessionDetail, now: float, width: int) -> list[Line]:
    """Return how a session stands, and then its turns."""
    lines = [_headline(detail.status, now)]
    for label, text, tone in _facts(detail, now):
        rows = list(wrap_prose(text, max(width - _LABEL_WIDTH, 8)))
        if len(rows) > _ROWS_OF_A_FACT:
            rows[_ROWS_OF_A_FACT - 1 :] = [" ".join(rows[_ROWS_OF_A_FACT - 1 :])]
        for index, row in enumerate(rows):
            heading = Fragment(("" if index else label).ljust(_LABEL_WIDTH), Tone.MUTED)
            lines.append(split([heading, Fragment(row, tone)], [], width))
    for turn in detail.recent.turns:
        lines += [[], *_turn_lines(turn, detail.recent, width)]
    return lines


def _headline(status: SessionStatus, now: float) -> Line:
    facts = status.facts
    times = f"  began {span(now - facts.started_at)} ago · heard {ago(now - facts.heard_at)}"
    return [
        state_sign(status),
        Fragment(" "),
        state_words(status, now),
        Fragment(times, Tone.MUTED),
    ]


def _facts(detail: SessionDetail, now: float) -> Iterator[tuple[str, str, Tone]]:
    """Yield the label, the words and the tone of each fact, the most urgent first."""
    status, facts = detail.status, detail.status.facts
    if status.need:
        yield "Needs", NEEDS[status.need], Tone.CAUTION
    if status.missed:
        yield "Missed", f"{counted(status.missed, 'call')}, for want of an answer", Tone.BAD
    if switched_off := guards_off(facts):
        yield "Guards", f"switched off: {one_line(', '.join(switched_off))}", Tone.CAUTION
    if facts.task:
        yield "Task", _flowing(facts.task), Tone.PLAIN
    if facts.last_prompt != facts.task:
        yield "Then", _flowing(facts.last_prompt), Tone.PLAIN
    where = f"{one_line(facts.cwd)} (remote)" if facts.is_remote else short_path(facts.cwd)
    yield "Folder", f"{where} on {one_line(facts.branch)}" if facts.branch else where, Tone.PLAIN
    if detail.mode.mode is not Mode.NORMAL:
        whom = "this session" if detail.mode.is_own else "all sessions"
        tone = Tone.BAD if detail.mode.is_yolo else Tone.ACCENT
        yield "Mode", f"{MODE_NAMES[detail.mode.mode]}, for {whom}", tone
    if facts.files_changed:
        yield "Changed", counted(facts.files_changed, "file"), Tone.PLAIN


def _flowing(prompt: str) -> str:
    return one_line(" ".join(prompt.split()), _LONGEST_PROMPT)


def _turn_lines(turn: Turn, recent: RecentTurns, width: int) -> Iterator[Line]:
    when = Fragment(time.strftime("%H:%M ", time.localtime(turn.time)), Tone.MUTED)
    title = Fragment(one_line(turn.title) or "(no prompt)", Tone.PRIMARY)
    if turn.is_rewound:
        result = Fragment("rewound", Tone.ACCENT)
    elif turn.files:
        result = Fragment(counted(len(turn.files), "file"), Tone.MUTED)
    else:
        result = Fragment("git only" if turn.has_changes else "no changes", Tone.MUTED)
    yield split([when, title], [result], width)
    indent = Fragment(" " * len(when.text))
    for file in islice(turn.files, FILES_OF_A_TURN):
        verb = Fragment(f"{file.verb:<8}", _VERB_TONES[file.verb])
        name = Fragment(file_name(file.name), Tone.MUTED if file.is_rewound else Tone.PLAIN)
        counts = line_counts(*recent.lines_changed.get(file, (0, 0)))
        yield split([indent, verb, name], [], width - len(plain(counts))) + counts
    if (more := len(turn.files) - FILES_OF_A_TURN) > 0:
        yield [indent, Fragment(f"and {more:,} more", Tone.MUTED)]
    for sentence in turn.git[:2]:
        yield split([indent, Fragment(one_line(sentence), Tone.MUTED)], [], width)
