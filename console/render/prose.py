"""Wrap plain text between words, for a screen."""

from collections.abc import Iterator

from rich.cells import cell_len, chop_cells
from textual.content import Content

_LONGEST_PROSE = 2000


def wrap_prose(text: str, width: int) -> Iterator[str]:
    """Yield rows of at most `width` cells. A very long line is cut anywhere, which is faster."""
    for line in text.split("\n"):
        if len(line) > _LONGEST_PROSE:
            yield from chop_cells(line, width)
        elif cell_len(line) > width:
            yield from (row.plain for row in Content(line).wrap(width))
        else:
            yield line
