"""The rounds of a loop, as far as the line tells them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from bouncer.core.calls import UNKNOWN
from bouncer.core.shell.commands import Value, joined_by
from bouncer.core.shell.evaluation.scope import NOT_KNOWN
from bouncer.core.shell.parsing.source import Budget
from bouncer.core.shell.parsing.tree import (
    Branch,
    Chain,
    Compound,
    Node,
    Pipeline,
    Sequence,
    Simple,
    Text,
)


def rounds(values: Iterable[Value], size: int, budget: Budget) -> Iterator[Value]:
    """Yield each distinct value, and at least one.

    Those past the budget share one round, whose value is unknown.
    """
    distinct = list({(v.text, v.producers): v for v in values}.values()) or [NOT_KNOWN]
    for index, value in enumerate(distinct[:-1]):
        if not budget.may_repeat(size):
            yield replace(joined_by("", distinct[index:]), text=UNKNOWN, is_glob=False)
            return
        yield value
    yield distinct[-1]


def lines_of(text: Value) -> list[Value]:
    """Return the distinct lines of a value, without the empty ones."""
    return [replace(text, text=line) for line in dict.fromkeys(text.text.split("\n")) if line]


def starts_with(node: Node, *programs: str) -> bool:
    """Return whether the first command of `node` is plainly one of `programs`."""
    match node:
        case Sequence([first, *_]) | Chain(first):
            return starts_with(first, *programs)
        case Simple(words=[name, *_]):
            texts = [part.value for part in name.parts if isinstance(part, Text)]
            return len(texts) == len(name.parts) and "".join(texts) in programs
    return False


def forks(node: Node, function: str, *, is_forked: bool = False) -> bool:
    """Return whether a function's body always calls it again in a process that runs beside it."""
    match node:
        case Simple():
            return is_forked and starts_with(node, function)
        case Chain(first):
            return forks(first, function, is_forked=is_forked)
        case Pipeline(stages):
            return any(forks(stage, function, is_forked=True) for stage in stages)
        case Sequence(steps) | Compound(steps):
            is_forked |= isinstance(node, Compound) and node.in_background
            nodes = [s for s in steps if isinstance(s, Node) and not isinstance(s, Branch)]
            return any(forks(step, function, is_forked=is_forked) for step in nodes)
    return False
