"""Find the terms that an agent proposes with `bouncer terms ask`."""

from contextlib import suppress
from functools import partial
from typing import NamedTuple

from bouncer.core.budget.cpu_timer import OutOfTime, run_within
from bouncer.core.budget.limits import SECONDS_ON_LOOP
from bouncer.core.calls import UNKNOWN, Call, Kind
from bouncer.core.errors import Problem
from bouncer.core.shell.commands import Command
from bouncer.core.shell.options import Options


class ProposedTerm(NamedTuple):
    term: str
    folder: str
    """Where the command that proposes it runs."""


def proposals(call: Call) -> list[ProposedTerm]:
    """Return each term that a shell call proposes."""
    if call.kind is Kind.SHELL and "bouncer" in call.command and "terms" in call.command:
        from bouncer.core.shell.reader import read

        with suppress(Problem, OutOfTime, MemoryError):
            reading = partial(read, call.command, call.cwd, call.environment)
            commands = run_within(SECONDS_ON_LOOP, reading).commands
            return [
                ProposedTerm(term, each.cwd) for each in commands if (term := proposal_in(each))
            ]
    return []


def proposal_in(command: Command) -> str | None:
    """Return the term of a `bouncer terms ask`, or None for any other command."""
    if command.program == "bouncer":
        match Options().parse(command.args).words:
            case ("terms", "ask", *words) if words and UNKNOWN not in "".join(words):
                return " ".join(words)
    return None
