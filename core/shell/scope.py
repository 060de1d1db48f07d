"""What is known of the shell's state at one point along a line."""

import posixpath
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from bouncer.core.calls import MAX_PATH, UNKNOWN, Span
from bouncer.core.shell.commands import Command, Value, absolute
from bouncer.core.shell.options import Options
from bouncer.core.shell.parser import DECLARATIONS

_BUILTIN = Options(in_order=True)
_NOT_KNOWN = Value(UNKNOWN, Span(0, 0))


@dataclass
class Scope:
    """Branches are not told apart: the last assignment or `cd` that was read holds.

    An empty value is the exception. It turns `"$dir"/*` into `/*` and `$sudo` into nothing, so it
    is believed only when it is certain.
    """

    cwd: str
    variables: ChainMap[str, Value]
    parameters: tuple[Value, ...] | None = None
    """`$1` and on, where they are known."""
    in_branch: bool = False
    may_have_changed: bool = False
    """Code that was not read may have set variables since."""

    @classmethod
    def start(cls, cwd: str, environment: Mapping[str, str]) -> Self:
        known = {"SHELL": "/bin/sh", **environment, "PWD": cwd}
        return cls(cwd, ChainMap({name: Value(text, Span(0, 0)) for name, text in known.items()}))

    def subshell(self) -> Self:
        return replace(self, variables=self.variables.new_child())

    def value(self, name: str) -> Value:
        if name.isdigit():
            by_number = dict(enumerate((self.parameters or ())[:99], start=1))
            return by_number.get(int(name[:9]), _NOT_KNOWN)
        value = self.variables.get(name, _NOT_KNOWN)
        return _NOT_KNOWN if self.may_have_changed and not value.text else value

    def forget(self, name: str) -> None:
        self.variables[name] = _NOT_KNOWN

    def apply(self, command: Command) -> None:
        """Follow what a builtin, or a bare assignment, changes for the commands after it."""
        match command.program:
            case "":
                self._assign(command.assignments)
            case "cd" | "pushd":
                target = next(iter(_BUILTIN.parse(command.args).words), self.value("HOME").text)
                self._move(self.value("OLDPWD").text if target == "-" else target, command.span)
            case "popd":
                self._move(UNKNOWN, command.span)
            case "read" | "unset" | "mapfile" | "readarray":
                for name in _BUILTIN.parse(command.args).words:
                    self.forget(name)
            case "." | "source" | "eval" | "printf" | "getopts":
                self.may_have_changed = True
            case "shift" if self.parameters:
                count = command.args[0].text if command.args else "1"
                self.parameters = (
                    self.parameters[int(count) :] if count in set("0123456789") else None
                )
            case program if program in DECLARATIONS:
                self._assign(dict(self.assigned(arg) for arg in command.args if "=" in arg.text))

    def assigned(self, assignment: Value) -> tuple[str, Value]:
        """The name and new value that `name=value`, `name+=value` or `name[i]=value` gives."""
        name, _, text = assignment.text.partition("=")
        if name.endswith("+"):
            name = name[:-1]
            earlier = self.value(name).text
            text = earlier + text if len(earlier) < MAX_PATH else UNKNOWN
        if name.endswith(UNKNOWN):
            name, text = name[:-1], UNKNOWN
        return name, replace(assignment, text=text)

    def _assign(self, values: Mapping[str, Value]) -> None:
        for name, value in values.items():
            if value.text or not self.in_branch:
                self.variables[name] = value

    def _move(self, target: str, span: Span) -> None:
        self.variables["OLDPWD"] = Value(self.cwd, span)
        path = absolute(target, self.cwd)
        self.cwd = UNKNOWN if UNKNOWN in path or len(path) > MAX_PATH else posixpath.normpath(path)
        self.variables["PWD"] = Value(self.cwd, span)
