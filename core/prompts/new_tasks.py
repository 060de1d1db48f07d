"""Whether a prompt starts a new task, as far as its wording tells.

Sharing no word with the earlier prompts proves little, since "run the test" shares none either.
"""

import re
from collections.abc import Sequence
from enum import Enum, auto

from bouncer.core.prompts import phrases, sizing

_RECENT_PROMPTS = 5
_WORDS_OF_A_TASK = 3
_NAMED_OPTION = re.compile(r"[a-z] A\b")
"""In "Plan A", the letter is no article."""


class Novelty(Enum):
    GOES_ON = auto()
    UNSURE = auto()
    NEW = auto()


def novelty_of(text: str, earlier: Sequence[str], last_answer: str) -> Novelty:
    """Return whether the text goes on with the earlier prompts, or clearly leaves them."""
    if _is_announced(text):
        return Novelty.NEW
    words = set(phrases.topic(text))
    recent = set(phrases.topic(" ".join(earlier[-_RECENT_PROMPTS:])))
    request = phrases.after(text, "lead_in")
    is_follow_up = sizing.reads_as_follow_up(text) or phrases.starts_with(request, "follow_up")
    if not recent or words & recent or is_follow_up:
        return Novelty.GOES_ON
    if _NAMED_OPTION.search(text):
        return Novelty.UNSURE
    if words.isdisjoint(phrases.topic(last_answer)) and _stands_alone(request):
        return Novelty.NEW
    return Novelty.UNSURE


def _is_announced(text: str) -> bool:
    """Return whether the text opens by saying that it changes the subject."""
    return phrases.starts_with(phrases.after(text, "lead_in"), "new_task")


def _stands_alone(request: str) -> bool:
    """Return whether a request asks for new work, in words that need nothing said before."""
    if phrases.has(request, "sequel") or phrases.has(request, "broken"):
        return False
    return phrases.starts_with(request, "begin") and len(phrases.topic(request)) >= _WORDS_OF_A_TASK
