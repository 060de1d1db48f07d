"""What each colour means, on a screen and at the command line alike."""

from enum import Enum


class Tone(Enum):
    """A meaning, with its Textual style, its ANSI code and its colour's name in click."""

    PLAIN = "", "", None
    MUTED = "dim", "2", None
    STRONG = "bold", "1", None
    GOOD = "$text-success", "32", "green"
    BAD = "$text-error", "31", "red"
    CAUTION = "$text-warning", "33", "yellow"
    PRIMARY = "$text-primary", "34", "blue"
    ACCENT = "$text-accent", "35", "magenta"
    ASIDE = "dim", "36", "cyan"

    def __init__(self, style: str, ansi: str, colour: str | None) -> None:
        self.style = style
        self.ansi = ansi
        self.colour = colour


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
_LEVEL_TONES = {
    "approve": Tone.GOOD,
    "allow": Tone.GOOD,
    "ask": Tone.CAUTION,
    "deny": Tone.BAD,
    "steer": Tone.ASIDE,
    "off": Tone.MUTED,
}
_DIFF_TONES = {"+": Tone.GOOD, "-": Tone.BAD, "@": Tone.ASIDE}


def level_tone(level: str) -> Tone:
    """Return the tone of a rule's level, or of a decision."""
    return _LEVEL_TONES.get(level, Tone.PLAIN)


def diff_tone(line: str) -> Tone:
    """Return the tone of a line of a unified diff."""
    return _DIFF_TONES.get(line[:1], Tone.PLAIN)
