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
    """Safe to show."""
    spans: Sequence[Span] = ()
    gutter: str = ""
    style: str = ""
    gutter_style: str = "dim"

    @classmethod
    def of(cls, content: Content, gutter: str = "", gutter_style: str = "dim") -> "ListingLine":
        return cls(content.plain, content.spans, gutter, "", gutter_style)

    def part(self, start: int, end: int) -> Content:
        spans = [
            Span(max(span.start, start) - start, min(span.end, end) - start, span.style)
            for span in self.spans
            if span.start < end and span.end > start
        ]
        return Content(self.text[start:end], spans)


class ListingRow(NamedTuple):
    line: ListingLine
    start: int
    end: int


def numbered(text: str, spans: Iterable[Span] = ()) -> list[ListingLine]:
    """Outside text as numbered lines. A long run of blank ones is counted instead of shown."""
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
            lines += [*_shortened(blank), line]
            blank = []
        else:
            blank.append(line)
    return lines + _shortened(blank)


def _shortened(blank: list[ListingLine]) -> list[ListingLine]:
    if len(blank) <= _MAX_BLANK:
        return blank
    return [ListingLine(f"{len(blank):,} blank lines", gutter="⋮", style="italic $text-warning")]


def _made_visible(text: str, spans: Sequence[Span], gutter: str) -> ListingLine:
    shown = visible(text)
    if spans and shown != text:
        moved = [0, *accumulate(len(visible(character)) for character in text)]
        spans = [Span(moved[start], moved[end], style) for start, end, style in spans]
    return ListingLine(shown, spans, gutter)


def wrap_lines(lines: Iterable[ListingLine], width: int) -> list[ListingRow]:
    return [ListingRow(line, *part) for line in lines for part in _parts(line.text, max(width, 4))]


def _parts(text: str, width: int) -> Iterator[tuple[int, int]]:
    """Every character is in one part. A part ends after a space, if one is near its end."""
    start = 0
    while True:
        piece = text[start : start + width]
        length = len(piece) if piece.isascii() else len(chop_cells(piece, width)[0]) or 1
        if start + length >= len(text):
            yield start, len(text)
            return
        length = piece.rfind(" ", length // 2, length) + 1 or length
        yield start, start + length
        start += length
