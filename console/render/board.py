"""The rows of the board, laid out for a pane's width."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.cells import cell_len

from bouncer.console.render.lines import Fragment, Line, fitted, plain
from bouncer.console.render.sessions import MODE_NAMES, minutes_left, state_sign, state_words
from bouncer.console.render.text import one_line
from bouncer.console.render.tones import Tone
from bouncer.core.calls import Mode, Session
from bouncer.core.gate.state import ModeStatus
from bouncer.core.session.status import SessionStatus, SubagentStatus, project_name
from bouncer.core.util.humanize import counted

_GAP = Fragment("  ")
_LEAST_TASK = 22
_WIDEST_NAME = 18
_ROOMY = 80
"""From this width on, a row has room for all, and says even that its mode is normal."""
_ROOM_AFTER_COLUMNS = 52
"""What a row of one line needs for its task and its state."""


class BoardItem(NamedTuple):
    """What a row stands for: a session, one of its subagents, or with neither, all sessions."""

    session: Session | None = None
    subagent: str | None = None


ALL_SESSIONS = BoardItem()
BoardRows = dict[BoardItem, list[Line]]


def items_of(board: Sequence[SessionStatus]) -> list[BoardItem]:
    """Return the item of each row, from the top."""
    items = [ALL_SESSIONS]
    for status in board:
        items.append(BoardItem(status.session))
        items += [BoardItem(status.session, each.id) for each in status.subagents]
    return items


def status_of(board: Sequence[SessionStatus], session: Session | None) -> SessionStatus | None:
    """Return a session's status, if it is on the board."""
    return next((each for each in board if each.session == session), None)


def neighbour(board: Sequence[SessionStatus], item: BoardItem | None, rows: int) -> BoardItem:
    """Return the item that is so many rows down, or the last in that direction."""
    items = items_of(board)
    index = items.index(item) if item in items else 0
    return items[max(min(index + rows, len(items) - 1), 0)]


def in_lasting_order(
    board: Sequence[SessionStatus], before: Sequence[SessionStatus]
) -> list[SessionStatus]:
    """Return the sessions in the order that they had before.

    A new one goes below the last that has not faded, so that it pushes only faded rows down.
    """
    new: dict[Session, SessionStatus] = {status.session: status for status in board}
    kept = [new.pop(each.session) for each in before if each.session in new]
    place = max((index + 1 for index, each in enumerate(kept) if not each.is_faded), default=0)
    kept[place:place] = sorted(new.values(), key=lambda status: status.is_faded)
    return kept


def board_rows(
    board: Sequence[SessionStatus],
    mode_of: Callable[[Session | None], ModeStatus],
    now: float,
    width: int,
    height: int,
) -> BoardRows:
    """Return the lines of each row. A session gets two if all then fit in `height`, or else one."""
    cells = [_cells(status, mode_of(status.session), now, width) for status in board]
    has_two_lines = len(items_of(board)) + len(board) <= height
    widths = _column_widths(cells, width)
    everyone = [Fragment("≡ ", Tone.MUTED), Fragment("All sessions", Tone.STRONG)]
    rows = {ALL_SESSIONS: [split(everyone, [_mode(mode_of(None), width)], width)]}
    for status, own in zip(board, cells, strict=True):
        lines = _two_lines(own, width) if has_two_lines else [_one_line(own, widths, width)]
        rows[BoardItem(status.session)] = _faded(lines) if status.is_faded else lines
        for subagent in status.subagents:
            lines = [_subagent_line(subagent, now, width)]
            item = BoardItem(status.session, subagent.id)
            rows[item] = _faded(lines) if status.is_faded else lines
    return rows


def split(left: Line, right: Line, width: int) -> Line:
    """Return a line of `width` cells, whose left part gives way to its right part."""
    right = [part for cell in right if cell.text for part in (_GAP, cell)]
    room = max(width - cell_len(plain(right)), 0)
    line = []
    for text, tone in left:
        if room > 0:
            line.append(Fragment(fitted(text, min(cell_len(text), room)), tone))
            room -= cell_len(text)
    return [*line, Fragment(" " * max(room, 0)), *right]


def _cells(status: SessionStatus, mode: ModeStatus, now: float, width: int) -> dict[str, Fragment]:
    facts = status.facts
    task = Fragment(one_line(facts.task.partition("\n")[0]))
    files = counted(facts.files_changed, "file") if facts.files_changed else ""
    return {
        "sign": state_sign(status),
        "agent": Fragment(one_line(facts.session.agent, _WIDEST_NAME), Tone.PRIMARY),
        "project": Fragment(one_line(project_name(facts), 2 * _WIDEST_NAME), Tone.STRONG),
        "branch": Fragment(one_line(facts.branch), Tone.MUTED),
        "task": task if task.text else Fragment("no prompt yet", Tone.MUTED),
        "missed": Fragment(f"{status.missed} missed" if status.missed else "", Tone.BAD),
        "files": Fragment(files, Tone.MUTED),
        "mode": _mode(mode, width),
        "state": state_words(status, now),
    }


def _mode(status: ModeStatus, width: int) -> Fragment:
    """Return a mode with its pause, or with the minutes that it has left."""
    if status.mode is Mode.NORMAL:
        return Fragment("normal" if width >= _ROOMY else "", Tone.MUTED)
    text = MODE_NAMES[status.mode]
    if status.is_paused:
        text += " paused"
    elif status.seconds_left is not None:
        text += f" {minutes_left(status.seconds_left)}"
    return Fragment(text, Tone.BAD if status.is_yolo else Tone.ACCENT)


def _two_lines(cells: dict[str, Fragment], width: int) -> list[Line]:
    space = Fragment(" ")
    where = [cells["sign"], space, cells["agent"], space, cells["project"]]
    if width - cell_len(plain([*where, cells["state"]])) >= 10:
        where += [_GAP, cells["branch"]]
    counts = [cells["missed"], cells["files"], cells["mode"]]
    if width - cell_len(plain(counts)) - 8 < _LEAST_TASK:
        counts.remove(cells["files"])
    return [split(where, [cells["state"]], width), split([_GAP, cells["task"]], counts, width)]


def _column_widths(rows: Sequence[dict[str, Fragment]], width: int) -> dict[str, int]:
    """Return the width of each column before the task that leaves the task enough room."""
    widths = {}
    for name in ("agent", "project", "branch"):
        if widest := max((cell_len(row[name].text) for row in rows), default=0):
            widths[name] = min(widest, _WIDEST_NAME, width // 4)
    for name in ("branch", "agent"):
        if width - sum(widths.values()) < _ROOM_AFTER_COLUMNS:
            widths.pop(name, None)
    return widths


def _one_line(cells: dict[str, Fragment], widths: dict[str, int], width: int) -> Line:
    left = [cells["sign"], Fragment(" ")]
    for name, room in widths.items():
        left += [Fragment(fitted(cells[name].text, room), cells[name].tone), Fragment(" ")]
    right = [cells["missed"], cells["files"], cells["mode"], cells["state"]]
    if width < _ROOMY:
        state, mode = cells["state"], cells["mode"]
        right = [
            cells["missed"],
            Fragment("YOLO", mode.tone) if "YOLO" in mode.text else mode,
            Fragment(state.text.replace(" for you", ""), state.tone),
        ]
    return split([*left, cells["task"]], right, width)


def _subagent_line(subagent: SubagentStatus, now: float, width: int) -> Line:
    name = [Fragment("  └ ", Tone.MUTED), Fragment(one_line(subagent.name) or "subagent")]
    return split(name, [state_words(subagent, now)], width)


def _faded(lines: list[Line]) -> list[Line]:
    """Return the lines in grey, but for what still needs the person."""
    kept = (Tone.BAD, Tone.CAUTION)
    return [
        [Fragment(text, tone if tone in kept else Tone.MUTED) for text, tone in line]
        for line in lines
    ]
