"""What is known of the shell's state at one point along a line."""

import posixpath
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from bouncer.core.calls import UNKNOWN, Span
from bouncer.core.shell.commands import Command, Value, absolute
from bouncer.core.shell.options import Options
from bouncer.core.shell.parser import DECLARATIONS

MAX_PATH = 4096
_BUILTIN = Options(in_order=True)


@dataclass
class Scope:
    """Branches are not told apart: the last assignment or `cd` that was read holds."""

    cwd: str
    variables: ChainMap[str, Value]

    @classmethod
    def start(cls, cwd: str, environment: Mapping[str, str]) -> Self:
        known = {**environment, "PWD": cwd}
        return cls(cwd, ChainMap({name: Value(text, Span(0, 0)) for name, text in known.items()}))

    def subshell(self) -> Self:
        return replace(self, variables=self.variables.new_child())

    def text(self, name: str) -> str:
        return value.text if (value := self.variables.get(name)) else UNKNOWN

    def forget(self, name: str) -> None:
        self.variables[name] = Value(UNKNOWN, Span(0, 0))

    def apply(self, command: Command) -> None:
        """Follow what a builtin, or a bare assignment, changes for the commands after it."""
        match command.program:
            case "":
                self.variables.update(command.assignments)
            case "cd" | "pushd":
                target = next(iter(_BUILTIN.parse(command.args).words), self.text("HOME"))
                self._move(self.text("OLDPWD") if target == "-" else target, command.span)
            case "popd":
                self._move(UNKNOWN, command.span)
            case "read" | "unset" | "mapfile" | "readarray":
                for name in _BUILTIN.parse(command.args).words:
                    self.forget(name)
            case program if program in DECLARATIONS:
                for arg in command.args:
                    if "=" in arg.text:
                        self.variables.update([self.assigned(arg)])

    def assigned(self, assignment: Value) -> tuple[str, Value]:
        """The name and new value that `name=value`, `name+=value` or `name[i]=value` gives."""
        name, _, text = assignment.text.partition("=")
        if name.endswith("+"):
            name = name[:-1]
            text = self.text(name) + text if len(self.text(name)) < MAX_PATH else UNKNOWN
        if name.endswith(UNKNOWN):
            name, text = name[:-1], UNKNOWN
        return name, replace(assignment, text=text)

    def _move(self, target: str, span: Span) -> None:
        self.variables["OLDPWD"] = Value(self.cwd, span)
        path = absolute(target, self.cwd)
        self.cwd = UNKNOWN if UNKNOWN in path or len(path) > MAX_PATH else posixpath.normpath(path)
        self.variables["PWD"] = Value(self.cwd, span)
