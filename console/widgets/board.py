"""The board: a row for each session, with its subagents under it."""

import time
from collections.abc import Callable, Sequence

from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from bouncer.console.render.board import BoardItem, board_rows
from bouncer.console.render.lines import Fragment, Line
from bouncer.console.render.sessions import tally
from bouncer.console.render.tones import Tone
from bouncer.console.widgets.text_pane import strip_of
from bouncer.core.calls import Session
from bouncer.core.gate.state import ModeStatus
from bouncer.core.session.status import SessionStatus

_POINTER = Fragment("▶ ", Tone.ACCENT)
_NO_POINTER = Fragment("  ")


class BoardPane(ScrollView, can_focus=False):
    """It draws only the lines in view, and of those only the ones that changed."""

    COMPONENT_CLASSES = {"board--selected"}

    class Clicked(Message):
        def __init__(self, item: BoardItem) -> None:
            super().__init__()
            self.item = item

    def __init__(self, mode_of: Callable[[Session | None], ModeStatus]) -> None:
        super().__init__(classes="pane")
        self.border_title = "Sessions"
        self._mode_of = mode_of
        self._board: Sequence[SessionStatus] = ()
        self._selected: BoardItem | None = None
        self._most_lines = self._width = 0
        self._lines: list[tuple[BoardItem, Line]] = []

    def show(
        self, board: Sequence[SessionStatus], selected: BoardItem | None, most_lines: int
    ) -> None:
        """Show the sessions in this order. Beyond `most_lines` the pane scrolls."""
        has_moved = selected != self._selected
        self._board, self._selected = board, selected
        if most_lines != self._most_lines:
            self._most_lines = most_lines
            self.styles.max_height = most_lines + 2  # with its border
        if (subtitle := tally(board)) != self.border_subtitle:
            self.border_subtitle = subtitle
        self._draw()
        if has_moved:
            self._scroll_to_selection()

    def on_resize(self) -> None:
        self._scroll_to_selection()

    def _lay_out(self) -> None:
        self._width = self.size.width
        width = self._width - len(_POINTER.text) - 1  # a margin, which a scrollbar may take
        rows = board_rows(self._board, self._mode_of, time.time(), width, self._most_lines)
        self._lines = []
        for item, (first, *rest) in rows.items():
            pointer = _POINTER if item == self._selected else _NO_POINTER
            self._lines.append((item, [pointer, *first]))
            self._lines += [(item, [_NO_POINTER, *line]) for line in rest]

    def _draw(self) -> None:
        before = self._lines
        self._lay_out()
        if len(self._lines) != len(before):
            self.virtual_size = Size(0, len(self._lines))
            self.refresh(layout=True)
            return
        changed = {new[0] for old, new in zip(before, self._lines, strict=True) if old != new}
        for index, (item, _) in enumerate(self._lines):
            if item in changed:
                self.refresh_line(index)

    def _scroll_to_selection(self) -> None:
        own = [index for index, (item, _) in enumerate(self._lines) if item == self._selected]
        if own and self.size.height:
            self.scroll_to_region(Region(0, own[0], 1, len(own)), animate=False, immediate=True)

    def render_line(self, y: int) -> Strip:
        if self._width != self.size.width:  # a resize is painted before its event arrives
            self._lay_out()
        index = self.scroll_offset.y + y
        item, line = self._lines[index] if index < len(self._lines) else (None, [])
        is_selected = item is not None and item == self._selected
        style = self.get_visual_style("board--selected") if is_selected else self.visual_style
        return strip_of(line, self.size.width, style)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and (index := self.scroll_offset.y + offset.y) < len(self._lines):
            self.post_message(self.Clicked(self._lines[index][0]))
