"""Read, observe, rule: the one way from a call to its matches, for the gate and `explain` alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, groupby
from typing import NamedTuple

from bouncer.core import observe
from bouncer.core.agent_profiles import shell_of
from bouncer.core.budget.cpu_timer import OutOfTime, run_within
from bouncer.core.budget.limits import CHECKING, OverBudget
from bouncer.core.calls import (
    NO_PAST,
    Call,
    Kind,
    Level,
    Match,
    Operation,
    SessionMemory,
    Span,
    Verb,
)
from bouncer.core.effects import Step
from bouncer.core.errors import Unreadable
from bouncer.core.guards import prose
from bouncer.core.guards import review as guards
from bouncer.core.observe import excuses, reading, targets
from bouncer.core.observe.inner_lines import InnerLine, lines_run_by
from bouncer.core.observe.reading import WouldBlock, read_steps
from bouncer.core.observe.tasks import without_what_is_covered
from bouncer.core.policy import matching, tasks
from bouncer.core.policy.facts import Facts
from bouncer.core.policy.model import Policy
from bouncer.core.policy.rules import RULES
from bouncer.core.redaction.finding import secrets_of
from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.redaction.values import SecretValues
from bouncer.core.undo.losses.unsaved import steps_at_risk, unsaved_files
from bouncer.core.util.folders import Folders
from bouncer.core.util.project import Project, project_of

_EXCERPT = 300
_QUICK_STEPS = 50


@dataclass(frozen=True)
class Ruling:
    """What a call would do, and which rules and guards object to that."""

    steps: Sequence[Step]
    matches: tuple[Match, ...]
    is_safe: bool = False
    """The policy approves the line outright."""
    review: guards.GuardReview = guards.UNGUARDED
    rewritten: Call | None = None
    """The call as a guard corrected it. The other fields are then about this one."""
    secrets: SecretValues | None = None
    """The values to hide in all that is kept of the call, or None if they were not looked for."""

    def in_auto_mode(self, policy: Policy) -> "Ruling":
        """Return the ruling with a match for each command that `auto.always_ask` names."""
        if kept := matching.in_order(matching.always_asked(self.steps, policy), policy):
            return replace(self, matches=self.matches + kept, is_safe=False)
        return self

    def with_line(self, inner: "Ruling", line: InnerLine) -> "Ruling":
        """Return the ruling joined by that of a line which the call runs. It is never safe."""
        notes = (line.note,) if line.note else ()
        matches = (
            replace(match, span=None, notes=(*match.notes, *notes), is_unseen=line.is_unseen)
            for match in inner.matches
        )
        review = self.review.joined_with(inner.review)
        return Ruling([*self.steps, *inner.steps], (*self.matches, *matches), review=review)


def rule(
    call: Call,
    folders: Folders,
    policy: Policy,
    memory: SessionMemory = NO_PAST,
    *,
    project: Project | None = None,
    may_block: bool = True,
) -> Ruling:
    """Read the call into steps, then put those to the guards and the rules. Nothing is changed.

    Pass the call's project if it is at hand. Unless `may_block`, slow work raises `WouldBlock`.
    """
    rule_on = partial(
        _rule_on_steps,
        folders=folders,
        policy=policy,
        memory=memory,
        project=project,
        may_block=may_block,
    )
    ruling = rule_on(call)
    if call.operations:
        ruling = _with_inner_lines(call, ruling, rule_on, policy, may_block=may_block)
    return replace(ruling, secrets=secrets_of(call, ruling.steps))


def _with_inner_lines(
    call: Call,
    ruling: Ruling,
    rule_on: Callable[[Call], Ruling],
    policy: Policy,
    *,
    may_block: bool,
) -> Ruling:
    """Return the ruling joined by those of the lines that a tool other than a shell runs."""
    try:
        lines = lines_run_by(call, may_block=may_block)
    except Unreadable as error:
        return Ruling((), (_unreadable(call, error),))
    for line in lines:
        ruling = ruling.with_line(_rule_on_line(line, rule_on), line)
    if call.kind is Kind.MCP and Operation(Verb.TOO_LARGE) in call.operations:
        ruling = replace(ruling, matches=(*ruling.matches, _partly_read(call)))
    return replace(ruling, matches=matching.in_order(ruling.matches, policy))


def warm_up() -> None:
    """Load what ruling takes and importing this module does not, so that no call waits for it."""
    reading.warm_up()


def within_budget(call: Call, rule_on_call: Callable[[], Ruling]) -> Ruling:
    """Rule in a process that is no gate, but refuse what would take a gate too long."""
    try:
        return run_within(CHECKING.cpu_seconds, rule_on_call)
    except (OutOfTime, MemoryError):
        return too_large(call, str(OverBudget(CHECKING)))


def too_large(call: Call, cause: str) -> Ruling:
    """Return the ruling on a call that costs too much to check."""
    return Ruling((), (_unreadable(call, Unreadable(cause, rule="too-large")),))


def _partly_read(call: Call) -> Match:
    """Return the match for an MCP call with too many arguments. It may be mere data, so it asks."""
    match = RULES["too-large"].match(call.tool, summary="It has too many arguments to check.")
    return replace(match, level=Level.ASK, is_unseen=True)


def _rule_on_line(line: InnerLine, rule_on: Callable[[Call], Ruling]) -> Ruling:
    """Rule on a line that another tool runs. Text in another language is not refused for that."""
    ruling = rule_on(line.call)
    refusal = next((match for match in ruling.matches if match.rule == "unparseable"), None)
    if not (refusal and line.is_guess):
        return ruling
    # A shell would still run the lines before the one that it cannot read.
    text = line.call.command
    end = text.rfind("\n", 0, refusal.span.start) if refusal.span else -1
    start = rule_on(replace(line.call, command=text[: max(end, 0)]))
    return replace(start, matches=tuple(m for m in start.matches if m.rule != "unparseable"))


def _rule_on_steps(
    call: Call,
    folders: Folders,
    policy: Policy,
    memory: SessionMemory,
    project: Project | None,
    *,
    may_block: bool,
) -> Ruling:
    try:
        steps, in_tasks = read_steps(call, memory, may_block=may_block)
    except Unreadable as error:
        return Ruling((), (_unreadable(call, error),))
    if not may_block and _is_slow(call, steps, policy, folders):
        raise WouldBlock
    review = guards.review(call, steps, policy, memory, folders)
    if review.rewritten:
        ruling = rule(
            review.rewritten, folders, policy, memory, project=project, may_block=may_block
        )
        return replace(ruling, rewritten=review.rewritten)
    policies = filter(None, [policy, policy.without_project_file])
    production = [glob for each in policies for glob in each.settings.production]
    steps = excuses.with_excuses(call, steps, project, production)
    case = _Case(call, steps, in_tasks, folders, project, memory, may_block)
    steps, matches, is_safe = case.under(policy)
    if policy.without_project_file:
        # An untrusted file can only tighten, since whatever holds without it holds too.
        trusted = case.under(policy.without_project_file)
        in_a_task = (step for step in trusted.steps if step.command and step.command.place)
        steps = [*steps, *(step for step in in_a_task if step not in steps)]
        matches = (*trusted.matches, *(replace(match, is_untrusted=True) for match in matches))
        is_safe = is_safe and trusted.is_safe
    matches = matching.in_order([*review.matches, *matches], policy)
    return Ruling(steps, matches, is_safe=is_safe and not matches, review=review)


class _Findings(NamedTuple):
    steps: Sequence[Step]
    matches: tuple[Match, ...]
    is_safe: bool


class _Case(NamedTuple):
    """A call that has been read, with all else that ruling on it takes but the policy."""

    call: Call
    steps: Sequence[Step]
    in_tasks: Sequence[Step]
    folders: Folders
    project: Project | None
    memory: SessionMemory
    may_block: bool

    def under(self, policy: Policy) -> _Findings:
        """Return the steps with their targets settled, and what the policy says of them."""
        call = self.call
        steps = targets.with_targets(call, self.steps, policy.settings.production, self.memory)
        declared = matching.with_declared_effects(call, steps, policy)
        facts = self._facts(declared, policy)
        matches, is_safe = matching.rule_on(call, declared, facts, policy)
        if not _is_refused(matches) and (unsaved := self._unsaved(declared, policy)):
            facts = replace(facts, unsaved=unsaved)
            matches, is_safe = matching.rule_on(call, declared, facts, policy)
        if self.in_tasks:
            # Only steps that match are kept, so that a harmless task is one command to all else.
            matched = self._matched_in_tasks(policy)
            steps = [*steps, *matched]
            matches += chain(*matched.values())
        return _Findings(steps, matching.in_order(matches, policy), is_safe)

    def _facts(self, steps: Sequence[Step], policy: Policy) -> Facts:
        call = self.call
        facts = observe.observe(call, steps, self.folders, self.project, policy, self.memory)
        if writes := prose.writes_to_study(steps, facts):
            if not self.may_block:
                raise WouldBlock
            facts = replace(facts, prose=prose.harmless(call, steps, writes))
        return facts

    def _unsaved(self, steps: Sequence[Step], policy: Policy) -> dict[Step, tuple[str, ...]]:
        """Return the steps that destroy files which cannot be saved. It may walk folders."""
        call, undo = self.call, policy.settings.undo
        if not (at_risk := steps_at_risk(call, steps, undo)):
            return {}
        if not self.may_block:
            raise WouldBlock
        return unsaved_files(call, steps, at_risk, self.project or project_of(call), undo)

    def _matched_in_tasks(self, policy: Policy) -> dict[Step, list[Match]]:
        call, steps = self.call, self._beyond_checkpoints(policy)
        facts = observe.observe(call, steps, self.folders, self.project, policy, self.memory)
        found = {step: tasks.matches_of(call, step, facts, policy) for step in steps}
        return {step: matches for step, matches in found.items() if matches}

    def _beyond_checkpoints(self, policy: Policy) -> list[Step]:
        """Return the steps in tasks that no checkpoint takes back, with their targets settled."""
        if not self.may_block and len(self.in_tasks) > _QUICK_STEPS:
            raise WouldBlock
        narrowed = without_what_is_covered(self.call, self.in_tasks, self.project)
        if not self.may_block and (observe.is_slow(narrowed) or targets.is_slow(narrowed)):
            raise WouldBlock
        aimed: list[Step] = []
        for span, inside in groupby(narrowed, lambda step: step.span):
            before = [step for step in self.steps if step.span.end <= span.start]
            whole = targets.with_targets(
                self.call, [*before, *inside], policy.settings.production, self.memory
            )
            aimed += [step for step in whole[len(before) :] if step.effects]
        return aimed


def _is_refused(matches: Sequence[Match]) -> bool:
    """Return whether the call is denied in each mode in which an irreversible ask would hold."""
    return any(m.level is Level.DENY and (m.mode_proof or m.irreversible) for m in matches)


def _is_slow(call: Call, steps: Sequence[Step], policy: Policy, folders: Folders) -> bool:
    if policy.without_project_file:  # an untrusted file's patterns may be slow on purpose
        return True
    if observe.is_slow(steps) or targets.is_slow(steps) or excuses.is_slow(steps):
        return True
    return guards.is_slow(call, steps, policy, folders)


def _unreadable(call: Call, error: Unreadable) -> Match:
    """Return the match for a line that cannot be read, pointing at the place where known."""
    rule, line, at = RULES[error.rule], call.command, error.position
    problem = rule.summary[:-1].replace(
        "bash", shell_of(call.session.agent, call.environment) or "bash"
    )
    masked_start = SECRETS_ONLY.with_secrets(secrets_of(call)).redact_start
    if at is None:
        return rule.match(masked_start(line, _EXCERPT), summary=f"{problem}: {error}.")
    row, row_start = line.count("\n", 0, at) + 1, line.rfind("\n", 0, at) + 1
    excerpt = masked_start(line[row_start:], _EXCERPT).partition("\n")[0]
    summary = f"{problem}: at line {row}, column {at - row_start + 1}, {error}."
    return rule.match(excerpt, Span(at, min(at + 1, len(line))), summary)
