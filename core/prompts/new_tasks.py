"""Whether a prompt starts a new task, as far as its wording tells.

Sharing no word with the earlier prompts proves little, since "run the test" shares none either.
"""

from collections.abc import Sequence
from enum import Enum, auto

from bouncer.core.prompts import phrases, sizing

_RECENT_PROMPTS = 5
_WORDS_OF_A_TASK = 3
_WORDS_OF_A_CHANGE = 5
"""A verb such as "add" opens most follow-ups too, so it takes more words to tell."""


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
    words = len(phrases.topic(request))
    if phrases.starts_with(request, "begin"):
        return words >= _WORDS_OF_A_TASK
    return words >= _WORDS_OF_A_CHANGE and phrases.starts_with(request, "standard")
