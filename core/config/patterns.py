"""Users' regexes and path globs, matched in bounded time, since a cloned project may bring them."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    import regex

_MAX_LENGTH = 1000
_MAX_REPEATS = 4096
_MAX_ALTERNATIVES = 64
_SECONDS = 0.1
_SECONDS_PER_VALUE = 0.002
_REPEAT = re.compile(r"(\)?)(?:\+|\{(\d+))")
_VERBOSE = re.compile(r"\(\?[a-zA-Z01]*x")
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_WILDCARD = re.compile(r"[*?[]")


@lru_cache(maxsize=4096)
def _compiled(pattern: str) -> "regex.Pattern[str]":
    import regex  # few configs have a pattern, and it is slow to import

    if len(pattern) > _MAX_LENGTH or _unrolled_size(pattern) > _MAX_REPEATS:
        raise ValueError("the regex is too long, or repeats too much")
    try:
        return regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError) as error:
        raise ValueError(f"it is not a valid regex: {error}") from None


def _unrolled_size(pattern: str) -> int:
    """At most how far compiling, which has no time limit, multiplies the pattern's repeats."""
    if _VERBOSE.search(pattern):  # where spaces and comments could hide a count
        raise ValueError("verbose regexes are not supported")
    of_groups, of_atoms = 1, 1
    for group, count in _REPEAT.findall(pattern):
        copies = int(count or 1) + 1
        of_groups, of_atoms = (
            (of_groups * copies, of_atoms) if group else (of_groups, of_atoms + copies)
        )
    return of_groups * of_atoms


def valid_regex(pattern: str) -> str:
    _compiled(pattern)
    return pattern


def _search(pattern: str, text: str, seconds: float) -> bool | None:
    """None if the time ran out."""
    try:
        return _compiled(pattern).search(text, timeout=seconds) is not None
    except (TimeoutError, MemoryError):
        return None


@lru_cache(maxsize=4096)
def search_value(pattern: str, value: str) -> bool | None:
    """For a variable, which every command on a line may bring up again."""
    return _search(pattern, value, _SECONDS_PER_VALUE)


def first_matches(
    patterns: Sequence[str], texts: Sequence[str], *, on_timeout: bool
) -> list[int | None]:
    """For each text, the index of the first pattern found in it. All share one time limit."""
    seconds = _SECONDS / max(1, len(patterns) * len(texts))

    def is_found(pattern: str, text: str) -> bool:
        found = _search(pattern, text, seconds)
        return on_timeout if found is None else found

    return [next((i for i, p in enumerate(patterns) if is_found(p, t)), None) for t in texts]


def has_wildcard(text: str) -> bool:
    return bool(_WILDCARD.search(text))


def escape(text: str) -> str:
    """A glob that matches only `text`."""
    return _WILDCARD.sub(r"[\g<0>]", text)


def alternatives(pattern: str) -> list[str]:
    """`*.{pem,key}` as two patterns."""
    done, pending = [], [pattern]
    while pending:
        text = pending.pop()
        if braces := _BRACES.search(text):
            before, after = text[: braces.start()], text[braces.end() :]
            pending += [before + choice + after for choice in reversed(braces[1].split(","))]
        else:
            done.append(text)
        if len(done) + len(pending) > _MAX_ALTERNATIVES:
            raise ValueError(f"its braces give over {_MAX_ALTERNATIVES} patterns")
    return done


@dataclass(frozen=True, slots=True)
class PathGlob:
    """An absolute glob. `**` is any number of folders, even none, and `*` matches dot files too."""

    parts: tuple[str, ...]
    ignores_case: bool

    @classmethod
    def of(cls, pattern: str, *, ignores_case: bool = False) -> Self:
        return cls(_parts(pattern, ignores_case), ignores_case)

    def matches(self, path: str) -> bool:
        names = _parts(path, self.ignores_case)
        return len(names) in self._reached(names, self.parts)

    def may_match_inside(self, folder: str) -> bool:
        """Whether it names something in `folder`, judging by its parts before any `**`."""
        names = _parts(folder, self.ignores_case)
        start = self.parts[: len(names)]
        is_longer = len(self.parts) > len(names)
        return is_longer and "**" not in start and len(names) in self._reached(names, start)

    @staticmethod
    def _reached(names: Sequence[str], parts: Sequence[str]) -> set[int]:
        """How many of the names the parts can consume. No input makes this backtrack."""
        reached = {0}
        for part in parts:
            if part == "**":
                reached = set(range(min(reached), len(names) + 1))
            else:
                reached = {n + 1 for n in reached if n < len(names) and fnmatchcase(names[n], part)}
            if not reached:
                break
        return reached


@lru_cache(maxsize=1024)
def _parts(path: str, ignores_case: bool) -> tuple[str, ...]:
    normal = posixpath.normpath(path.lower() if ignores_case else path)
    return tuple(filter(None, normal.split("/")))
