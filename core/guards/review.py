"""One call, through every guard that holds for it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from bouncer.core.calls import Call, Match, SessionMemory
from bouncer.core.effects import Step
from bouncer.core.guards import agents_file, ai_tell, ascii_punctuation, git_gate
from bouncer.core.guards.confidential import check as confidential
from bouncer.core.guards.context import GuardContext, GuardResult
from bouncer.core.guards.drafts import drafts_of
from bouncer.core.guards.epistemic import check as epistemic
from bouncer.core.guards.observe import commits_under_terms, observe
from bouncer.core.policy.model import Policy
from bouncer.core.redaction.redactor import Redactor
from bouncer.core.redaction.terms import Terms
from bouncer.core.shell.commands import Command
from bouncer.core.shell.git import parse_git
from bouncer.core.util.folders import Folders

_CHECKS: dict[str, Callable[[GuardContext], GuardResult]] = {
    guard.NAME: guard.check
    for guard in (confidential, epistemic, ai_tell, ascii_punctuation, git_gate, agents_file)
}


@dataclass(frozen=True, slots=True)
class GuardReview:
    """What all the guards have to say of one call."""

    results: Mapping[str, GuardResult] = field(default_factory=dict)
    """Each guard's result, by its name."""
    rewritten: Call | None = None
    """The call to rule on instead. There are no results then."""
    terms: Terms = field(default_factory=Terms)
    """The terms that are blocked where the call writes."""

    @property
    def matches(self) -> tuple[Match, ...]:
        matches = tuple(match for result in self.results.values() for match in result.matches)
        return Redactor(self.terms).without_terms(matches)

    def joined_with(self, other: "GuardReview") -> "GuardReview":
        """Return one review for two lines of a call, with each guard's first objection."""
        objections = {name: result for name, result in self.results.items() if result.matches}
        terms = Terms(tuple({*self.terms.blocked, *other.terms.blocked}))
        return GuardReview({**self.results, **other.results, **objections}, terms=terms)


UNGUARDED = GuardReview()


def is_slow(call: Call, steps: Sequence[Step], policy: Policy, folders: Folders) -> bool:
    """Return whether the review may run git or read whole files, and so belongs off the loop."""
    commands = _commands(steps)
    subcommands = [git.subcommand for command in commands if (git := parse_git(command))]
    if "commit" in subcommands and commits_under_terms(call, commands, folders):
        return True
    active = policy.settings.guards.active(call.environment)
    if git_gate.NAME in active and any(map(git_gate.may_be_alias, subcommands)):
        return True
    return bool(active and drafts_of(call, commands))


def review(
    call: Call, steps: Sequence[Step], policy: Policy, memory: SessionMemory, folders: Folders
) -> GuardReview:
    """Run the guards that are on, and `confidential`, whose terms hold even while it is off."""
    if not (context := observe(call, _commands(steps), policy, memory, folders)):
        return UNGUARDED
    if ascii_punctuation.NAME in context.active and (fixed := ascii_punctuation.fixed(context)):
        return GuardReview(rewritten=fixed)
    holding = context.active | {confidential.NAME}
    results = {name: check(context) for name, check in _CHECKS.items() if name in holding}
    blocked = {term for each in context.destinations.values() for term in each.terms.blocked}
    return GuardReview(results, terms=Terms(tuple(blocked)))


def _commands(steps: Sequence[Step]) -> list[Command]:
    return list(dict.fromkeys(step.command for step in steps if step.command))
