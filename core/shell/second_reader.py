"""bashlex as a second opinion. It can only point out a command; its failures mean nothing."""

import re
from collections.abc import Iterator
from functools import cache
from types import ModuleType
from typing import Any

from bouncer.core.calls import Span
from bouncer.core.shell.commands import Line

MAX_LENGTH = 4096

_COMPOUND = re.compile(r"[;&|\n(`]")
_CLOSED_QUOTES = re.compile(r"""(?:[^'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")*""", re.DOTALL)


def commands_missed(text: str, ours: Line) -> list[Span]:
    """Where bashlex sees a command in `text` that our own reader did not."""
    if len(text) > MAX_LENGTH or not _COMPOUND.search(text):
        return []
    try:
        theirs = [span for tree in load().parse(text) for span in _commands(tree, text)]
    except Exception:
        return []
    starts = {command.span.start for command in ours.commands}
    return [span for span in theirs if span.start not in starts]


@cache
def load() -> ModuleType:
    """Import bashlex, which takes a tenth of a second to build its tables."""
    import bashlex
    from bashlex import subst

    expand_parameter = subst._paramexpand

    # Given a `${` that its word never closes, as in `a'${'`, bashlex loops until memory runs out.
    def advancing(parser: object, word: str, index: int) -> tuple[object, int]:
        node, following = expand_parameter(parser, word, index)
        return node, max(following, index + 1)

    subst._paramexpand = advancing
    module: ModuleType = bashlex
    return module


def _commands(node: Any, text: str) -> Iterator[Span]:  # noqa: ANN401  bashlex has no types
    if node.kind == "command":
        yield Span(*node.pos)
    children = [*getattr(node, "parts", ()), *getattr(node, "list", ())]
    children += [*getattr(node, "redirects", ()), *map(vars(node).get, ("output", "command"))]
    for child in children:
        if hasattr(child, "kind") and not _is_quoted(child.kind, text[node.pos[0] : child.pos[0]]):
            yield from _commands(child, text)


def _is_quoted(kind: str, word_so_far: str) -> bool:
    """bashlex takes `x='$(a)'` and `"<(a)"` for substitutions, which they never are."""
    quotes = {"commandsubstitution": ("'",), "processsubstitution": ("'", '"')}.get(kind)
    closed = _CLOSED_QUOTES.match(word_so_far) if quotes else None
    return bool(quotes and closed and word_so_far.startswith(quotes, closed.end()))
