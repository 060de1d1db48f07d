"""The string operations of `${name#pattern}` and its kin."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import TypeVar

from bouncer.core.calls import UNKNOWN

_MAX_LENGTH = 256  # every stretch of the text may be tried
_RANGE = re.compile(r" *\(?(-?[0-9]{1,9})\)?(?:: *(-?[0-9]{1,9}))? *")
_Item = TypeVar("_Item")


def literal(text: str) -> str:
    """Return a pattern that fits only `text`."""
    return re.sub(r"([*?[])", r"[\1]", text)


def sliced(items: Sequence[_Item], bounds: str) -> Sequence[_Item] | None:
    """Return what `:offset:length` selects, or None unless those are plain numbers."""
    if not (numbers := _RANGE.fullmatch(bounds)):
        return None
    return items[int(numbers[1]) :][: int(numbers[2]) if numbers[2] else None]


def operate(text: str, operator: str, pattern: str, replacement: str) -> str:
    """Return `text` after the operation, or `UNKNOWN` if that cannot be worked out."""
    if UNKNOWN in text + pattern or max(len(text), len(pattern)) > _MAX_LENGTH:
        return UNKNOWN
    match operator:
        case "#" | "##" | "/#":
            ends = [end for end in range(len(text) + 1) if fnmatchcase(text[:end], pattern)]
            if not ends:
                return text
            end = min(ends) if operator == "#" else max(ends)
            return replacement + text[end:]
        case "%" | "%%" | "/%":
            starts = [at for at in range(len(text) + 1) if fnmatchcase(text[at:], pattern)]
            if not starts:
                return text
            start = max(starts) if operator == "%" else min(starts)
            return text[:start] + replacement
        case "/" | "//" if pattern and not re.search(r"[*?[]", pattern):
            return text.replace(pattern, replacement, 1 if operator == "/" else -1)
        case "^" | "^^" | "," | ",," if not pattern:
            count = len(text) if len(operator) == 2 else 1
            return (str.upper if "^" in operator else str.lower)(text[:count]) + text[count:]
        case ":" if (characters := sliced(text, pattern)) is not None:
            return "".join(characters)
    return UNKNOWN
