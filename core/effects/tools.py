"""The kinds of row that the tables of programs are made of."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from bouncer.core.effects import Act, Effect
from bouncer.core.shell.commands import Command, Value, absolute
from bouncer.core.shell.options import Arguments, Options

Tool = Callable[[Command], Iterator[Effect]]
"""Gives the effects of one program's commands."""


def on_paths(act: Act, paths: Iterable[Value], command: Command) -> Iterator[Effect]:
    return (Effect(act, absolute(p.text, command.cwd), p.is_glob) for p in paths if p.text)


@dataclass(frozen=True)
class FileTool:
    """A program that does one thing to some of its operands."""

    act: Act = Act.WRITE
    options: Options = Options()  # noqa: RUF009  never changed
    operands: slice | None = None
    only_with: tuple[str, ...] = ()
    never_with: tuple[str, ...] = ()
    output_options: tuple[str, ...] = ()

    def __call__(self, command: Command) -> Iterator[Effect]:
        return on_paths(self.act, self.targets(command), command)

    def targets(self, command: Command) -> list[Value]:
        arguments = self.options.parse(command.args)
        is_needed = not self.only_with or arguments.has(*self.only_with)
        if not is_needed or arguments.has(*self.never_with):
            return []
        outputs = [path for option in self.output_options for path in arguments.values(option)]
        return [*arguments.operands[self.operands or slice(None)], *outputs]


class Subcommands:
    """Has the effect `act` when the operands, joined by spaces, start with `pattern`.

    `options` need only declare those that take a value, and the short name of `--dry-run`.
    """

    def __init__(
        self, act: Act, pattern: str, options: str = "", *, harmless_with: tuple[str, ...] = ()
    ) -> None:
        self._act = act
        self._pattern = re.compile(rf"(?:{pattern})(?: |$)")
        self._options = Options(f"--dry-run {options}")
        self._harmless_with = ("--dry-run", "--help", *harmless_with)

    def __call__(self, command: Command) -> Iterator[Effect]:
        arguments = self._options.parse(command.args)
        if self._pattern.match(" ".join(arguments.words)) and not self._is_harmless(arguments):
            yield Effect(self._act)

    def _is_harmless(self, arguments: Arguments) -> bool:
        return any(
            arguments.has(option) and all(v.text != "false" for v in arguments.values(option))
            for option in self._harmless_with
        )


def always(act: Act, options: str = "", *, harmless_with: tuple[str, ...] = ()) -> Subcommands:
    return Subcommands(act, r"\S*", options, harmless_with=harmless_with)
