"""Lines for the `Listing` widget, and the rows that they wrap into.

Unlike a `lines.Line`, one has a gutter and overlapping styles, and is only ever shown on a screen.
They are light enough to make by the hundred thousand, since a call may be that long.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from rich.cells import chop_cells
from textual.content import Content, Span

from bouncer.console.render.text import visible

_MAX_BLANK = 3


class ListingLine(NamedTuple):
    text: str
    """It has been through `visible`."""
    spans: Sequence[Span] = ()
    gutter: str = ""
    style: str = ""
    gutter_style: str = "dim"

    @classmethod
    def of(cls, content: Content, gutter: str = "", gutter_style: str = "dim") -> "ListingLine":
        return cls(content.plain, content.spans, gutter=gutter, gutter_style=gutter_style)

    def part(self, start: int, end: int) -> Content:
        """Return the characters from `start` to `end`, with their styles."""
        spans = [
            Span(max(span.start, start) - start, min(span.end, end) - start, span.style)
            for span in self.spans
            if span.start < end and span.end > start
        ]
        return Content(self.text[start:end], spans)


class ListingRow(NamedTuple):
    """The part of a line that fits on one row of the screen."""

    line: ListingLine
    start: int
    end: int


def numbered(text: str, spans: Iterable[Span] = ()) -> list[ListingLine]:
    """Return outside text as numbered lines. A long run of blank ones is only counted."""
    texts = text.split("\n")
    starts = [0, *accumulate(len(each) + 1 for each in texts)]
    spans_by_line: dict[int, list[Span]] = {}
    for start, end, style in spans:
        for index in range(bisect_right(starts, start) - 1, bisect_right(starts, end - 1)):
            if index < len(texts):
                left, length = starts[index], len(texts[index])
                part = Span(max(start - left, 0), min(end - left, length), style)
                spans_by_line.setdefault(index, []).append(part)
    lines: list[ListingLine] = []
    blank: list[ListingLine] = []
    for index, each in enumerate(texts):
        line = _made_visible(each, spans_by_line.get(index, ()), f"{index + 1}")
        if line.text.strip():
            lines += [*_collapse(blank), line]
            blank = []
        else:
            blank.append(line)
    return lines + _collapse(blank)


def _collapse(blank: list[ListingLine]) -> list[ListingLine]:
    """Return a run of blank lines, or one line that counts them if they are many."""
    if len(blank) <= _MAX_BLANK:
        return blank
    return [ListingLine(f"{len(blank):,} blank lines", gutter="⋮", style="italic $text-warning")]


def _made_visible(text: str, spans: Sequence[Span], gutter: str) -> ListingLine:
    """Return the text as a safe line, with its spans moved past what was spelled out."""
    shown = visible(text)
    if spans and shown != text:
        moved = [0, *accumulate(len(visible(character)) for character in text)]
        spans = [Span(moved[start], moved[end], style) for start, end, style in spans]
    return ListingLine(shown, spans, gutter)


def wrap_lines(lines: Iterable[ListingLine], width: int) -> list[ListingRow]:
    return [
        ListingRow(line, start, end)
        for line in lines
        for start, end in _row_bounds(line.text, max(width, 4))
    ]


def _row_bounds(text: str, width: int) -> Iterator[tuple[int, int]]:
    """Yield where each row starts and ends, so that every character is in exactly one.

    A row ends after a space, if there is one in its second half.
    """
    start = 0
    while True:
        piece = text[start : start + width]
        length = len(piece)
        if not piece.isascii():
            length = max(len(chop_cells(piece, width)[0]), 1)
        if start + length >= len(text):
            yield start, len(text)
            return
        if (space := piece.rfind(" ", length // 2, length)) >= 0:
            length = space + 1
        yield start, start + length
        start += length
