"""Split code into tokens, so that what stands in strings and comments is not taken for calls."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bouncer.core.shell.interpreters.dialects import Dialect

_REGEX = re.compile(r"/(?:[^/\\\n[]|\\.|\[(?:[^]\\\n]|\\.){0,200}+\]){1,500}+/")
_QUOTING_WORD = re.compile(r"(%[A-Za-z]|[a-z]{1,2})([^\w\s=,;)>.])")
_CLOSERS = dict(zip("([{<", ")]}>", strict=True))
_BEFORE_REGEX = ("return", "if", "unless", "and", "or", "not", "split", "grep", "while", "when")


class Token(NamedTuple):
    kind: str
    """`name`, `number`, `mark` or `regex`; or for strings `plain`, `escaped`, `live` (it may
    interpolate), `words` (a list) or `command` (a shell runs it)."""
    text: str


def tokens(code: str, dialect: Dialect) -> Iterator[Token]:
    position, previous = 0, Token("mark", ";")
    while match := dialect.token.match(code, position):
        token = Token((match.lastgroup or "").rstrip("23"), match[match.lastgroup or 0])
        quoting = dialect.quoting_words and _QUOTING_WORD.match(code, position)
        end = match.end()
        if quoting and quoting[1] in dialect.quoting_words and previous.text not in ("->", "-"):
            token, end = _quoted(code, quoting, dialect.quoting_words[quoting[1]])
        elif dialect.has_regexes and _expects_value(previous):
            regex = _REGEX.match(code, position) if token.kind == "mark" else None
            token, end = (Token("regex", regex[0]), regex.end()) if regex else (token, end)
        position = end
        if token.kind != "blank":
            yield (previous := token)


def with_plain_members(found: Iterator[Token]) -> list[Token]:
    """`fs["rmSync"](` as `fs.rmSync(`."""
    plain: list[Token] = []
    for token in found:
        if token.text == "(" and [each.text for each in plain[-3::2]] == ["[", "]"]:
            plain[-3:] = [Token("mark", "."), Token("name", plain[-2].text)]
        plain.append(token)
    return plain


def _expects_value(previous: Token) -> bool:
    return (
        previous.text not in (")", "]")
        if previous.kind == "mark"
        else previous.text in _BEFORE_REGEX
    )


def _quoted(code: str, quoting: re.Match[str], kind: str) -> tuple[Token, int]:
    opener, start = quoting[2], quoting.end()
    end = _closer(code, start, opener)
    if kind != "substitution":
        return Token(kind, code[start:end]), end + 1
    return Token("regex", ""), _closer(code, end + 1 + (opener in _CLOSERS), opener) + 1


def _closer(code: str, position: int, opener: str) -> int:
    closer, depth = _CLOSERS.get(opener, opener), 1
    while position < len(code):
        depth += -1 if code[position] == closer else code[position] == opener
        if not depth:
            break
        position += 2 if code[position] == "\\" else 1
    return position
