"""From matches to a verdict, as far as that goes without a person."""

from collections.abc import Collection, Sequence

from bouncer.core.calls import (
    NO_OPINION,
    WAITING,
    Call,
    Decider,
    Level,
    Match,
    Mode,
    Outcome,
    Verdict,
)
from bouncer.core.policy import wording


def decision(matches: Sequence[Match]) -> Level | None:
    """What happens with a console, no mode on and nothing remembered. None lets the call pass."""
    if any(match.level is Level.DENY for match in matches):
        return Level.DENY
    return Level.ASK if matches else None


def settle(
    call: Call, matches: Sequence[Match], remembered: Collection[str], mode: Mode
) -> Verdict:
    """`remembered` names the rules that the person has allowed for this very call."""
    level = decision(matches)
    if level is None:
        return NO_OPINION
    if level is Level.ASK and all(match.rule in remembered for match in matches):
        return Verdict(Outcome.ALLOWED, Decider.SESSION)
    if mode is Mode.YOLO and not any(match.firm for match in matches):
        return Verdict(Outcome.ALLOWED, Decider.YOLO, without_mode=level)
    if level is Level.DENY:
        denies = [match for match in matches if match.level is Level.DENY]
        return Verdict(Outcome.BLOCKED, Decider.RULE, wording.denied_by_rule(call, denies))
    return WAITING


def without_console(call: Call, matches: Sequence[Match], *, use_dialog: bool) -> Verdict:
    if use_dialog and call.has_dialog:
        return Verdict(Outcome.DEFERRED, Decider.NO_CONSOLE, wording.for_dialog(call, matches))
    return Verdict(Outcome.BLOCKED, Decider.NO_CONSOLE, wording.nobody_to_ask(call, matches))
