"""Counting the past calls that would need a person, with autopilot and without."""

from dataclasses import dataclass

from bouncer.core.agents.default_prompts import Prompt, Setting, estimate
from bouncer.core.calls import Call
from bouncer.core.replay.rulings import Decision, ReplayResult


@dataclass
class Interruptions:
    """Counts of calls. The fields are the keys of `needs_person` in `bouncer replay --json`."""

    without_autopilot: int = 0
    by_rules: int = 0
    """Those of `without_autopilot` that a rule asks about. The rest are the agent's prompts."""
    estimated_prompts: int = 0
    """The agent's prompts that are not on record."""
    assumed_mode: int = 0
    """The estimated prompts for which the agent's mode is not on record either."""
    with_autopilot: int = 0
    assumed_recoverable: int = 0
    """The asks that autopilot is taken to pass, since a checkpoint would probably hold them."""

    def count(self, result: ReplayResult, prompt: Prompt) -> None:
        """Count a call whose prompt, or lack of one, is known."""
        if _needs_person(result.without_autopilot, prompt):
            self.without_autopilot += 1
        if result.without_autopilot is Decision.ASK:
            self.by_rules += 1
        if _needs_person(result.with_autopilot, prompt):
            self.with_autopilot += 1
        elif result.without_autopilot is Decision.ASK:
            self.assumed_recoverable += 1

    def estimate(self, call: Call, result: ReplayResult, setting: Setting) -> None:
        """Count a call with the prompt that its agent would probably show."""
        prompt = estimate(call, result.reach, setting)
        self.count(result, prompt)
        if result.without_autopilot.passes and _needs_person(result.without_autopilot, prompt):
            self.estimated_prompts += 1
            if setting.mode is None:
                self.assumed_mode += 1


def _needs_person(decision: Decision, prompt: Prompt) -> bool:
    if decision is Decision.ALLOW:
        return prompt is not Prompt.NONE
    if decision is Decision.APPROVE:
        return prompt is Prompt.RESERVED
    return decision is Decision.ASK
