"""What is known of the shell's state at one point along a line."""

import posixpath
import re
from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

from bouncer.core.calls import MAX_PATH, UNKNOWN, Span
from bouncer.core.shell.commands import Command, Value, absolute

NOT_KNOWN = Value(UNKNOWN, Span(0, 0))
BLANKS = " \t\n"

_MAX_VALUES = 8
_MAX_FOLDERS = 4
_MAX_SET_ELEMENTS = 64
_DEFAULTS = {"SHELL": "/bin/sh", "IFS": BLANKS}
_ALWAYS_PASSED = ("TMPDIR",)  # so that a call without one of these comes from where it is not set
_WILDCARDS = re.compile(r"[*?]+|\[[^/]{0,255}\]")


@dataclass
class Scope:
    """The shell's folder, variables and parameters at one point.

    A folder entered or a variable set on a condition keeps its other values. An empty value turns
    `"$dir"/*` into `/*` and `$sudo` into nothing, so it is believed only when it is certain.
    """

    cwd: str
    variables: ChainMap[str, tuple[Value, ...]]
    """Every value that each variable may hold, the likeliest first."""
    host: str = ""
    repository: str = ""
    """The root of the repository that the line starts in."""
    parameters: tuple[Value, ...] | None = None
    """`$1` and on, where they are known."""
    other_folders: tuple[str, ...] = ()
    """Where the shell is instead, if a `cd` did not run or failed."""
    pushed: tuple[str, ...] = ()
    """The stack of `pushd`."""
    local_names: frozenset[str] = frozenset()
    filled_by: tuple[Command, ...] = ()
    """The commands whose output is the unknown part of the code being read."""
    in_background: bool = False
    may_have_changed: bool = False
    """Code that was not read may have set variables since."""
    is_zsh: bool = False
    options: frozenset[str] = frozenset()
    """The shell's options that the line has set, such as `errexit`, by zsh's names."""
    missing_folders: frozenset[str] = frozenset()
    """The folders that a `cd` is known to fail to enter."""

    @classmethod
    def start(
        cls, cwd: str, environment: Mapping[str, str], *, host: str = "", repository: str = ""
    ) -> Self:
        known = {**_DEFAULTS, **environment, "PWD": cwd}
        variables = ChainMap({name: _only(text) for name, text in known.items()})
        return cls(cwd, variables, host, repository)

    def subshell(self) -> Self:
        return replace(self, variables=self.variables.new_child())

    def frozen(self) -> Self:
        """Return a copy that later assignments do not reach."""
        flat = {name: values for each in self.variables.maps[::-1] for name, values in each.items()}
        return replace(self, variables=ChainMap(flat))

    @property
    def folders(self) -> tuple[str, ...]:
        return (self.cwd, *self.other_folders)

    def set_folders(self, folders: tuple[str, ...]) -> None:
        """Set the folders that the shell may be in, the likeliest first.

        An empty tuple means that this point is never reached, and changes nothing.
        """
        first, *others = dict.fromkeys(folders or self.folders)
        if len(others) >= _MAX_FOLDERS:
            others[_MAX_FOLDERS - 2 :] = [UNKNOWN]
        if first != self.cwd:
            self.cwd, self.variables["PWD"] = first, _only(first)
        self.other_folders = tuple(others)

    def process_of(self, command: Command) -> Self:
        """Return the scope that a program starts with."""
        if command.host != self.host:
            scope = self.start(command.cwd, {}, host=command.host)
            scope.in_background = self.in_background
        else:
            scope = self.subshell()
            if command.cwd != self.cwd:
                scope.move(command.cwd)
        for name, value in command.assignments.items():
            scope.assign(name, value)
        return scope

    @contextmanager
    def branch(self) -> Iterator[None]:
        """Run a block that may be skipped: what it assigns keeps its earlier values too."""
        outer, self.variables = self.variables, self.variables.new_child()
        try:
            yield
        finally:
            assigned, self.variables = self.variables.maps[0], outer
        for name, values in assigned.items():
            if name in ("PWD", "OLDPWD", "IFS"):
                outer[name] = values
            elif values[0].text or values[0].elements:
                outer[name] = _distinct(*values, *outer.get(name, ()))

    def value(self, name: str) -> Value:
        """Return the likeliest value of a variable or a numbered parameter."""
        if name.isdecimal() and (number := int(name[:9])):
            if self.parameters is None or any(p.is_unknown for p in self.parameters[: number - 1]):
                return NOT_KNOWN
            return self.parameters[number - 1] if number <= len(self.parameters) else NOT_KNOWN
        value = self.variables.get(name, (NOT_KNOWN,))[0]
        return NOT_KNOWN if self.may_have_changed and not value.text else value

    def alternatives(self, name: str) -> tuple[Value, ...]:
        return self.variables.get(name, ())[1:]

    def is_unset(self, name: str) -> bool:
        """Return whether a variable is known to be unset, and not merely unknown."""
        if name.isdecimal() and self.parameters is not None:
            is_counted = not any(parameter.is_unknown for parameter in self.parameters)
            return is_counted and int(name[:9]) > len(self.parameters)
        return name in _ALWAYS_PASSED and name not in self.variables

    @property
    def separators(self) -> re.Pattern[str]:
        return separators(self.value("IFS").text)

    @property
    def temp(self) -> str:
        return "/tmp" if self.is_unset("TMPDIR") else self.value("TMPDIR").text or "/tmp"

    def assign(self, name: str, value: Value, or_else: tuple[Value, ...] = ()) -> None:
        """Set a variable. If `value` is unknown, it may hold one of `or_else` too."""
        self.variables[name] = _distinct(value, *or_else) if value.is_unknown else (value,)

    def add_values_from(self, other: "Scope") -> None:
        """Add what a subshell of this scope assigned to what each variable may hold."""
        for name, values in other.variables.maps[0].items():
            if name in self.variables and name not in ("PWD", "OLDPWD"):
                self.variables[name] = _distinct(*self.variables[name], *values)

    def adopt(self, function: "Scope") -> None:
        """Take over the folder and the variables that a function changed, but for its locals."""
        self.cwd, self.other_folders = function.cwd, function.other_folders
        self.pushed, self.options = function.pushed, function.options
        self.may_have_changed |= function.may_have_changed
        for name, values in function.variables.maps[0].items():
            if name not in function.local_names:
                self.variables[name] = values

    def assigned(self, assignment: Value) -> tuple[str, Value]:
        """Return the name and new value of `name=value`, `name+=value` or `name[i]=value`."""
        name, _, text = assignment.text.partition("=")
        elements = assignment.elements
        if name.endswith("+"):
            name = name[:-1]
            earlier = self.value(name)
            text = earlier.text + text if len(earlier.text) < MAX_PATH else UNKNOWN
            if elements is not None:
                before = (earlier,) if earlier.elements is None else earlier.elements
                elements = (*before, *elements) if len(before) < MAX_PATH else (NOT_KNOWN,)
        if name.endswith(UNKNOWN) and self.is_zsh:  # `$name` is every element, old and new
            earlier = self.value(name[:-1])
            before = earlier.elements or (earlier,)
            if len(before) > _MAX_SET_ELEMENTS:
                before = (NOT_KNOWN,)
            return name[:-1], array_of((*before, *(elements or [replace(assignment, text=text)])))
        if name.endswith(UNKNOWN):
            return name[:-1], replace(assignment, text=UNKNOWN)
        if elements is not None:
            return name, array_of(elements)
        return name, replace(assignment, text=text)

    def move(self, target: str, *, is_glob: bool = False) -> None:
        """Change folder, as `cd` does."""
        if is_glob:
            target = _WILDCARDS.sub(UNKNOWN, target) if len(target) <= MAX_PATH else UNKNOWN
        path = absolute(target, self.cwd)
        is_lost = path.startswith(UNKNOWN) or "/.." in path.partition(UNKNOWN)[2]
        self.variables["OLDPWD"] = _only(self.cwd)
        self.cwd = UNKNOWN if is_lost or len(path) > MAX_PATH else posixpath.normpath(path)
        self.variables["PWD"] = _only(self.cwd)


def array_of(elements: tuple[Value, ...]) -> Value:
    return replace(elements[0] if elements else Value("", Span(0, 0)), elements=elements)


def separators(ifs: str) -> re.Pattern[str]:
    """Return the regex at which this value of `$IFS` splits words."""
    return re.compile(f"[{re.escape(BLANKS if UNKNOWN in ifs else ifs)}]+" if ifs else "(?!)")


@lru_cache(maxsize=64)  # every line starts with the same variables
def _only(text: str) -> tuple[Value, ...]:
    return (Value(text, Span(0, 0)),)


def _distinct(likeliest: Value, *others: Value) -> tuple[Value, ...]:
    found = [likeliest]
    for value in others:
        if value.text and (value.elements or all(value.text != other.text for other in found)):
            found.append(value)
    return tuple(found) if len(found) <= _MAX_VALUES else (*found[: _MAX_VALUES - 1], NOT_KNOWN)
