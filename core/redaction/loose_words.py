"""Split text that the shell reader has not read into commands and words, as best as can be done.

The text may be a script in any language, a prompt, or a line that does not parse. Nothing is
refused, and a quote that is never closed is an ordinary character.
"""

from collections.abc import Iterator

from bouncer.core.shell import escapes
from bouncer.core.util import lazy_regex

_PART = (
    r"(?P<apostrophe>(?<=[A-Za-z])'(?=(?:[dmst]|ll|re|ve) ))|"
    r"""\$'(?P<escaped>(?:[^'\\]|\\.){0,2000}+)'|'(?P<single>[^']{0,2000}+)'"""
    r"""|"(?P<double>(?:[^"\\]|\\.){0,2000}+)"|\\(?P<one>.)"""
)
_TOKEN = lazy_regex.pattern(
    rf"""{_PART}|(?P<space>[\s<>]++)|(?P<end>[;&|()`]++|(?<=['"]),)"""
    r"""|(?P<plain>[^\s<>;&|()`'"\\$]++|.)"""
)
_ESCAPE = lazy_regex.pattern(r"""\\([$`"\\])""")


def commands_in(line: str) -> Iterator[list[str]]:
    """Yield the words of each command on one line, without their quotes."""
    words: list[str] = []
    parts: list[str] = []
    for token in _TOKEN.finditer(f"{line} ;"):
        kind, text = token.lastgroup, token[token.lastindex or 0]
        if kind == "escaped":
            parts.append(escapes.unescape(text))
        elif kind == "double":
            parts.append(_ESCAPE.sub(r"\1", text))
        elif kind not in ("space", "end"):
            parts.append(text)
        elif parts:
            words.append("".join(parts))
            parts = []
        if kind == "end" and words:
            yield words
            words = []
