"""Confidential terms, and where they stand in a text."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

_FOUND_INSIDE_WORDS = 5
"""A shorter term counts only as a word, or as one part of a name such as `acmeClient`."""
_SEPARATOR = r"[\s_.-]"


class TermStatus(StrEnum):
    BLOCKED = "block"
    ALLOWED = "allow"
    PROPOSED = "ask"


def canonical(term: str) -> str:
    """Return the one spelling that stands for all spellings of a term."""
    return " ".join(unicodedata.normalize("NFC", term).casefold().split())


@dataclass(frozen=True, slots=True, repr=False)
class Terms:
    blocked: tuple[str, ...] = ()
    allowed: tuple[str, ...] = ()
    """A blocked term does not count inside one of these."""

    def __bool__(self) -> bool:
        return bool(self.blocked)

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Return where the blocked terms stand in the text, in order, with overlaps joined."""
        found = sorted(_occurrences(self.blocked, text)) if self.blocked else []
        excused = list(_occurrences(self.allowed, text)) if found and self.allowed else []
        covered = {place for start, end in excused for place in range(start, end)}
        spans: list[tuple[int, int]] = []
        for start, end in found:
            if covered and covered.issuperset(range(start, end)):
                continue
            if spans and start <= spans[-1][1]:
                start, end = spans[-1][0], max(end, spans.pop()[1])
            spans.append((start, end))
        return spans


def _occurrences(terms: Iterable[str], text: str) -> Iterator[tuple[int, int]]:
    folded = text.casefold()
    places: list[int] = []
    for term in terms:
        for longest_word, pattern in _patterns(term):
            if longest_word not in folded:
                continue
            for found in pattern.finditer(folded):
                start, end = found.span()
                if len(folded) != len(text):  # a few letters fold to two
                    places = places or _places_before_folding(text)
                    start, end = places[start], places[end - 1] + 1
                if _is_whole(term, text, start, end):
                    yield start, end


def _places_before_folding(text: str) -> list[int]:
    """Return the position in `text` of each character of `text.casefold()`."""
    return [place for place, letter in enumerate(text) for _ in letter.casefold()]


@lru_cache(maxsize=4096)
def _patterns(term: str) -> list[tuple[str, re.Pattern[str]]]:
    """Return the term's patterns, each with a word to look for first, which is quicker."""
    forms = {unicodedata.normalize(form, canonical(term)) for form in ("NFC", "NFD")}
    spellings = ([word for word in re.split(_SEPARATOR, form) if word] for form in forms)
    gap = rf"(?:{_SEPARATOR}|\\[nt]){{0,20}}+"
    return [
        (max(words, key=len), re.compile(gap.join(map(re.escape, words))))
        for words in spellings
        if words
    ]


def _is_whole(term: str, text: str, start: int, end: int) -> bool:
    """Return whether an occurrence counts. A short term must have an edge on both sides."""
    if len(term) >= _FOUND_INSIDE_WORDS:
        return True
    follows_escape = text[max(start - 2, 0) : start] in ("\\n", "\\t")
    return (follows_escape or _is_edge(text, start)) and _is_edge(text, end)


def _is_edge(text: str, position: int) -> bool:
    """Return whether a word, or a part of a name such as `acmeClient`, starts or ends here."""
    before, after = text[max(position - 1, 0) : position], text[position : position + 1]
    if before.isupper() and after.isupper():
        return text[position + 1 : position + 2].islower()
    return not ((before.islower() or before.isupper()) and after.islower())
