"""Wrapped, scrollable lines. Only the rows in view are ever drawn."""

import asyncio
from collections.abc import Sequence

from textual.binding import Binding
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual

from bouncer.console.render.listing import ListingLine, ListingRow, wrap_lines

_QUICK_CHARACTERS = 20_000
_QUICK_LINES = 500
"""More than either is wrapped in a thread, so as not to hold up the loop."""


class Listing(ScrollView, can_focus=False):
    class Wrapped(Message):
        """The rows have changed, and are about to be painted."""

    def __init__(self, lines: Sequence[ListingLine] = (), *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.lines = lines
        self.rows: list[ListingRow] = []
        self.is_wrapping = False
        self._gutter = self._width = 0

    def show(self, lines: Sequence[ListingLine]) -> None:
        self.lines, self.rows = lines, []
        self.scroll_home(animate=False, immediate=True)
        self._wrap()

    def rows_for(self, lines: Sequence[ListingLine], most: int) -> int:
        """Return how many rows these lines would take here, counting no further than `most`."""
        return min(len(self._lay_out(lines[:most])[1]), most)

    def on_resize(self) -> None:
        if self.size.width != self._width:
            self._wrap()

    def _wrap(self) -> None:
        self._width, lines = self.size.width, self.lines
        self.workers.cancel_group(self, "wrap")
        if not self._width:
            return
        self.is_wrapping = not _is_quick(lines)
        if self.is_wrapping:
            self.run_worker(self._wrap_in_thread(lines), group="wrap")
        else:
            self._show_rows(*self._lay_out(lines))

    async def _wrap_in_thread(self, lines: Sequence[ListingLine]) -> None:
        self._show_rows(*await asyncio.to_thread(self._lay_out, lines))

    def _lay_out(self, lines: Sequence[ListingLine]) -> tuple[int, list[ListingRow]]:
        """Return the gutter's width, and the rows that the lines wrap into."""
        gutter = _gutter_width(lines)
        return gutter, wrap_lines(lines, self._width - gutter - 1)  # one is the scrollbar's

    def _show_rows(self, gutter: int, rows: list[ListingRow]) -> None:
        self._gutter = gutter
        self.rows = rows
        self.is_wrapping = False
        self.virtual_size = Size(0, len(rows))
        self.refresh(layout=True)
        self.post_message(self.Wrapped())

    def render_lines(self, crop: Region) -> list[Strip]:
        # Textual can bring a widget back into view without a `Resize`, but not without drawing it.
        if self.size.width != self._width:
            self.call_next(self.on_resize)
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        width, index = self.size.width, y + self.scroll_offset.y
        if index >= len(self.rows):
            return Strip.blank(width, self.visual_style.rich_style)
        line, start, end = self.rows[index]
        label = "" if start else line.gutter
        text = line.part(start, end).truncate(width - self._gutter, pad=True)
        content = Content.assemble(
            " " * (self._gutter - len(label) - 1),
            (label, line.gutter_style),
            " " if self._gutter else "",
            text.stylize_before(line.style),
        )
        return Visual.to_strips(self, content, width, 1, self.visual_style, pad=True)[0]


class ScrollingListing(Listing, can_focus=True):
    """A `Listing` that takes the focus, and scrolls by key."""

    BINDINGS = [Binding("j", "scroll_down", show=False), Binding("k", "scroll_up", show=False)]


class TrackedListing(ScrollingListing):
    """A `ScrollingListing` that knows how far it has been seen, with no row skipped."""

    class Revealed(Message):
        """Rows have come into view that had not been."""

    _rows_seen = 0

    @property
    def rows_unseen(self) -> int:
        return max(len(self.rows) - self._rows_seen, 0)

    def scroll_to_unseen(self) -> None:
        self.scroll_to(y=self._rows_seen, animate=False)

    def _show_rows(self, gutter: int, rows: list[ListingRow]) -> None:
        self._rows_seen = 0
        super()._show_rows(gutter, rows)

    def render_line(self, y: int) -> Strip:
        if y + self.scroll_offset.y == self._rows_seen < len(self.rows):
            self._rows_seen += 1
            self.post_message(self.Revealed())
        return super().render_line(y)


def _is_quick(lines: Sequence[ListingLine]) -> bool:
    return len(lines) <= _QUICK_LINES and sum(len(line.text) for line in lines) <= _QUICK_CHARACTERS


def _gutter_width(lines: Sequence[ListingLine]) -> int:
    widest = max((len(line.gutter) for line in lines), default=0)
    return widest + 1 if widest else 0
