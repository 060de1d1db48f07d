"""Backslash escapes as `$'...'`, `printf` and `echo -e` read them."""

import re
import sys

_ESCAPE = re.compile(
    r"\\(?:(?P<octal>[0-7]{1,3})"
    r"|(?P<hex>x\{[0-9A-Fa-f]+\}?|x[0-9A-Fa-f]{1,2}|u[0-9A-Fa-f]{1,4}|U[0-9A-Fa-f]{1,8})"
    r"|c(?P<control>[^\\]|\\\\?)"
    r"|(?P<letter>[abeEfnrtv\\'\"?]))"
)
_LETTERS = dict(zip("abeEfnrtv", "\a\b\x1b\x1b\f\n\r\t\v", strict=True))


def unescape(text: str) -> str:
    """Replace each backslash escape with the character that it stands for."""
    return _ESCAPE.sub(_character, text)


def _character(escape: re.Match[str]) -> str:
    if digits := escape["octal"]:
        return chr(int(digits, 8) & 0xFF)
    if digits := escape["hex"]:
        code = int(digits[1:].strip("{}"), 16)
        return chr(code & 0xFF if digits[0] == "x" else min(code, sys.maxunicode))
    if control := escape["control"]:
        return chr(ord(control[0]) & 0x1F)
    return _LETTERS.get(escape["letter"], escape["letter"])
