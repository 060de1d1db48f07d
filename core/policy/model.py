"""The policy in force for one call, as a pure value."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from bouncer.core.calls import Level, Match
from bouncer.core.settings.base import Action
from bouncer.core.settings.patterns import PathGlob
from bouncer.core.settings.root import Access, Settings

BUILT_IN = "built-in"

Key = tuple[str | int, ...]
"""The way to one entry, such as `("levels", "git-clean")` or `("rules", 0)`."""


def dotted(key: Key) -> str:
    """Return a key as people read it, with lists counted from 1."""
    return "".join(f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in key).removeprefix(".")


@dataclass(frozen=True, slots=True)
class ConfigProblem:
    file: str
    key: str
    """Empty when the whole file is at fault."""
    message: str

    def __str__(self) -> str:
        return f"{self.file}: " + (f"`{self.key}` " if self.key else "") + self.message


class Trust(StrEnum):
    """Whether the person has trusted the project's config file."""

    NO_FILE = "no-file"
    UNTRUSTED = "untrusted"
    CHANGED = "changed"
    """It was trusted, with other content."""
    TRUSTED = "trusted"


@dataclass(frozen=True, slots=True)
class PathRule:
    """One path of an override, with its variables expanded."""

    action: Action
    reason: str
    origin: str
    pattern: str
    glob: PathGlob
    lifts: tuple[str, ...] = ()

    def matches(self, path: str) -> bool:
        return self.glob.matches(path)

    def answers(self, match: Match) -> bool:
        """Return whether, as an allow for this very path, it lifts another rule's match."""
        is_in_reach = match.level is Level.ASK and not (match.mode_proof or match.irreversible)
        return is_in_reach and (not self.lifts or match.rule in self.lifts)


@dataclass(frozen=True, slots=True)
class Policy:
    """The settings for one call, with their paths expanded and their origins."""

    settings: Settings = field(default_factory=Settings)
    overrides: Mapping[Access, tuple[PathRule, ...]] = field(
        default_factory=lambda: {"read": (), "write": (), "delete": ()}
    )
    protected: tuple[str, ...] = ()
    """`protect`, as absolute globs."""
    without_project_file: "Policy | None" = None
    """The policy without an untrusted project file. No verdict may be looser than under it."""
    problems: tuple[ConfigProblem, ...] = ()
    origins: Mapping[Key, str] = field(default_factory=dict)
    project: str = ""
    """The project's root."""
    profile: str | None = None
    trust: Trust = Trust.NO_FILE
    files: tuple[str, ...] = ()
    """The config files that exist, the user's first."""
    variables: frozenset[str] = frozenset()
    """The agent's variables that the config names."""

    def origin(self, *key: str | int) -> str:
        """Return the layer that set an entry."""
        return self.origins.get(key, BUILT_IN)
