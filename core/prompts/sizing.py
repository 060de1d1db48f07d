"""How large a task is, as far as its wording tells."""

import re
from enum import StrEnum

from bouncer.core.prompts import hints, phrases

_LONGEST_TRIVIAL, _LONGEST_STANDARD, _SHORTEST_COMPLEX = 160, 500, 1_500
_MOST_FILES = 3
_MOST_FOLLOW_UP_WORDS = 3
_SYMBOL_OR_NUMBER = re.compile(r"`[^`\n]+`|[A-Za-z]_[A-Za-z]|[a-z][A-Z]|\w\(\)|(?<!\S)--\w|[0-9]")
_STEP = re.compile(r"^[ \t]*(?:[-*]|[0-9]+[.)])\s", re.MULTILINE)
_MORE_TO_DO = re.compile(r"\b(?:and|then|also)\b|[.;]\s+\w", re.IGNORECASE)
_POINTS_BACK = re.compile(r"\b(?:it|that|them|those|the same|above|as well|too)\b", re.IGNORECASE)


class Size(StrEnum):
    TRIVIAL = "trivial"
    STANDARD = "standard"
    COMPLEX = "complex"


def size_of(text: str) -> Size | None:
    """Return the task's size, or None when unsure, which sets no limits and stops nothing."""
    is_many = len(hints.mentions(text)) > _MOST_FILES or len(_STEP.findall(text)) > _MOST_FILES
    if is_many or phrases.has(text, "complex") or phrases.has(text, "whole"):
        return Size.COMPLEX
    if len(text) > _LONGEST_STANDARD:
        return Size.COMPLEX if len(text) >= _SHORTEST_COMPLEX else None
    if phrases.has(text, "broken"):
        return Size.STANDARD if phrases.has(text, "standard") and hints.mentions(text) else None
    if phrases.has(text, "trivial"):
        is_all = len(text) <= _LONGEST_TRIVIAL and not _MORE_TO_DO.search(text)
        return Size.TRIVIAL if is_all else None
    is_bounded = names_something(text) or phrases.has(text, "part")
    return Size.STANDARD if is_bounded and phrases.has(text, "standard") else None


def names_something(text: str) -> bool:
    """Return whether the text names a file, a symbol or a number."""
    return bool(_SYMBOL_OR_NUMBER.search(text) or hints.mentions(text))


def reads_as_follow_up(text: str) -> bool:
    """Return whether the text makes sense only after what was said before."""
    words = len(phrases.topic(text))
    points_back = words <= _MOST_FOLLOW_UP_WORDS and _POINTS_BACK.search(text)
    return bool(words <= 1 or points_back or phrases.starts_with(text, "follow_up"))
