"""Who a text says made something, as in "created by Ada Lovelace".

The same words describe what programs do: "the folder is created by CMake". So the name must look
like a person's or an organisation's, or the sentence must tell history.
"""

import re
from collections.abc import Iterator

from bouncer.core.guards.epistemic.literals import CAPITAL, Literal
from bouncer.core.util import lazy_regex

_WORD = rf"{CAPITAL}[\w&'-]*[\w&]"
_BETWEEN_WORDS = rf" (?:(?:van|von|de|der|den|da|di|du|la|le|bin|{CAPITAL}\.) ){{0,2}}"
_NAME = rf"(?:{CAPITAL}\. ){{0,2}}{_WORD}(?:{_BETWEEN_WORDS}{_WORD}){{0,3}}"
_HANDLE = r"@[\w-]++(?![/(]|\.\w)"  # not a package's scope or a decorator
_BY_NAME = lazy_regex.pattern(
    rf"by:?\s(?P<the>the )?[*_\[]{{0,2}}(?P<name>{_HANDLE}|{_NAME})(?P<team> team\b)?"
)
_VERB = lazy_regex.pattern(
    r"(?i)\b(?:(?P<present>is|are|be|being|gets?)\s)?(?:(?:\w+ly|also|then|not|now|first)\s)?"
    r"(?:co-)?(?P<verb>[a-z]+)(?P<year> in [0-9]{4})?\s$"
)
_ONLY_PEOPLE = (
    *("authored", "coined", "conceived", "designed", "developed", "devised", "founded"),
    *("invented", "pioneered", "popularised", "popularized", "coauthored", "cofounded"),
)
_PROGRAMS_TOO = (
    *("built", "created", "discovered", "introduced", "made", "maintained", "proposed"),
    *("published", "released", "written"),
)
_NAMED_THING_WAS = lazy_regex.pattern(rf"\b(?!(?:It|This|That|Each|One) ){_WORD} was $")
_GOES_ON_IN_THE_PRESENT = lazy_regex.pattern(r" (?:is|are|can|cannot|will|must|may|should)\b")
_NO_AUTHOR = lazy_regex.pattern(
    r"(?:Claude|Codex|Copilot|GitHub Copilot|Cursor|Gemini|OpenCode)\b.*"  # an agent knows its own
    r"|(?i:it|this|that|the|you|users?|ci|pr|\w*(?:body|yone)|someone)"
    r"|.* (?:Actions?|API|Bot|Boot|Build|CD|CI|CLI|Code|Compose|Desktop|Engine|Manager|Pipelines?"
    r"|Plugin|Runner|SDK|Server|Service|Studio)"
)


def credited_names(text: str) -> Iterator[Literal]:
    """Yield each name that is given credit. Its key is its last word."""
    for found in _BY_NAME.finditer(text):
        verb = _VERB.search(text, max(found.start() - 50, 0), found.start())
        name = found["name"].removesuffix("'s")
        if verb and _is_credit(verb, found) and not _NO_AUTHOR.fullmatch(name):
            key = name.rpartition(" ")[2].rpartition("'")[2].removeprefix("@").lower()
            yield Literal(key, *found.span("name"))


def _is_credit(verb: re.Match[str], by: re.Match[str]) -> bool:
    """Return whether a verb, and the name after it, tell who made something."""
    action, text = verb["verb"].lower(), verb.string
    is_full_name = " " in by["name"] or by["name"].startswith("@") or bool(by["team"])
    if by["the"] and not is_full_name:  # "the Makefile"
        return False
    if action in _ONLY_PEOPLE:
        return True
    if action not in _PROGRAMS_TOO:
        return False
    if verb["year"]:
        return True
    if verb["present"] and action != "maintained":
        return False
    if _GOES_ON_IN_THE_PRESENT.match(text, by.end()):  # "objects created by Foo are cached"
        return False
    return is_full_name or bool(
        _NAMED_THING_WAS.search(text, max(verb.start() - 40, 0), verb.start())
    )
