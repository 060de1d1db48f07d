"""How commands talk to the person: warnings, questions, and lines in colour."""

import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from bouncer.console.render.text import one_line

if TYPE_CHECKING:
    from bouncer.console.render.lines import Line

EMPTY_LOG = "The log is empty: no agent has been heard from yet."


def warn(problems: Iterable[object]) -> None:
    """Print each on a line of standard error."""
    click.echo(as_warnings(problems), err=True, nl=False)


def as_warnings(problems: Iterable[object]) -> str:
    """Return a line for each, under bouncer's name."""
    return "".join(f"bouncer: {one_line(str(problem), 1000)}\n" for problem in problems)


def is_confirmed(question: str, *, default: bool = False) -> bool:
    """Ask the question, and return whether the answer is yes. Ctrl-C or end of input is a no."""
    try:
        return click.confirm(question, default=default)
    except click.Abort:
        click.echo()
        return False


def in_colour() -> bool:
    """Return whether standard output should get colours."""
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def print_lines(lines: Iterable["Line"]) -> None:
    from bouncer.console.render.lines import printed

    click.echo("\n".join(printed(line, in_colour=in_colour()) for line in lines))
