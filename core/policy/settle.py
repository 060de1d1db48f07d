"""From matches to a verdict, as far as that goes without a person or a judge."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from bouncer.core.calls import (
    BY_HAND,
    NO_OPINION,
    WAITING,
    Ability,
    Call,
    Decider,
    Level,
    Match,
    Mode,
    Outcome,
    Verdict,
)
from bouncer.core.policy import wording
from bouncer.core.settings.root import Settings

SAFE = Verdict(Outcome.ALLOWED, Decider.RULE)
"""The config approves a wholly safe line outright."""


@dataclass(frozen=True)
class Remembered:
    """What the person has allowed before."""

    by: Mapping[Match, Decider] = field(default_factory=dict)
    leaves_to_agent: bool = False
    """The line has other parts, which nobody has passed."""


def decision(matches: Sequence[Match]) -> Level | None:
    """Return what happens with a console, no mode on and nothing remembered.

    None means that the call passes.
    """
    if any(match.level is Level.DENY for match in matches):
        return Level.DENY
    return Level.ASK if matches else None


def settle(
    call: Call,
    matches: Sequence[Match],
    mode: Mode = Mode.NORMAL,
    remembered: Remembered = Remembered(),
) -> Verdict:
    """Return the verdict for these matches, or `WAITING` if a person or a judge must decide."""
    if not matches:
        return NO_OPINION
    unanswered = [m for m in matches if m.level is Level.DENY or m not in remembered.by]
    if not unanswered:
        widest_first = (Decider.RULE, Decider.PROJECT, Decider.SESSION)
        decider = next(each for each in widest_first if each in remembered.by.values())
        return Verdict(Outcome.ALLOWED, decider, leaves_to_agent=remembered.leaves_to_agent)
    in_force = [match for match in unanswered if not _is_lifted(match, mode)]
    if not in_force:
        return by_mode(
            Verdict(Outcome.ALLOWED, Decider.YOLO, without_mode=decision(matches)), matches
        )
    if denies := [match for match in in_force if match.level is Level.DENY]:
        to_come = wording.will_ask([m for m in in_force if m.mode_proof and m.level is Level.ASK])
        return Verdict(
            Outcome.BLOCKED, Decider.RULE, wording.denied_by_rule(call, denies) + to_come
        )
    return WAITING


def by_mode(verdict: Verdict, matches: Sequence[Match]) -> Verdict:
    """Return a mode's verdict, left to the agent if only an untrusted project asked.

    A cloned repository must not get a call past the agent's own prompt by asking about it.
    """
    is_unasked = verdict.decided_by not in BY_HAND and all(m.is_untrusted for m in matches)
    return replace(verdict, leaves_to_agent=True) if is_unasked else verdict


def _is_lifted(match: Match, mode: Mode) -> bool:
    is_in_reach = mode is Mode.YOLO or (mode is Mode.LOCAL_YOLO and not match.irreversible)
    return is_in_reach and not match.mode_proof


def is_only_mcp(matches: Sequence[Match]) -> bool:
    return all(match.rule == "mcp-tool" for match in matches)


def without_console(call: Call, matches: Sequence[Match], settings: Settings) -> Verdict:
    """Return the verdict for a call that would wait, when no console is open."""
    if settings.no_console == "agent":
        if is_only_mcp(matches) and Ability.APPROVE_MCP in call.abilities:
            return Verdict(Outcome.DEFERRED, Decider.NO_CONSOLE)  # with no reason: no opinion
        # In a headless run it is a program, if anything, that answers the agent's dialog.
        if call.has_dialog and not (
            call.is_headless and any(match.mode_proof for match in matches)
        ):
            question = wording.for_dialog(call, matches)
            verdict = Verdict(Outcome.DEFERRED, Decider.NO_CONSOLE, question, asked=1)
            return replace(verdict, is_in_dialog=True)
    reason = wording.nobody_to_ask(call, matches)
    return Verdict(Outcome.BLOCKED, Decider.NO_CONSOLE, reason, asked=1)
