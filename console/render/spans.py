"""Lines of toned text, laid out once for both the console and the command line."""

from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size


class Tone(Enum):
    """Each has its style in Textual, and its ANSI code."""

    PLAIN = "", ""
    MUTED = "dim", "2"
    STRONG = "bold", "1"
    GOOD = "$text-success", "32"
    BAD = "$text-error", "31"
    CAUTION = "$text-warning", "33"
    PRIMARY = "$text-primary", "34"
    ACCENT = "$text-accent", "35"

    def __init__(self, style: str, ansi: str) -> None:
        self.style, self.ansi = style, ansi


class Span(NamedTuple):
    """Its text has been through `visible`."""

    text: str
    tone: Tone = Tone.PLAIN


Line = list[Span]

STATUS_TONES = {
    "allowed": Tone.GOOD,
    "blocked": Tone.BAD,
    "stopped": Tone.BAD,
    "fault": Tone.BAD,
    "failed": Tone.BAD,
    "waiting": Tone.CAUTION,
    "deferred": Tone.CAUTION,
    "mode": Tone.ACCENT,
    "prompt": Tone.PRIMARY,
}


def fitted(text: str, width: int) -> str:
    """Padded or cut to exactly `width` cells."""
    if cell_len(text) > width > 0:
        return set_cell_size(text, width - 1) + "…"
    return set_cell_size(text, max(width, 0))


def styled(line: Iterable[Span]) -> list[tuple[str, str]]:
    """For `Content.assemble`."""
    return [(text, tone.style) for text, tone in line]


def printed(line: Iterable[Span], *, in_colour: bool) -> str:
    return "".join(
        f"\x1b[{tone.ansi}m{text}\x1b[0m" if in_colour and tone.ansi else text
        for text, tone in line
    ).rstrip()
