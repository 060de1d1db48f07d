"""Colours for shell and JSON, from the theme."""

from collections.abc import Iterator

from pygments.lexers.data import JsonLexer
from pygments.lexers.shell import BashLexer
from pygments.token import Token
from textual.content import Span

MAX_COLOURED = 8_000
"""How many characters get colours. The rest are shown plain."""

_PROGRAM = "bold $text-primary"
_STYLES = {
    Token.Comment: "italic $foreground 70%",
    Token.Keyword: "bold $text-secondary",
    Token.Name.Tag: "$text-primary",
    Token.Name.Variable: "$text-secondary",
    Token.Number: "$text-accent",
    Token.String: "$text-success",
}
_SEPARATORS = frozenset(
    ("&&", "||", "|", "&", ";", "(", "{", "$(", "`", "do", "then", "else", "if")
)


def shell_spans(text: str) -> Iterator[Span]:
    expects_program = True
    for start, token, value in BashLexer().get_tokens_unprocessed(text[:MAX_COLOURED]):
        style = _style(token)
        if value.isspace():
            if "\n" in value:
                expects_program = True
            continue
        if value in _SEPARATORS:
            style = "bold $text-secondary"
        elif expects_program and token in (Token.Text, Token.Name.Builtin):
            style = _PROGRAM
        elif token is Token.Text and value.startswith("-"):
            style = "$text-accent"
        expects_program = value in _SEPARATORS
        if style:
            yield Span(start, start + len(value), style)


def json_spans(text: str) -> Iterator[Span]:
    for start, token, value in JsonLexer().get_tokens_unprocessed(text[:MAX_COLOURED]):
        if style := _style(token):
            yield Span(start, start + len(value), style)


def _style(token: tuple[str, ...]) -> str:
    return next((style for kind, style in _STYLES.items() if token[: len(kind)] == kind), "")
