"""The grammar of `find`'s command line, shared by the runners, the effects and undo."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from bouncer.core.shell.commands import Command, Value

FIND_PROGRAMS = ("find", "gfind")
FIND_OPTIONS = ("-H", "-L", "-P", "-E", "-d", "-s", "-x", "-O0", "-O1", "-O2", "-O3", "--")
"""What GNU's and BSD's `find` accept before the folders to search."""

_RUNS_A_COMMAND = ("-exec", "-execdir", "-ok", "-okdir")


@dataclass(frozen=True, slots=True)
class FindCommand:
    """A command line of the form `find OPTIONS ROOTS EXPRESSION`."""

    options: tuple[str, ...]
    roots: tuple[Value, ...]
    """Where the search starts: `.` if the line names no folder."""
    expression: tuple[Value, ...]

    def commands(self) -> Iterator[list[Value]]:
        """Yield the words of each command that `-exec` or one of its variants runs."""
        rest = iter(self.expression)
        for primary in rest:
            if primary.text not in _RUNS_A_COMMAND:
                continue
            words: list[Value] = []
            for word in rest:
                if word.text == ";" or (word.text == "+" and words and "{}" in words[-1].text):
                    break
                words.append(word)
            if words:
                yield words


def parse_find(command: Command) -> FindCommand:
    """Split the arguments of `find` into its options, its roots and its expression."""
    head = list(takewhile(_comes_before_expression, command.args))
    roots = tuple(arg for arg in head if arg.text not in FIND_OPTIONS)
    return FindCommand(
        options=tuple(arg.text for arg in head if arg.text in FIND_OPTIONS),
        roots=roots or (Value(".", command.span),),
        expression=command.args[len(head) :],
    )


def _comes_before_expression(arg: Value) -> bool:
    return arg.text in FIND_OPTIONS or not arg.text.startswith(("-", "(", "!"))
