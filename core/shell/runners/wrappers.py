"""Describe a program that runs the command given in its arguments. `table.py` has the rows."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, takewhile

from bouncer.core.agent_profiles import AGENT_PROFILES
from bouncer.core.calls import UNKNOWN
from bouncer.core.errors import Unreadable
from bouncer.core.shell.commands import Command, Value, absolute, joined_by
from bouncer.core.shell.options import USUAL_FLAGS, Arguments, Guesses, Options, readings

_MAX_SUBCOMMAND = 5
_VERSIONED = re.compile(r"(?:npm:)?(@?[^@=<>~\[]+)[@=<>~\[]?.*", re.DOTALL)
_PROGRAM_OF_PACKAGE = {
    **{agent.npm_package: agent.name for agent in AGENT_PROFILES.values() if agent.npm_package},
    "@railway/cli": "railway",
    "@vscode/vsce": "vsce",
    "aws-cdk": "cdk",
    "awscli": "aws",
    "bouncer-console": "bouncer",
    "firebase-tools": "firebase",
    "netlify-cli": "netlify",
}


@dataclass(frozen=True)
class Wrapper:
    """A program such as `timeout` or `ssh`. Calling it yields the commands that it runs.

    `options` need only declare those that take a value, and those with one of these last names:
    `--chdir` is where the command runs, `--code` is shell text to run, `--program` is a program to
    put before the operands, `--env` sets a variable, and with `--idle` nothing runs.
    The word after any other option is read both ways, so the usual flags are worth declaring too.
    """

    options: str = ""
    after: str = ""
    """A pattern for the subcommand that runs things, such as `run|tool run`."""
    own_operands: int = 0
    """How many operands come before the command, such as the duration of `timeout`."""
    separators: tuple[str, ...] = ()
    """The command comes only after one of these."""
    prefers_separator: bool = False
    """If there is a `--`, the command is what follows it."""
    takes_assignments: bool = False
    """`NAME=value` words may come before the command."""
    joins: bool = False
    """It gives its operands to a shell, as one text."""
    names_package: bool = False
    """The command's first word is a package, such as `prisma@5`."""
    is_remote: bool = False
    """Its first operand is the machine or container where the command runs."""
    host: str = ""
    """What to call that machine, when no operand names it."""
    opens_shell: bool = False
    """Given no command, it starts a shell."""
    detaches: bool = False
    """It leaves the command running in the background, unless it is given `--wait`."""

    @cached_property
    def _options(self) -> Options:
        return Options(f"{USUAL_FLAGS} --help|--version|--idle {self.options}", in_order=True)

    def __call__(self, command: Command) -> Iterator[Command]:
        return _distinct(self.readings(command))

    def readings(self, command: Command) -> Iterator[list[Command]]:
        """Yield the commands that it runs in each reading of its options, the likeliest first."""
        parses = readings(partial(self._parse, command.args), len(command.args))
        for count, parsed in enumerate(parses):
            if parsed and not parsed[0].has("--idle") and (not count or names_a_program(parsed[0])):
                yield list(self._commands(command, *parsed))
            else:
                yield []

    def _commands(
        self, command: Command, arguments: Arguments, own: list[Value]
    ) -> Iterator[Command]:
        inner = self._relocated(command, arguments, own)
        if self.detaches and not arguments.has("--wait"):
            inner = inner.detached()
        for code in arguments.values("--code"):
            yield replace(shell_for(inner, code), runner=command)
        words = (*arguments.values("--program")[-1:], *arguments.operands)
        if strings := arguments.values("--split-string"):  # these are arguments of env again
            words = (command.words[0], *(w for s in strings for w in split(s)), *words)
        elif self.takes_assignments:
            leading = list(takewhile(lambda word: "=" in word.text or word.text == "-", words))
            inner, words = _assigning(inner, leading), words[len(leading) :]
        if not words:
            if self.opens_shell and not arguments.has("--code"):
                yield replace(inner.implying("sh"), runner=command)
        elif arguments.has("--shell") or (self.joins and not arguments.has("--exec")):
            yield replace(shell_for(inner, joined_by(" ", words)), runner=command)
        else:
            name = _program_of(words[0]) if self.names_package else words[0]
            yield replace(inner, words=(name, *words[1:]), runner=command)

    def _parse(
        self, args: Sequence[Value], guesses: Guesses
    ) -> tuple[Arguments, list[Value]] | None:
        """Return the options before the command, and the wrapper's own operands.

        Return None if these arguments run nothing.
        """
        if at := next((at for at, arg in enumerate(args) if arg.text in self.separators), None):
            args = (*args[:at], replace(args[at], text="--"), *args[at + 1 :])
        arguments = self._options.parse(args, guesses)
        subcommand: list[str] = []
        while self.after and not re.fullmatch(self.after, " ".join(subcommand)):
            if not arguments.operands or len(subcommand) == _MAX_SUBCOMMAND:
                return None
            subcommand.append(arguments.operands[0].text)
            arguments = self._past_operand(arguments, guesses)
        if self.prefers_separator and self.is_remote and arguments.separator is not None:
            return arguments, [replace(args[0], text=UNKNOWN)]  # an option has named the host
        hosts = 1 if self.is_remote else 0
        own: list[Value] = []
        while arguments.operands and (
            len(own) < hosts + self.own_operands
            or (self.separators and arguments.separator is None and len(own) < 16)
        ):
            own.append(arguments.operands[0])
            arguments = self._past_operand(arguments, guesses)
        needed = hosts if arguments.has("--code") else hosts + self.own_operands
        return (self._from_separator(arguments, guesses), own) if len(own) >= needed else None

    def _past_operand(self, arguments: Arguments, guesses: Guesses) -> Arguments:
        """Drop the first operand, and add the options that follow it."""
        if arguments.has("--program"):  # the options that follow are that program's
            return replace(arguments, operands=arguments.operands[1:])
        rest = self._options.parse(arguments.operands[1:], guesses)
        names = {*arguments.options, *rest.options}
        return replace(rest, options={n: arguments.values(n) + rest.values(n) for n in names})

    def _from_separator(self, arguments: Arguments, guesses: Guesses) -> Arguments:
        """Drop the operands up to a `--`, if that is where the command starts in this reading.

        It may start there after any unclear option, which could take several values.
        """
        if arguments.separator is not None or not (self.prefers_separator or guesses.unclear):
            return arguments
        words = arguments.words
        if "--" in words and (self.prefers_separator or guesses.reverses("--")):
            return replace(arguments, operands=arguments.operands[words.index("--") + 1 :])
        return arguments

    def _relocated(self, command: Command, arguments: Arguments, own: list[Value]) -> Command:
        """Return the command with the host, folder and variables that the wrapper gives."""
        host = (own[0].text or UNKNOWN) if self.is_remote else self.host
        if host:
            command = replace(command, host=host, cwd=UNKNOWN, assignments={}, redirects=())
        if folders := arguments.values("--chdir"):
            command = replace(command, cwd=absolute(folders[-1].text, command.cwd))
        return _assigning(command, [v for v in arguments.values("--env") if "=" in v.text])


class AnyOf:
    """A program with several ways to run things. The first wrapper that fits is used."""

    def __init__(self, *wrappers: Wrapper) -> None:
        self._wrappers = wrappers

    def __call__(self, command: Command) -> Iterator[Command]:
        runs: list[list[Command]] = []
        for wrapper in self._wrappers:
            likeliest, *others = wrapper.readings(command)
            if likeliest:
                return _distinct([likeliest, *runs, *others])
            runs += others
        return _distinct(runs)


def names_a_program(arguments: Arguments) -> bool:
    """Return whether a less likely reading names something to run.

    An unknown word does not count, or any argument from a variable would pass for a program.
    """
    if arguments.has("--code", "--program"):
        return True
    return any(word[:1] not in ("", "-", UNKNOWN) for word in arguments.words[:1])


def _distinct(runs: Iterable[list[Command]]) -> Iterator[Command]:
    """Yield the commands of all readings, without those that repeat an earlier one."""
    seen: set[tuple[str, ...]] = set()
    for command in chain.from_iterable(runs):
        key = (command.host, command.cwd, *(word.text for word in command.words))
        if key not in seen:
            seen.add(key)
            yield command


def shell_for(command: Command, text: Value, *arguments: Value) -> Command:
    """Return the implied `sh -c` with which `command` runs `text`.

    A single plain word needs no shell, and becomes the command itself.
    """
    if arguments:
        return command.implying("sh", "-c", text, "sh", *arguments)
    return command.implying(text) if text.text.isalnum() else command.implying("sh", "-c", text)


def split(string: Value) -> list[Value]:
    """Split a value into words as `env -S` does, or raise `Unreadable`."""
    try:
        words = shlex.split(string.text.replace("\\_", " "))
    except ValueError as error:
        raise Unreadable(f"a quoted command is broken: {error}", string.span.start) from None
    return [replace(string, text=word) for word in words]


def _assigning(command: Command, words: list[Value]) -> Command:
    """Return the command with these `NAME=value` words among its assignments."""
    if not words:
        return command
    assigned = {}
    for word in words:
        name, _, text = word.text.partition("=")
        assigned[name] = replace(word, text=text)
    return replace(command, assignments={**command.assignments, **assigned})


def _program_of(package: Value) -> Value:
    """Return the program that a package runs: `prisma` for `prisma@5`, `ruff` for `ruff==1`."""
    name = _VERSIONED.fullmatch(package.text) if "://" not in package.text else None
    return replace(package, text=_PROGRAM_OF_PACKAGE.get(name[1], name[1])) if name else package
