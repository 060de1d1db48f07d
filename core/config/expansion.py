"""Paths in the config, made absolute for one call. Only the call's own variables count."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import get_args

from bouncer.core.config.layers import Stack
from bouncer.core.policy.model import ConfigProblem, Key, PathRule, dotted
from bouncer.core.settings.patterns import PathGlob, alternatives, escape, has_wildcard
from bouncer.core.settings.root import Access, Settings

MAX_PATHS = 500
_PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}|\$\{(\w+)\}|\$([A-Za-z_]\w*)|^~(?=/|$)")


@dataclass(frozen=True, slots=True)
class PathVariables:
    """What the placeholders in the config's paths stand for, in one call."""

    cwd: str
    roots: tuple[str, ...]
    """The project's root, then its other work trees."""
    variables: tuple[tuple[str, str], ...]

    def values(self, placeholder: re.Match[str]) -> tuple[str, ...]:
        """Return each folder or text that a placeholder stands for, or raise `ValueError`."""
        variables = dict(self.variables)
        if variable := placeholder[2] or placeholder[3]:
            return (_required(variable, variables),)
        match name := (placeholder[1] or "HOME").upper():
            case "HOME":
                return (_required(name, variables),)
            case "TMPDIR":
                return (variables.get(name) or "/tmp",)
            case "CWD":
                return (self.cwd,)
            case "REPO":
                return self.roots
        raise ValueError(f"there is no {placeholder[0]}, only HOME, CWD, REPO and TMPDIR")


def _required(name: str, variables: Mapping[str, str]) -> str:
    if not variables.get(name, "").strip():
        raise ValueError(f"${name} is not set")
    return variables[name]


def written_paths(settings: Settings) -> Iterator[str]:
    yield from settings.protect
    for access in get_args(Access):
        for override in settings.permissions.of(access).overrides:
            yield from override.path


def variables_in(settings: Settings) -> frozenset[str]:
    """Return the names of the agent's variables that the paths and rules refer to."""
    found = (match for path in written_paths(settings) for match in _PLACEHOLDER.finditer(path))
    in_rules = (name for rule in settings.rules for name in rule.env)
    return frozenset(filter(None, (*(match[2] or match[3] for match in found), *in_rules)))


class Expansion:
    """Expands the paths of one config, and gathers a problem for each that it has to drop."""

    def __init__(self, stack: Stack, path_variables: PathVariables) -> None:
        self._stack = stack
        self._path_variables = path_variables
        self._room = MAX_PATHS
        self.problems: list[ConfigProblem] = []

    def protected(self) -> tuple[str, ...]:
        return tuple(
            pattern
            for index, written in enumerate(self._stack.settings.protect)
            for pattern in self._patterns(written, ("protect", index), "protect")
        )

    def overrides(self, access: Access) -> tuple[PathRule, ...]:
        rules = []
        for index, override in enumerate(self._stack.settings.permissions.of(access).overrides):
            key, action = ("permissions", access, "overrides", index), override.action
            origin = self._stack.sources[key].origin
            for written in override.path:
                for pattern in self._patterns(written, key, action):
                    # A folder that is named outright stands for all that is in it.
                    whole = pattern if _ends_in_wildcard(written) else f"{pattern}/**"
                    glob = PathGlob.of(whole, ignores_case=action != "allow")
                    rules.append(
                        PathRule(action, override.reason, origin, whole, glob, override.lifts)
                    )
        return tuple(rules)

    def _patterns(self, written: str, key: Key, purpose: str) -> list[str]:
        try:
            if not written.isprintable():
                raise ValueError("it holds a control character")
            if self._room <= 0:
                raise ValueError(f"the config gives over {MAX_PATHS} paths already")
            spellings = (
                self._absolute(pattern, purpose)
                for choice in alternatives(written)
                for pattern in self._substituted(choice)
            )
            found = list(dict.fromkeys(each for some in spellings for each in some))
        except ValueError as error:
            file = self._stack.sources[key].file
            self.problems.append(
                ConfigProblem(file, dotted(key[:-1]), f"drops `{written}`: {error}")
            )
            return []
        self._room -= len(found)
        return found

    def _substituted(self, written: str) -> list[str]:
        """Return the path with its placeholders filled in.

        One at the start gives a pattern for each spelling of its folder.
        """
        start = _PLACEHOLDER.match(written)
        rest = written[start.end() :] if start else written
        if not start and written.startswith("~"):
            raise ValueError("write another user's home folder in full")
        rest = _PLACEHOLDER.sub(lambda m: escape(self._path_variables.values(m)[0]), rest)
        if not start:
            return [rest]
        return [escape(folder) + rest for folder in _spellings(self._path_variables.values(start))]

    def _absolute(self, pattern: str, purpose: str) -> list[str]:
        """Return the absolute globs that a pattern stands for.

        A bare name matches at any depth: in the project for an allow, and otherwise anywhere.
        """
        is_bare = "/" not in pattern.rstrip("/") and pattern.strip("./") and purpose != "protect"
        if pattern.startswith("**") or (is_bare and purpose != "allow"):
            return [os.path.normpath(f"/**/{pattern.removeprefix('**/')}")]
        if pattern.startswith("/"):
            found = [os.path.normpath(pattern)]
        else:
            inner = f"**/{pattern}" if is_bare else pattern
            roots = self._path_variables.roots
            found = [os.path.normpath(f"{escape(root)}/{inner}") for root in _spellings(roots)]
        # Never for an allow, which a symlink that the agent makes could then lead anywhere.
        return [*found, *map(_resolved, found)] if purpose in ("deny", "protect") else found


def _resolved(pattern: str) -> str:
    """Return a pattern with its symlinks followed, as far as its first wildcard."""
    parts = pattern.split("/")
    plain = list(takewhile(lambda part: not has_wildcard(part), parts))
    return os.path.join(escape(os.path.realpath("/".join(plain) or "/")), *parts[len(plain) :])


def _spellings(folders: tuple[str, ...]) -> list[str]:
    real = (os.path.realpath(folder) for folder in folders if folder.startswith("/"))
    return list(dict.fromkeys((*folders, *real)))


def _ends_in_wildcard(written: str) -> bool:
    return has_wildcard(written.rstrip("/").rpartition("/")[2])
