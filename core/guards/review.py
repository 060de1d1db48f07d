"""One call, through every guard that holds for it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from bouncer.core.calls import Call, Kind, Match, Recollection
from bouncer.core.config.policy import Policy
from bouncer.core.effects import Step
from bouncer.core.folders import Folders
from bouncer.core.guards import (
    agents_file,
    ai_tell,
    ascii_punctuation,
    confidential,
    epistemic,
    git_gate,
)
from bouncer.core.guards.case import Case, Finding
from bouncer.core.guards.observe import observe
from bouncer.core.guards.redaction import redacted
from bouncer.core.guards.terms import Terms

_CHECKS: dict[str, Callable[[Case], Finding]] = {
    guard.NAME: guard.check
    for guard in (confidential, epistemic, ai_tell, ascii_punctuation, git_gate, agents_file)
}


@dataclass(frozen=True, slots=True)
class Review:
    findings: Mapping[str, Finding] = field(default_factory=dict)
    """By the guard's name."""
    rewritten: Call | None = None
    """The call to rule on instead. There are no findings then."""
    terms: Terms = field(default_factory=Terms)
    """Those that are blocked where the call writes."""

    @property
    def matches(self) -> tuple[Match, ...]:
        return tuple(
            redacted(match, self.terms)
            for finding in self.findings.values()
            for match in finding.matches
        )


UNGUARDED = Review()


def is_slow(call: Call, policy: Policy) -> bool:
    """Whether its review may run git or read files, and so belongs off the loop."""
    if call.kind is Kind.SHELL and "commit" in call.command:
        return True
    return bool(policy.settings.guards.enabled) and (call.kind is Kind.SHELL or bool(call.changes))


def review(
    call: Call, steps: Sequence[Step], policy: Policy, memory: Recollection, folders: Folders
) -> Review:
    commands = list(dict.fromkeys(step.command for step in steps if step.command))
    if not (case := observe(call, commands, policy, memory, folders)):
        return UNGUARDED
    if ascii_punctuation.NAME in case.active and (fixed := ascii_punctuation.fixed(case)):
        return Review(rewritten=fixed)
    holding = case.active | {confidential.NAME}
    findings = {name: check(case) for name, check in _CHECKS.items() if name in holding}
    blocked = {term for each in case.destinations.values() for term in each.terms.blocked}
    return Review(findings, terms=Terms(tuple(blocked)))
