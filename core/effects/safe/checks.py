"""The kinds of row that the tables of read-only commands are made of.

They err the other way from the tables of effects: whatever is in doubt is unsafe.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from bouncer.core.calls import UNKNOWN
from bouncer.core.shell.commands import Value
from bouncer.core.shell.options import Arguments, Options

Check = Callable[[str, Sequence[Value]], str | None]
"""A row of a table: given a name and arguments, it returns why they are unsafe, or None."""

_MAY_MATCH_OPTION = re.compile(r"(?:-[^=*?[]*)?[*?[]")


def table(rows: Mapping[str, Check]) -> dict[str, Check]:
    """Return the rows by name. A key may hold several names, which spaces separate."""
    return {name: check for names, check in rows.items() for name in names.split()}


def always(name: str, args: Sequence[Value]) -> None:
    """Accept any arguments, for a program that none can make write or run anything."""


def not_read_only(name: str) -> str:
    return f"`{name}` is not known to be read-only"


def why_unknown(name: str, args: Sequence[Value]) -> str | None:
    """Return a reason if an argument could be an option that the line does not show.

    What is not known may hold one, and so may the name of a file that `*` matches.
    """
    if any(
        UNKNOWN in arg.text or (arg.is_glob and _MAY_MATCH_OPTION.match(arg.text)) for arg in args
    ):
        return f"`{name}` has an argument that is not known, and could be an option"
    return None


@dataclass(frozen=True)
class Unless:
    """Safe without the `unsafe` options, which count wherever they stand, even abbreviated.

    `valued` has the letters of short options whose value may be attached.
    """

    unsafe: str
    valued: str = ""

    def __call__(self, name: str, args: Sequence[Value]) -> str | None:
        for option in self.unsafe.split():
            if any(self._spells(arg.text, option) for arg in args):
                return f"`{name} {option}` can write or run something"
        return why_unknown(name, args)

    def _spells(self, word: str, option: str) -> bool:
        given = word.partition("=")[0]
        if option.startswith("--"):
            return len(given) > 2 and option.startswith(given)
        if len(option) > 2:
            return given in (option, f"-{option}")
        bundle = re.match(rf"-[^-{self.valued}]*", word)
        return bundle is not None and option[1] in bundle[0]


@dataclass(frozen=True)
class Only:
    """Safe with only the options declared, and operands that match `operands` when joined.

    With an option in `listing`, operands are only patterns, and may be anything.
    """

    declared: str = ""
    operands: str = ".*"
    listing: str = ""
    in_order: bool = False

    def __call__(self, name: str, args: Sequence[Value]) -> str | None:
        arguments = self.parse(args)
        if reason := why_unknown(name, args) or self.why_undeclared(name, args, arguments):
            return reason
        words = " ".join(word or "''" for word in arguments.words)
        is_counted = self.operands == ".*" or not any(arg.is_glob for arg in arguments.operands)
        if arguments.has(*self.listing.split()) or (
            is_counted and re.fullmatch(self.operands, words, re.DOTALL)
        ):
            return None
        return f"`{name}` is not known to be read-only with these operands"

    def parse(self, args: Sequence[Value]) -> Arguments:
        return self._options.parse(args)

    def why_undeclared(self, name: str, args: Sequence[Value], arguments: Arguments) -> str | None:
        """Return a reason if an option is given that is not declared."""
        # Our abbreviations need not be the program's, so a long option must be spelled out.
        own = args[: len(args) - len(arguments.operands)] if self.in_order else args
        spelled = [arg.text.partition("=")[0] for arg in own if re.match("--.", arg.text)]
        undeclared = [
            option for option in (*spelled, *arguments.options) if option not in self._all
        ]
        return not_read_only(f"{name} {undeclared[0]}") if undeclared else None

    @cached_property
    def _options(self) -> Options:
        return Options(self.declared, in_order=self.in_order)

    @cached_property
    def _all(self) -> frozenset[str]:
        return frozenset(re.findall(r"[^\s|=?]+", self.declared))


def spelled(pattern: str) -> Check:
    """Build a check that the arguments, joined, match. It is for programs without getopt."""

    def check(name: str, args: Sequence[Value]) -> str | None:
        words = " ".join(arg.text for arg in args)
        if any(arg.is_glob for arg in args) or not re.fullmatch(pattern, words):
            return f"`{name}` is not known to be read-only with these arguments"
        return why_unknown(name, args)

    return check


class Choice:
    """A program with subcommands, which only the `leading` options may come before.

    `bare` is for when no subcommand is given.
    """

    def __init__(
        self, rows: Mapping[str, Check], leading: str = "", bare: Check | None = None
    ) -> None:
        self._rows = table(rows)
        self._leading = Only(f"--help --version {leading}", in_order=True)
        self._bare = bare

    def __call__(self, name: str, args: Sequence[Value]) -> str | None:
        arguments = self._leading.parse(args)
        if not arguments.operands:
            if self._bare:
                return why_unknown(name, args) or self._bare(name, args)
            is_question = arguments.has("--help", "--version")
            return self._leading(name, args) if is_question else not_read_only(name)
        subcommand, *rest = arguments.operands
        own = args[: len(args) - len(rest)]
        if reason := why_unknown(name, own) or self._leading.why_undeclared(name, args, arguments):
            return reason
        name = f"{name} {subcommand.text}"
        check = self._rows.get(subcommand.text)
        return check(name, rest) if check else not_read_only(name)


def verbs(names: str, check: Check = always, leading: str = "") -> Choice:
    """Build a check for subcommands that all share `check`."""
    return Choice({names: check}, leading)
