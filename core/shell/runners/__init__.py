"""Programs that run other commands. Shell text that one runs becomes an implied `sh -c`."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import dropwhile

from bouncer.core.calls import UNKNOWN
from bouncer.core.shell.commands import Command
from bouncer.core.shell.evaluation.scope import Scope
from bouncer.core.shell.runners import feeders, git, hooks, table, terminals

Runner = Callable[[Command], Iterator[Command]]

_TABLES: list[dict[str, Runner]] = [
    {**table.RUNNERS},
    feeders.RUNNERS,
    hooks.RUNNERS,
    terminals.RUNNERS,
]
PROGRAMS = frozenset(program for rows in _TABLES for program in rows)


def run_by(command: Command, scope: Scope) -> Iterator[Command]:
    """The commands that this one runs directly."""
    program = command.program
    if UNKNOWN in program:
        yield from _if_unknown_is_empty(command)
    elif program == "git" or program.startswith("git-"):
        yield from git.run_by(command, scope)
    elif (name := program if program in PROGRAMS else program.rstrip("0123456789.")) in PROGRAMS:
        for rows in _TABLES:
            if runner := rows.get(name):
                yield from runner(command)


def _if_unknown_is_empty(command: Command) -> Iterator[Command]:
    """`$WRAPPER rm x` is `rm x` when the variable is empty, as it often is."""
    words = tuple(dropwhile(lambda word: not word.text.strip(UNKNOWN), command.words))
    if words:
        name = replace(words[0], text=words[0].text.replace(UNKNOWN, ""))
        yield command.running((name, *words[1:]))
