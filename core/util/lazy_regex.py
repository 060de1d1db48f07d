"""Regexes that are compiled on first use, since a hook waits while a new gate imports them all."""

import re
from typing import cast


class _Lazy:
    def __init__(self, source: str, flags: int) -> None:
        self._arguments = source, flags

    def __getattr__(self, name: str) -> object:
        found = getattr(re.compile(*self._arguments), name)
        setattr(self, name, found)
        return found


def pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    """As `re.compile`. Call its methods: the functions of `re` will not take it."""
    return cast("re.Pattern[str]", _Lazy(source, flags))
