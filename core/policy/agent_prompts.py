"""The agent's own permission prompts, as matches: why each asks, and so who may answer it."""

from collections.abc import Sequence

from bouncer.core.calls import Call, Match, OwnPrompt
from bouncer.core.policy import autopilot
from bouncer.core.policy.parts import Part, parts_to_pass
from bouncer.core.policy.rules import RULES

ROUTINE = "agent-prompt"
"""The label that every prompt has."""
SANDBOX = "agent-sandbox"
RESERVED = ("agent-rule", SANDBOX, "agent-tool")
"""A prompt with one of these too is the person's: neither autopilot nor the judge answers it."""
LABELS = (ROUTINE, *RESERVED)


def labels_of(prompt: OwnPrompt) -> list[str]:
    """Return the names of the rules that stand for a prompt."""
    call = prompt.call
    labels = [ROUTINE]
    if call.leaves_sandbox:
        labels.append(SANDBOX)
        if prompt.may_be_named:
            labels.append("agent-rule")
    elif not autopilot.is_readable(call):
        labels.append("agent-tool")
    elif not prompt.is_routine:
        labels.append("agent-rule")
    return labels


def matches_for(parts: Sequence[Part], labels: Sequence[str]) -> tuple[Match, ...]:
    """Return a match with each label for each part that needs passing."""
    return tuple(
        RULES[label].match(part.source, part.span)
        for part in parts_to_pass(parts)
        for label in labels
    )


def is_reserved(matches: Sequence[Match]) -> bool:
    return any(match.rule in RESERVED for match in matches)


def can_be_spared(call: Call) -> bool:
    """Return whether approving a call would do no more than spare the person a routine prompt."""
    return call.asks_a_person and autopilot.is_readable(call) and not call.leaves_sandbox
