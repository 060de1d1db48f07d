"""The board as a table, and as JSON."""

from collections.abc import Sequence

from rich.cells import cell_len

from bouncer.console.render.lines import Fragment, Line, fitted
from bouncer.console.render.sessions import state_words
from bouncer.console.render.text import one_line
from bouncer.console.render.tones import Tone
from bouncer.core.calls import Mode
from bouncer.core.session.modes import Modes
from bouncer.core.session.status import SessionStatus, project_name
from bouncer.core.store.records import iso_time

_HEADINGS = ("AGENT", "PROJECT", "BRANCH", "STATE", "MODE", "FILES", "MISSED", "TASK")
_WIDEST_CELL = 24
_NARROWEST_TASK = 20


def session_as_json(status: SessionStatus, mode: Mode) -> dict[str, object]:
    facts = status.facts
    return {
        "agent": facts.session.agent,
        "session": facts.session.id,
        "project": facts.project,
        "branch": facts.branch or None,
        "task": facts.task or None,
        "state": status.state,
        "since": iso_time(status.since),
        "needs": status.need,
        "mode": mode,
        "files_changed": facts.files_changed,
        "missed": status.missed,
        "subagents": [{"name": each.name, "state": each.state} for each in status.subagents],
    }


def sessions_table(
    board: Sequence[SessionStatus], modes: Modes, now: float, width: int
) -> list[Line]:
    """Return a line for each session, with one under it for each subagent."""
    rows = [[Fragment(heading, Tone.STRONG) for heading in _HEADINGS]]
    blank = Fragment("")
    for status in board:
        rows.append(_row(status, modes.of(status.session), now))
        for subagent in status.subagents:
            name = Fragment(f"└ {one_line(subagent.name)}", Tone.MUTED)
            rows.append(
                [name, blank, blank, state_words(subagent, now), blank, blank, blank, blank]
            )
    *columns, _ = zip(*rows, strict=True)
    widths = [min(max(cell_len(cell.text) for cell in cells), _WIDEST_CELL) for cells in columns]
    widths.append(max(width - sum(widths) - 2 * len(_HEADINGS), _NARROWEST_TASK))
    return [
        [
            Fragment(fitted(text, n) + "  ", tone)
            for (text, tone), n in zip(row, widths, strict=True)
        ]
        for row in rows
    ]


def _row(status: SessionStatus, mode: Mode, now: float) -> Line:
    facts = status.facts
    cells = [
        Fragment(one_line(facts.session.agent)),
        Fragment(one_line(project_name(facts)), Tone.PRIMARY),
        Fragment(one_line(facts.branch)),
        state_words(status, now),
        Fragment(mode, Tone.MUTED if mode is Mode.NORMAL else Tone.ACCENT),
        Fragment(str(facts.files_changed)),
        Fragment(str(status.missed), Tone.BAD if status.missed else Tone.MUTED),
        Fragment(one_line(facts.task)),
    ]
    return [Fragment(cell.text, Tone.MUTED) for cell in cells] if status.is_faded else cells
