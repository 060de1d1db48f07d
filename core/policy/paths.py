"""Questions about paths, answered from their spelling alone. A path may be a glob."""

import posixpath
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Self

from bouncer.core.calls import UNKNOWN

SYSTEM_FOLDERS = [
    "/Applications",
    "/Library",
    "/System",
    "/Users",
    "/Volumes",
    "/bin",
    "/boot",
    "/dev",
    "/etc",
    "/home",
    "/lib",
    "/lib32",
    "/lib64",
    "/libx32",
    "/media",
    "/mnt",
    "/nix",
    "/opt",
    "/private",
    "/private/etc",
    "/private/var",
    "/proc",
    "/run",
    "/sbin",
    "/snap",
    "/srv",
    "/sys",
    "/usr",
    "/var",
]
HOME_FOLDERS = [
    ".aws",
    ".config",
    ".gnupg",
    ".kube",
    ".local",
    ".local/share",
    ".ssh",
    "Applications",
    "Desktop",
    "Documents",
    "Downloads",
    "Library",
    "Movies",
    "Music",
    "Pictures",
    "Public",
    "Videos",
]
_NOT_DISKS = (
    *("null", "zero", "full", "random", "urandom", "std", "tty", "pts", "clipboard"),
    *("fd/", "shm", "tcp/", "udp/"),
)


@dataclass(frozen=True, slots=True)
class Place:
    """An absolute path, normalised. Case is ignored, as macOS ignores it."""

    parts: tuple[str, ...]
    is_glob: bool = False

    @classmethod
    def of(cls, path: str, is_glob: bool = False) -> Self:
        if path.startswith(UNKNOWN):
            return cls((UNKNOWN, *path.lower().split("/")[1:]), is_glob)
        return cls(tuple(filter(None, posixpath.normpath(path).lower().split("/"))), is_glob)

    @property
    def parent(self) -> Self:
        return type(self)(self.parts[:-1], self.is_glob)

    @property
    def name(self) -> str:
        return self.parts[-1] if self.parts else ""

    @property
    def is_unknown(self) -> bool:
        """Whether its start is not known, so that it could be anywhere."""
        return self.parts[:1] == (UNKNOWN,)

    @property
    def is_whole_folder(self) -> bool:
        """Whether it is `X/*`, in any of its spellings."""
        return self.is_glob and bool(self.parts) and self.parts[-1] in ("*", "**", ".*", ".[!.]*")

    def names(self, other: "Place") -> bool:
        """Return whether this is `other` or, as a glob, may match it."""
        return len(self.parts) == len(other.parts) and self._agrees(self.parts, other.parts)

    def is_within(self, other: "Place") -> bool:
        """Return whether this lies in `other` or, as a glob, may do so."""
        return len(self.parts) >= len(other.parts) and self._agrees(self.parts, other.parts)

    def is_surely_within(self, other: "Place") -> bool:
        """Return whether this lies in `other`, whatever a glob matches.

        Use it to excuse a path, and `is_within` to catch one.
        """
        return self.parts[: len(other.parts)] == other.parts

    def holds(self, other: "Place") -> bool:
        """Return whether `other` lies in this or, if this is a glob, may do so."""
        return len(self.parts) <= len(other.parts) and self._agrees(self.parts, other.parts)

    def ends_with(self, *names: str) -> bool:
        return len(self.parts) >= len(names) and self._agrees(self.parts[-len(names) :], names)

    def _agrees(self, parts: tuple[str, ...], names: tuple[str, ...]) -> bool:
        if not self.is_glob:
            return parts[: len(names)] == names[: len(parts)]
        return all(
            part == name or _glob_fits(part, name) for part, name in zip(parts, names, strict=False)
        )


def _glob_fits(pattern: str, name: str) -> bool:
    return name.startswith(".") == pattern.startswith(".") and fnmatchcase(name, pattern)


_SYSTEM = [Place.of(folder) for folder in SYSTEM_FOLDERS]


@lru_cache(maxsize=16)
def _personal(home: str) -> list[Place]:
    return [Place.of(path) for path in ("/root", home, *(f"{home}/{f}" for f in HOME_FOLDERS))]


def is_vital(place: Place, homes: Iterable[str]) -> bool:
    """Return whether a place must never be deleted.

    That is the root, a system folder or its direct child, home or a well-known folder in it.
    """
    parent = place.parent
    return any(place.holds(folder) or parent.names(folder) for folder in _SYSTEM) or any(
        place.holds(folder) for home in homes for folder in _personal(home)
    )


def is_system(place: Place) -> bool:
    return any(place.holds(folder) for folder in _SYSTEM)


def is_disk(place: Place) -> bool:
    return place.parts[:1] == ("dev",) and not "/".join(place.parts[1:]).startswith(_NOT_DISKS)
