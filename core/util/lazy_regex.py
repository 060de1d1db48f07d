"""Regexes that are compiled on first use, since a hook waits while a new gate imports them all."""

import re
from collections.abc import Callable, Iterator
from typing import Any, Protocol


class Pattern(Protocol):
    """The methods that a lazy regex shares with `re.Pattern`.

    A lazy one is no `re.Pattern`, so the functions of `re` do not accept it.
    """

    @property
    def pattern(self) -> str: ...
    def match(self, text: str, start: int = ..., end: int = ..., /) -> re.Match[str] | None: ...
    def fullmatch(self, text: str, start: int = ..., end: int = ..., /) -> re.Match[str] | None: ...
    def search(self, text: str, start: int = ..., end: int = ..., /) -> re.Match[str] | None: ...
    def findall(self, text: str, start: int = ..., end: int = ..., /) -> list[Any]: ...
    def finditer(
        self, text: str, start: int = ..., end: int = ..., /
    ) -> Iterator[re.Match[str]]: ...
    def split(self, text: str, /, maxsplit: int = ...) -> list[str | Any]: ...
    def sub(
        self, new: str | Callable[[re.Match[str]], str], text: str, /, count: int = ...
    ) -> str: ...


class _LazyPattern:
    def __init__(self, source: str, flags: int) -> None:
        self.pattern = source
        self._flags = flags

    def __getattr__(self, name: str) -> Any:  # noqa: ANN401  any method of `Pattern`
        """Compile the regex, and keep its method so that later calls cost nothing extra."""
        method = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, method)
        return method


def pattern(source: str, flags: int = 0) -> Pattern:
    """Return a regex that is compiled when one of its methods is first used."""
    return _LazyPattern(source, flags)
