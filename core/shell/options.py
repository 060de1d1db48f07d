"""Split a program's arguments into options and operands, the way getopt does."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from bouncer.core.calls import UNKNOWN
from bouncer.core.shell.commands import Value


@dataclass(frozen=True, slots=True)
class Arguments:
    """A command's arguments, split by `Options.parse`."""

    options: dict[str, list[Value]]
    """Each option that was given, under its last declared name, with its values."""
    operands: tuple[Value, ...]
    separator: int | None
    """How many operands came before `--`, if there was one."""

    def has(self, *names: str) -> bool:
        """Return whether any of these options was given."""
        return any(name in self.options for name in names)

    def values(self, name: str) -> list[Value]:
        return self.options.get(name, [])

    @property
    def words(self) -> tuple[str, ...]:
        """The text of each operand."""
        return tuple(operand.text for operand in self.operands)


class Options:
    """A program's options, declared as in `"-f|--force -o|--output= -i|--in-place=?"`.

    `=` takes a value, and `=?` takes one only when it is attached. Short options may be bundled;
    long ones may be abbreviated, or undone by `--no-`. An undeclared option takes no value.
    With `in_order`, options end at the first operand, as they do for wrappers and subcommands.
    """

    def __init__(self, declared: str = "", *, in_order: bool = False) -> None:
        self._in_order = in_order
        self.declaration = declared

    @cached_property
    def _declared(self) -> dict[str, tuple[str, str]]:
        """Each spelling, with the option's last name and its suffix: `=`, `=?` or nothing.

        It is built on first use, since a line needs few of the hundreds of tables.
        """
        declared: dict[str, tuple[str, str]] = {}
        for option in self.declaration.split():
            spellings, equals, optional = option.partition("=")
            names = spellings.split("|")
            declared |= dict.fromkeys(names, (names[-1], equals + optional))
        return declared

    def parse(self, args: Sequence[Value], *, skip_unknown: bool = False) -> Arguments:
        """Split `args`. With `skip_unknown`, a wholly unknown word does not count as an operand."""
        options: dict[str, list[Value]] = {}
        operands: list[Value] = []
        rest = iter(args)
        for arg in rest:
            if arg.text == "--":
                return Arguments(options, (*operands, *rest), len(operands))
            if skip_unknown and arg.text == UNKNOWN:
                continue
            if arg.text == "-" or not (arg.text.startswith("-") or arg.text in self._declared):
                operands.append(arg)
                if self._in_order:
                    break
                continue
            for spelling, attached in self._split(arg.text):
                name, takes = self._lookup(spelling)
                if name.startswith("--no-") and name not in self._declared:
                    options.pop(self._lookup("--" + name[5:])[0], None)
                values = options.setdefault(name, [])
                if attached is not None:
                    values.append(replace(arg, text=attached))
                elif takes == "=" and (value := next(rest, None)):
                    values.append(value)
        return Arguments(options, (*operands, *rest), None)

    def _split(self, arg: str) -> list[tuple[str, str | None]]:
        """Return the options in one argument, each with the value attached to it."""
        name, equals, value = arg.partition("=")
        if (
            arg.startswith("--")
            or arg in self._declared
            or (len(name) > 2 and name in self._declared)
        ):
            return [(name, value if equals else None)]
        bundle: list[tuple[str, str | None]] = []
        for index, letter in enumerate(arg[1:], start=2):
            if self._lookup("-" + letter)[1]:
                return [*bundle, ("-" + letter, arg[index:] or None)]
            bundle.append(("-" + letter, None))
        return bundle

    def _lookup(self, spelling: str) -> tuple[str, str]:
        """Return the last name and the suffix of an option, which may be abbreviated."""
        if spelling in self._declared:
            return self._declared[spelling]
        if spelling.startswith("--"):
            fits = {found for name, found in self._declared.items() if name.startswith(spelling)}
            if len(fits) == 1:
                return fits.pop()
        return spelling, ""
