"""Brace expansion: `{a,b}` and `{a..c}` turn one word into several."""

import re
from collections.abc import Iterator
from itertools import pairwise

from bouncer.core.shell.parsing.source import Budget
from bouncer.core.shell.parsing.tree import Computed, Part, Text

Parts = tuple[Part, ...]

_OPEN, _COMMA, _CLOSE = (Text(mark, quoted=False) for mark in "{,}")
_COST_OF_A_WORD = 100  # each may be a path to look up, however short it is
_MARKS = re.compile(r"([{,}])")
_LETTERS = re.compile(r"([A-Za-z])\.\.([A-Za-z])(?:\.\.-?[0-9]+)?")
_NUMBERS = re.compile(r"-?[0-9]+\.\.-?[0-9]+(?:\.\.-?[0-9]+)?")


def expand_braces(parts: Parts, budget: Budget) -> Iterator[Parts]:
    """Yield each word that the braces of this one expand to."""
    if not any(isinstance(part, Text) and not part.quoted and "{" in part.value for part in parts):
        yield parts
        return
    pending = [tuple(_with_marks_apart(parts))]
    while pending:
        word = pending.pop()
        if not (group := _innermost_group(word)):
            yield word
            continue
        start, choices, end = group
        size = sum(len(part.value) if isinstance(part, Text) else 1 for part in word)
        budget.spend((size + _COST_OF_A_WORD) * len(choices))
        pending += [word[:start] + choice + word[end:] for choice in reversed(choices)]


def _with_marks_apart(parts: Parts) -> Iterator[Part]:
    """Yield the parts, with each unquoted brace and comma as a part of its own."""
    for part in parts:
        if isinstance(part, Text) and not part.quoted:
            yield from (Text(piece, quoted=False) for piece in _MARKS.split(part.value) if piece)
        else:
            yield part


def _innermost_group(word: Parts) -> tuple[int, list[Parts], int] | None:
    """Return the start, the choices and the end of the first group to close.

    Expanding from the inside out may repeat a word, but leaves none out.
    """
    open_groups: list[list[int]] = []
    for index, part in enumerate(word):
        if part == _OPEN:
            open_groups.append([index])
        elif open_groups and part == _COMMA:
            open_groups[-1].append(index)
        elif open_groups and part == _CLOSE:
            marks = [*open_groups.pop(), index]
            if len(marks) > 2:
                return marks[0], [word[a + 1 : b] for a, b in pairwise(marks)], index + 1
            if index - marks[0] == 2 and (choices := _range(word[index - 1])):
                return marks[0], choices, index + 1
    return None


def _range(part: Part) -> list[Parts]:
    """Return the choices that `a..c` stands for, or an empty list if this is no range."""
    if not isinstance(part, Text) or part.quoted:
        return []
    if letters := _LETTERS.fullmatch(part.value):
        low, high = sorted(map(ord, letters.groups()))
        return [(Text(chr(code), quoted=True),) for code in range(low, high + 1)]
    # Numbers spell no program and no protected folder, and there may be millions of them.
    return [(Computed(()),)] if _NUMBERS.fullmatch(part.value) else []
