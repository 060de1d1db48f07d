"""`epistemic`: a specific that the agent writes must have been seen in the session."""

import re
from collections.abc import Container, Iterable, Iterator
from datetime import date, timedelta
from typing import NamedTuple

from bouncer.core.guards.context import NOTHING, GuardContext, GuardResult, listed
from bouncer.core.guards.drafts import Draft
from bouncer.core.guards.epistemic import claims
from bouncer.core.guards.epistemic.claims import Claim
from bouncer.core.guards.epistemic.evidence import UNSEEN, digest
from bouncer.core.guards.places import is_document
from bouncer.core.util import lazy_regex

NAME = "epistemic"
SEEN = "epistemic-seen"
"""The topic whose keys are the digests of all that the session has seen."""
BLOCKS = "blocks"
UNATTENDED = "unattended"
FLAGGED = "flagged "
"""Starts the key of each specific that was flagged."""

_LABEL = lazy_regex.pattern(r"unverified|from\s+memory", re.IGNORECASE)
_LABEL_REACH = 160
_MOST_PER_TEXT = 100
_INFERENCE = lazy_regex.pattern(
    r"(?i)(?:[,;] so|\b(?:therefore|thus|hence|which (?:means|gives|implies)|works out (?:to|at)))"
    r"\b(?:[^.!?]|\.(?=\w))*$"
)
_EXITS = (
    "Take the first of these that you can, then resubmit. 1. Verify it: read a source, or run a"
    ' command that shows it. 2. Label it: write "unverified" or "from memory" right beside it.'
    " 3. Drop it."
)
_PREMISES = (
    " A derived figure is only as good as what it is derived from: check the premises of the"
    " reasoning, or measure it."
)


class Unseen(NamedTuple):
    text: str
    kind: str
    is_derived: bool = False

    def __str__(self) -> str:
        return f"`{self.text}` ({self.kind}{', derived' if self.is_derived else ''})"


class Flagged(NamedTuple):
    text: str
    kind: str
    place: str
    outcome: str


def check(context: GuardContext) -> GuardResult:
    seen = context.recall(SEEN)
    found = {
        draft: specifics
        for draft in context.drafts
        if (specifics := unseen(draft, _claims(draft, context), seen, context.today))
    }
    if not found:
        return NOTHING
    memory, budget = context.recall(NAME), context.settings.epistemic.max_blocks
    is_counted = context.call.is_headless or memory.get(UNATTENDED, False)
    blocks = memory.get(BLOCKS, 0)
    places = [(specifics, context.label(draft)) for draft, specifics in found.items()]
    if budget == 0 or (is_counted and blocks >= budget):
        return GuardResult(if_allowed=flagged(places, "observed"))
    specifics = [each for group in found.values() for each in group]
    advice = _EXITS
    if any(each.is_derived for each in specifics):
        advice += _PREMISES
    match = context.block(
        NAME, list(found), f"{UNSEEN} {listed(map(str, specifics), ', ')}.", advice
    )
    if is_counted:
        blocks += 1
    return GuardResult([match], if_blocked={BLOCKS: blocks, **flagged(places, "blocked")})


def flagged(places: Iterable[tuple[list[Unseen], str]], outcome: str) -> dict[str, list[str]]:
    """Return entries for the session's memory, from which the console lists the specifics."""
    return {
        FLAGGED + digest(each.text + outcome): [each.text, each.kind, place, outcome]
        for specifics, place in places
        for each in specifics
    }


def _claims(draft: Draft, context: GuardContext) -> Iterable[Claim]:
    if not draft.message and context.places.is_throwaway(draft.path):
        return ()
    if draft.message or is_document(draft.path):
        return claims.in_prose(draft.text)
    return claims.in_code(draft.text, draft.path)


def unseen(draft: Draft, found: Iterable[Claim], seen: Container[str], today: date) -> list[Unseen]:
    """Return the claims that the draft adds and the session has not seen, each once."""
    settled = set(_days_round(today))
    specifics: list[Unseen] = []
    for kind, key, start, end in found:
        if key in settled or _is_labelled(draft.text, start, end):
            continue
        if _was_seen(kind, key, seen):
            settled.add(key)
        elif any(draft.added([(start, end)])):
            settled.add(key)
            is_derived = kind == claims.FIGURE and _follows_reasoning(draft.text, start)
            specifics.append(Unseen(draft.text[start:end], kind, is_derived))
            if len(specifics) == _MOST_PER_TEXT:
                break
    return specifics


def _days_round(today: date) -> Iterator[str]:
    """Yield the dates near today, which agents are told in a prompt that hooks do not show."""
    for day in (today + timedelta(days) for days in (-1, 0, 1)):
        yield from (day.isoformat(), day.isoformat()[:7])


def _was_seen(kind: str, key: str, seen: Container[str]) -> bool:
    # Tables and JSON give a measurement apart from its unit. Only a fraction is telling enough.
    amount = key.partition(" ")[0].lstrip("$") if kind in (claims.FIGURE, "price") else ""
    return digest(key) in seen or ("." in amount and digest(amount) in seen)


def _is_labelled(text: str, start: int, end: int) -> bool:
    reach = _LABEL_REACH + len("from memory")
    near = text[max(start - reach, 0) : end + reach].lower()
    return ("unverified" in near or "memory" in near) and bool(_LABEL.search(near))


def _follows_reasoning(text: str, position: int) -> bool:
    return bool(_INFERENCE.search(text[max(position - 120, 0) : position]))
