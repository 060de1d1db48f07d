"""Outside text, made safe to show on the screen or on a phone."""

import re

# Python calls these printable, but they draw nothing: fillers, joiners and variation selectors.
_BLANK = re.compile("[\u034f\u115f\u1160\u2800\u3164\ufe00-\ufe0e\uffa0\U000e0100-\U000e01ef]")
_NOT_PLAIN = re.compile(r"[^\n -~]")


def visible(text: str) -> str:
    """Spell out control, bidi and zero-width characters, which could hide or forge text."""
    return _NOT_PLAIN.sub(_spelled_out, text)


def _spelled_out(match: re.Match[str]) -> str:
    character = match[0]
    if character == "\t":
        return "    "
    is_shown = character.isprintable() and not _BLANK.match(character)
    return character if is_shown else character.encode("unicode_escape").decode()
