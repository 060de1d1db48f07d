"""Read, observe, rule: the one way from a call to its matches, for the gate and `explain` alike."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache

from bouncer.core.calls import Call, Kind, Match, Span
from bouncer.core.effects import Act, Effect, Step
from bouncer.core.errors import Unreadable, describe
from bouncer.core.folders import Folders
from bouncer.core.observe import observe
from bouncer.core.policy.rules import RULES, rule_on
from bouncer.core.secrets import masked_start

_FILE_ACTS = {Kind.READ: Act.READ, Kind.WRITE: Act.WRITE, Kind.EDIT: Act.WRITE}
_EXCERPT = 300


def matches_for(call: Call, folders: Folders) -> tuple[Match, ...]:
    try:
        steps = _read(call)
    except Unreadable as error:
        return (_unreadable(call.command, error),)
    return rule_on(call, steps, observe(call, steps, folders))


def reader_problem() -> str | None:
    """Why no shell line can be read, if that is so."""
    reader = _load_reader()
    return reader if isinstance(reader, str) else None


def warm_up() -> None:
    """Load both readers now, so that no call has to wait for them."""
    if not reader_problem():
        from bouncer.core.shell import second_reader

        with suppress(Exception):
            second_reader.load()


@cache
def _load_reader() -> Callable[[Call], list[Step]] | str:
    """Imported here so that a damaged install still has a gate, which denies and says why."""
    try:
        from bouncer.core.effects.lines import steps_of_line
    except Exception as error:
        return describe(error)
    return steps_of_line


def _read(call: Call) -> list[Step]:
    if act := _FILE_ACTS.get(call.kind):
        return [Step(call.command, Span(0, len(call.command)), (Effect(act, call.command),))]
    if call.kind is not Kind.SHELL:
        return []
    reader = _load_reader()
    if isinstance(reader, str):
        raise Unreadable(reader, rule="parser-unavailable")
    return reader(call)


def _unreadable(line: str, error: Unreadable) -> Match:
    rule, at = RULES[error.rule], error.position
    if at is None:
        return rule.match(masked_start(line, _EXCERPT), summary=f"{rule.summary[:-1]}: {error}.")
    row, row_start = line.count("\n", 0, at) + 1, line.rfind("\n", 0, at) + 1
    excerpt = masked_start(line[row_start:], _EXCERPT).partition("\n")[0]
    summary = f"{rule.summary[:-1]}: at line {row}, column {at - row_start + 1}, {error}."
    return rule.match(excerpt, Span(at, min(at + 1, len(line))), summary)
