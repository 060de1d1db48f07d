"""Which of the main screen's panes are shown at a size, and where."""

from typing import NamedTuple

from textual.geometry import Size

from bouncer.console.main.selection import Selection

TWO_COLUMNS_FROM = 110
SHORT_BELOW = 22
BELOW = 0
"""In place of a column's width: the pane stands below the board."""

_THREE_COLUMNS_FROM = 170
_ROWS_FOR_DETAIL = 32
_ROWS_FOR_BOARD_AND_CALL = 44
_BORDER_ROWS = 2


class Layout(NamedTuple):
    """The last three are the widths of columns on the right, or `BELOW`, or None if hidden."""

    board_lines: int = 0
    """The most lines that the board may take. With none, it is hidden."""
    has_session: bool = False
    has_welcome: bool = False
    call: int | None = None
    everyone: int | None = None
    """The calls of all sessions, beside the history of one."""
    history: int | None = None


def layout_for(selection: Selection, size: Size) -> Layout:
    """Return the layout. A waiting call gets its room first, and the board never moves for it."""
    has_call = selection.ask is not None
    if not selection.board:
        return Layout(call=BELOW) if has_call else Layout(has_welcome=True)
    if size.width >= _THREE_COLUMNS_FROM:
        return _three_columns(selection, size)
    if size.width >= TWO_COLUMNS_FROM:
        width = size.width * 11 // 20
        if has_call:
            return Layout(_lines(size, 0.5), call=width, history=BELOW)
        return _with_detail(selection, Layout(_lines(size, 0.5), history=width))
    if has_call:
        board_lines = _lines(size, 0.3) if size.height >= _ROWS_FOR_BOARD_AND_CALL else 0
        return Layout(board_lines, call=BELOW, history=None if size.height < SHORT_BELOW else BELOW)
    if size.height < _ROWS_FOR_DETAIL:
        return Layout(_lines(size, 0.5), history=BELOW)
    return _with_detail(selection, Layout(_lines(size, 0.3), history=BELOW))


def _three_columns(selection: Selection, size: Size) -> Layout:
    last, middle = size.width * 19 // 50, size.width * 3 // 10
    layout = _with_detail(selection, Layout(_lines(size, 0.55), history=middle))
    if selection.ask:
        return layout._replace(call=last)
    if selection.status and len(selection.board) > 1:
        return layout._replace(everyone=last)
    return layout._replace(history=middle + last)


def _with_detail(selection: Selection, layout: Layout) -> Layout:
    """Add the selected session below the board, or on the row for all of them, the agents."""
    has_session = selection.status is not None
    return layout._replace(has_session=has_session, has_welcome=not has_session)


def _lines(size: Size, share: float) -> int:
    return max(int(size.height * share) - _BORDER_ROWS, 2)
