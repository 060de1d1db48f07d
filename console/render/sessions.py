"""The words for a session's state, on the board and in `bouncer sessions`."""

import math
from collections import Counter
from collections.abc import Iterable

from bouncer.console.render.lines import Fragment
from bouncer.console.render.tones import Tone
from bouncer.core.calls import Mode
from bouncer.core.session.status import SessionStatus, SubagentStatus
from bouncer.core.store.board import Need, State

MODE_NAMES = {
    Mode.NORMAL: "normal",
    Mode.AUTO: "AUTO",
    Mode.YOLO: "YOLO",
    Mode.LOCAL_YOLO: "LOCAL YOLO",
}
NEEDS = {
    Need.ASK: "A call waits for your answer here.",
    Need.DIALOG: "The agent waits for your permission, in its own window.",
    Need.QUESTION: "The agent has asked you a question, in its own window.",
    Need.PLAN: "The agent waits for you to approve its plan, in its own window.",
}
_STATES = {
    State.WORKING: Fragment("working", Tone.GOOD),
    State.WAITING: Fragment("waiting for you", Tone.CAUTION),
    State.IDLE: Fragment("idle", Tone.PLAIN),
    State.ENDED: Fragment("ended", Tone.MUTED),
}
_SIGNS = {State.WORKING: "●", State.WAITING: "?", State.IDLE: "○", State.ENDED: "·"}


def state_sign(status: SessionStatus) -> Fragment:
    return Fragment(_SIGNS[status.state], _STATES[status.state].tone)


def tally(board: Iterable[SessionStatus]) -> str:
    """Return how many sessions are in each state, as in "2 working · 1 idle"."""
    counts = Counter(status.state for status in board)
    return " · ".join(f"{counts[state]} {state}" for state in State if counts[state])


def state_words(status: SessionStatus | SubagentStatus, now: float) -> Fragment:
    """Return what it is doing and for how long, as in "working 12m"."""
    words, tone = _STATES[status.state]
    if isinstance(status, SessionStatus) and status.has_stalled:
        words = "silent"
    return Fragment(f"{words} {span(now - status.since)}", tone)


def minutes_left(seconds: float) -> str:
    """Return a time limit, rounded up to the minute so that nothing is redrawn every second."""
    return span(60 * math.ceil(seconds / 60))


def span(seconds: float) -> str:
    """Return a duration in a few characters, to the minute."""
    minutes = int(max(seconds, 0) // 60)
    hours, days = minutes // 60, minutes // (24 * 60)
    if days:
        return f"{days}d"
    if hours:
        return f"{hours}h{minutes % 60:02}"
    return f"{minutes}m" if minutes else "<1m"
