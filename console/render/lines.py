"""Lines of toned text, laid out once for both the screens and the command line."""

from collections.abc import Iterable
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size

from bouncer.console.render.tones import Tone


class Fragment(NamedTuple):
    """A piece of a line in one tone. Its text has been through `visible`."""

    text: str
    tone: Tone = Tone.PLAIN


Line = list[Fragment]


def fitted(text: str, width: int) -> str:
    """Return the text padded or cut to exactly `width` cells."""
    if cell_len(text) > width > 0:
        return set_cell_size(text, width - 1) + "…"
    return set_cell_size(text, max(width, 0))


def bar(half_cells: int) -> str:
    """Return a horizontal bar of that length."""
    whole, half = divmod(half_cells, 2)
    return "━" * whole + "╸" * half


def styled(line: Iterable[Fragment]) -> list[tuple[str, str]]:
    """Return a line as the arguments of Textual's `Content.assemble`."""
    return [(text, tone.style) for text, tone in line]


def plain(line: Iterable[Fragment]) -> str:
    """Return a line's text, without its tones."""
    return "".join(text for text, _ in line)


def printed(line: Iterable[Fragment], *, in_colour: bool) -> str:
    """Return a line as text for a terminal or a pipe."""
    return "".join(
        f"\x1b[{tone.ansi}m{text}\x1b[0m" if in_colour and tone.ansi else text
        for text, tone in line
    ).rstrip()
