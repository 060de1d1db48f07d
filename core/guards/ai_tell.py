"""`ai-tell`: seven stock shapes of machine prose."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bouncer.core.guards import markup
from bouncer.core.guards.context import NOTHING, GuardContext, GuardResult, listed
from bouncer.core.guards.drafts import Draft
from bouncer.core.util import lazy_regex

NAME = "ai-tell"
MAX_BLOCKS = 2


class Shape(NamedTuple):
    name: str
    fix: str
    patterns: tuple[lazy_regex.Pattern, ...]
    follows_denial: bool
    """Its patterns go on from a "not" or an "isn't"."""


def _shape(name: str, fix: str, *patterns: str, follows_denial: bool = False) -> Shape:
    """Build a shape from lower-case patterns. Each starts with a literal, for speed."""
    compiled = tuple(lazy_regex.pattern(pattern.replace(" ", r"\s++")) for pattern in patterns)
    return Shape(name, fix, compiled, follows_denial)


# Part of one sentence, which may be wrapped, but not over a blank line or into a list.
_CLAUSE = r"(?:[^.!?;:|\n]|\.(?=\w)|\n(?![\n*#>|-])){1,100}?"
_JOIN = r"(?:[,;:]|[^\S\n]*+(?:\u2014|\u2013|--|-(?=\s)))\s*+"
_ONLY = r"(?:just|merely|simply)"
_IT_IS = r"(?:it|this|that|they)(?:'s|'re| is| are| was| were)"
_ABOUT = rf" (?:{_ONLY} |really |only )?about {_CLAUSE}"
_THE_PROBLEM_IS_NOT = "|".join(
    rf"(?<={subject}\s{denial})"
    for subject in ("problem", "point", "question", "goal")
    for denial in ("isn't", r"is\snot")
)
_DENIALS = (
    lazy_regex.pattern(r"not(?<!\wnot)"),
    lazy_regex.pattern(r"'t(?<=isn't|asn't|ren't|esn't)"),
)

SHAPES = (
    _shape(
        "not just X, but Y",
        "Say what it is, and leave out what it is more than.",
        rf" {_ONLY} {_CLAUSE}(?:{_JOIN}| )but\b",
        rf" only {_CLAUSE}(?:{_JOIN}| )but also\b",
        rf" {_ONLY} (?:an?|the) {_CLAUSE}{_JOIN}{_IT_IS} (?:an?|the)\b",
        follows_denial=True,
    ),
    _shape(
        "isn't about X, it's about Y",
        "State Y, and drop the X that nobody claimed.",
        rf"{_ABOUT}{_JOIN}{_IT_IS} about\b",
        follows_denial=True,
    ),
    _shape(
        "a contrast split over two sentences",
        "Keep the second sentence, and cut the denial before it.",
        rf"{_ABOUT}\. {_IT_IS} about\b",
        rf" (?:{_ONLY} )?an? (?:[\w-]++\s*+){{1,4}}\. (?:it's|they're|it is) an?\b",
        rf" {_ONLY} {_CLAUSE}\. (?:it's|they're)\b",
        rf"(?:{_THE_PROBLEM_IS_NOT}) {_CLAUSE}\. (?:it's|it is)\b",
        follows_denial=True,
    ),
    _shape(
        "No X, no Y. Just Z.",
        "Describe Z in a full sentence, without the list of absences.",
        rf"no(?<!\wno) (?:[\w'/-]++\s*+){{1,4}}(?:[,.] no (?:[\w'/-]++\s*+){{1,4}}){{1,4}}"
        rf"(?:[.!] |{_JOIN})just\b",
    ),
    _shape(
        "a mystery teaser",
        "Name the thing at once, instead of promising it.",
        r"hid(?<!\whid)(?:es?|ing) an? (?:classic|subtle|nasty|sneaky|surprising|deeper|dirty)\b",
        r"here(?<!\where)(?:'s| is) (?:the (?:kicker|twist)|where it gets interesting)\b",
    ),
    _shape(
        "announcing importance",
        "Delete the announcement, and state the fact.",
        r"worth (?:noting|mentioning|pointing out|highlighting|emphasi[sz]ing)\b",
        r"important to (?:note|highlight|emphasi[sz]e)\b",
    ),
    _shape(
        "a stock word",
        "Use the plain word, or the fact that it stands for.",
        r"delv(?<!\wdelv)(?:e[sd]?|ing)\b",
        r"tapestr(?:y|ies)\b",
        r"game[\s-]chang(?:ers?|ing)\b",
        r"stand(?:s|ing)? as a testament\b",
        r"nestled\b",
        r"undergird(?:s|ed|ing)?\b",
    ),
)
_IN_A_SENTENCE = lazy_regex.pattern(r"(?:[a-z,] |\[)$")
_IN_A_PATH = lazy_regex.pattern(r"(?:/|\w[._-])$")


def check(context: GuardContext) -> GuardResult:
    blocks = context.recall(NAME)
    shapes = [shape for shape in SHAPES if blocks.get(shape.name, 0) < MAX_BLOCKS]
    found: dict[Shape, list[str]] = {}
    drafts = []
    for draft in filter(context.is_prose, context.drafts):
        for shape, words in tells(draft, shapes):
            found.setdefault(shape, []).append(f"`{words}`")
            drafts.append(draft)
    if not found:
        return NOTHING
    examples = listed(f"{listed(words, ', ')} ({shape.name})" for shape, words in found.items())
    fixes = " ".join(f'For "{shape.name}": {shape.fix}' for shape in found)
    summary = f"It has stock phrasing: {examples}."
    return GuardResult(
        [context.block(NAME, drafts, summary, f"{fixes} Then resubmit.")],
        if_blocked={shape.name: blocks.get(shape.name, 0) + 1 for shape in found},
    )


def tells(draft: Draft, shapes: list[Shape]) -> Iterator[tuple[Shape, str]]:
    """Yield each stock shape that the draft adds outside code and quotations, with its words."""
    text = markup.blanked(draft.text, markup.fences(draft.text))
    # One capital lowers to two characters, which would shift every position after it.
    text = text.replace("\u0130", "i").replace("\u2019", "'").lower()
    quoted = markup.Quoted(text)
    denials = [denial for pattern in _DENIALS for denial in pattern.finditer(text)]
    for shape in shapes:
        for start, end in draft.added(_spans(shape, text, denials)):
            if not (start in quoted or end - 1 in quoted or _is_a_name(draft.text, start, end)):
                while start and text[start - 1].isalpha():  # back to the start of "isn't"
                    start -= 1
                yield shape, " ".join(draft.text[start:end].split())


def _spans(shape: Shape, text: str, denials: list[re.Match[str]]) -> Iterator[tuple[int, int]]:
    for pattern in shape.patterns:
        if shape.follows_denial:
            rests = ((denial, pattern.match(text, denial.end())) for denial in denials)
            yield from ((denial.start(), rest.end()) for denial, rest in rests if rest)
        else:
            yield from (found.span() for found in pattern.finditer(text))


def _is_a_name(text: str, start: int, end: int) -> bool:
    """Return whether the word names a program: Delve and Tapestry, with a capital or in a path."""
    word, before = text[start:end], text[max(start - 2, 0) : start]
    if word.lower() not in ("delve", "tapestry") or text[end : end + 5].lower() == " into":
        return False
    pattern = _IN_A_SENTENCE if word.istitle() else _IN_A_PATH
    return bool(pattern.search(before))
