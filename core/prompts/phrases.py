"""What a prompt's wording tells, in each of the languages of phrases.toml."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Literal

from bouncer.core.prompts.words import LETTER, UNSPACED, folded, stems

PhraseList = Literal[
    "vague", "filler", "whole", "excuse", "broken", "follow_up", "common",
    "trivial", "standard", "part", "complex", "lead_in", "new_task", "begin", "sequel",
]  # fmt: skip

_LONGEST_VAGUE = 120
_EXCUSE_WITHIN = 24
_NAME_FROM_CODE = re.compile(r"[`@_/]|[a-z]\.[a-z]")
_JOINS_ON = re.compile(f"[{UNSPACED}]")
_SPACED_LETTER = f"(?![{UNSPACED}])[{LETTER}]"


@cache
def languages() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def has(text: str, name: PhraseList) -> bool:
    return bool(_pattern(name).search(folded(text)))


def starts_with(text: str, name: PhraseList) -> bool:
    return bool(_pattern(name).match(folded(text)))


def after(text: str, name: PhraseList) -> str:
    """Return the text, folded, without the phrases of this list that open it."""
    plain, start = folded(text), 0
    while opening := _pattern(name).match(plain, start):
        start = opening.end()
        if plain.startswith(" ", start):
            start += 1
    return plain[start:]


def vague_in(text: str) -> str | None:
    """Return the language in which the text says nothing but "fix it", or None."""
    if len(text) > _LONGEST_VAGUE or _NAME_FROM_CODE.search(text):
        return None
    plain = folded(text)
    if not _pattern("vague").search(plain) or _pattern("vague", "filler").sub("", plain).strip():
        return None
    return max(languages(), key=lambda language: _letters_covered(plain, language))


def beside_the_whole(text: str) -> str | None:
    """Return the rest of a text that asks about the whole repository, or None if it does not."""
    plain = folded(text)
    for found in _pattern("whole").finditer(plain):
        around = plain[max(found.start() - _EXCUSE_WITHIN, 0) : found.end() + _EXCUSE_WITHIN]
        if not _pattern("excuse").search(around):
            return _pattern("whole").sub(" ", plain)
    return None


def topic(text: str) -> list[str]:
    """Return the text's stems, except those that any prompt might have."""
    return [stem for stem in stems(text) if stem not in _common_stems()]


def is_english(text: str) -> bool:
    words = folded(text).split()
    english = {w for name in ("vague", "filler", "common") for w in _words(name, "English")}
    return sum(word in english for word in words) * 3 > len(words)


@cache
def _common_stems() -> frozenset[str]:
    lists = (each.get(name, "") for each in languages().values() for name in ("common", "filler"))
    return frozenset(stems(" ".join(lists)))


def _words(name: str, language: str) -> list[str]:
    return folded(languages()[language][name]).split()


def _letters_covered(plain: str, language: str) -> int:
    lists = languages()[language]
    phrases = {folded(phrase) for name in ("vague", "filler") for phrase in lists[name].split(",")}
    spaced = f" {plain} "
    return sum(len(p) for p in phrases if (p if _JOINS_ON.match(p) else f" {p} ") in spaced)


@cache
def _pattern(*names: PhraseList) -> re.Pattern[str]:
    """Return one pattern for these lists in all languages, which people mix. Longest go first."""
    lists = (each.get(name, "") for each in languages().values() for name in names)
    phrases = {phrase.strip() for written in lists for phrase in written.split(",")} - {""}
    spaced, unspaced = list[str](), list[str]()
    for phrase in sorted(phrases, key=lambda phrase: (-len(phrase), phrase)):
        if _JOINS_ON.match(phrase):
            unspaced.append(_expression(phrase))
        else:
            spaced.append(_expression(phrase))
    whole_words = f"(?<!{_SPACED_LETTER})(?:{'|'.join(spaced)})(?!{_SPACED_LETTER})"
    return re.compile("|".join([whole_words, *unspaced]))


def _expression(phrase: str) -> str:
    """Return a phrase as a pattern. A word that ends in `*` may have any ending."""
    words = [rf"{folded(w)}\S*" if w.endswith("*") else folded(w) for w in phrase.split()]
    gap = " ?" if _JOINS_ON.search(phrase) else " "
    return gap.join(words)
