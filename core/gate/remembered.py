"""Which of a call's matches the person has answered before, for the session or the project."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from bouncer.core.calls import Call, Decider, Kind, Match
from bouncer.core.config.approval_scopes import covers, is_tied_to_places, site_of
from bouncer.core.config.approvals import Approval
from bouncer.core.effects import Step
from bouncer.core.observe.folders import is_led_out, may_run_elsewhere
from bouncer.core.policy import agent_prompts
from bouncer.core.policy.model import Policy
from bouncer.core.policy.parts import Part, allowed_by_rules, parts_of, parts_to_pass
from bouncer.core.policy.rules import SNAPSHOT_FAILED
from bouncer.core.policy.settle import Remembered
from bouncer.core.store.allows import AllowedRules
from bouncer.core.util.project import Project


@dataclass(frozen=True)
class PastAnswers:
    """What the person has allowed for one project, and for one session in it."""

    project: Project
    approvals: Sequence[Approval] = ()
    session: AllowedRules = AllowedRules()  # noqa: RUF009  it is frozen

    def __bool__(self) -> bool:
        return bool(self.approvals or self.session)

    def exactly(self, call: Call, steps: Sequence[Step], match: Match) -> Decider | None:
        """Return who answers a match, if the person has allowed this very call past its rule."""
        if match.is_unseen:
            return None
        is_for_session = self.session.has(as_kept_for_session(call, match.rule), match.rule)
        if is_for_session and match.rule != SNAPSHOT_FAILED:
            return Decider.SESSION
        whole = (each for each in self.approvals if not each.prefix_length)
        if any(covers(each, match, call, steps, self.project) for each in whole):
            return Decider.PROJECT
        return None

    def by_prefix(self, call: Call, steps: Sequence[Step], match: Match) -> bool:
        prefixes = (each for each in self.approvals if each.prefix_length)
        return any(covers(each, match, call, steps, self.project) for each in prefixes)


def remembered_for(
    call: Call, steps: Sequence[Step], matches: Sequence[Match], policy: Policy, past: PastAnswers
) -> Remembered:
    """Return the matches that need no answer, and whether the rest of the call is passed."""
    remembered = _for_line(call, steps, matches, policy, past)
    if call.leaves_sandbox and not any(match.rule == agent_prompts.SANDBOX for match in matches):
        return replace(remembered, leaves_to_agent=True)  # the answers may be from inside it
    return remembered


def _for_line(
    call: Call, steps: Sequence[Step], matches: Sequence[Match], policy: Policy, past: PastAnswers
) -> Remembered:
    whole = {match: who for match in matches if (who := past.exactly(call, steps, match))}
    if len(whole) == len(matches):
        return Remembered(whole)
    if call.operations:  # an answer about a shell's command says nothing of another tool
        return Remembered(whole)
    if not (past or policy.settings.rules):
        return Remembered()
    line = _Line(call, steps, policy, past)
    by_words = {match: who for match in matches if (who := line.by_words(match))}
    in_chain = {match: who for match in matches if (who := line.in_chain(match))}
    sources = {match.source for match in (*by_words, *in_chain)}
    if not sources:
        return Remembered(whole)
    is_rest_passed = line.is_passed_but_for(sources) and not may_run_elsewhere(call, steps)
    if not is_rest_passed:  # another part may change what the approved one does
        in_chain = {}
    is_all_named = not in_chain and all(step.source in sources for step in steps)
    is_whole = bool(whole) or is_all_named or (is_rest_passed and call.asks_a_person)
    return Remembered(by_words | in_chain | whole, leaves_to_agent=not is_whole)


def subject_of(
    call: Call, steps: Sequence[Step], matches: Sequence[Match], policy: Policy
) -> tuple[Call, Sequence[Step]]:
    """Return the call, with its steps, that an exact answer to these matches is kept for.

    An agent's prompt for `cd web && npm test | tail` is about `npm test` in `web`.
    """
    if all(match.rule in agent_prompts.LABELS for match in matches):
        parts = parts_of(call, steps, policy)
        unsafe = [part for part in parts if part.unsafe]
        if len(unsafe) == 1 and (alone := unsafe[0].alone(call)):
            return alone, unsafe[0].inner_steps
    return call, steps


def as_kept_for_session(call: Call, rule: str) -> Call:
    """Return the call as a session allow holds it.

    The agent's prompt is about a file and not its new text, or about a site and not one page.
    """
    if call.kind is Kind.MCP and is_tied_to_places(call, rule):
        return replace(call, kind=Kind.OTHER)  # kept as this very call, and not as the tool
    if rule not in agent_prompts.LABELS:
        return call
    if call.changes:
        changes = tuple(replace(change, content=None, edits=()) for change in call.changes)
        return replace(call, tool="", changes=changes)
    return replace(call, command=site_of(call) or call.command)


class _Line:
    """Looks up the single parts of one call."""

    def __init__(
        self, call: Call, steps: Sequence[Step], policy: Policy, past: PastAnswers
    ) -> None:
        self._call, self._steps, self._past = call, steps, past
        self._parts = parts_of(call, steps, policy)
        self._parts_with: defaultdict[str, list[Part]] = defaultdict(list)
        for part in self._parts:
            for source in {step.source for step in part.steps}:
                self._parts_with[source].append(part)
        self._allowed_by_rules = cache(partial(allowed_by_rules, call, steps, policy))

    def by_words(self, match: Match) -> Decider | None:
        """Return who answers a match by its command's first words: a prefix, or an allow rule."""
        who = self._by_prefix_or_rule(match)
        if who and any(is_led_out(p.steps, self._past.project.root) for p in self._with(match)):
            return None
        return who

    def _by_prefix_or_rule(self, match: Match) -> Decider | None:
        if self._past.by_prefix(self._call, self._steps, match):
            return Decider.PROJECT
        if match.rule not in agent_prompts.LABELS:
            return None
        allowed = self._allowed_by_rules(match.rule)
        if match.source in allowed and all(p.unsafe <= allowed for p in self._with(match)):
            return Decider.RULE
        return None

    def in_chain(self, match: Match) -> Decider | None:
        """Return who would answer a match if its command stood alone, wherever it stands."""
        who = None
        for part in self._with(match):
            alone = part.alone(self._call)
            if not (alone and (who := self._past.exactly(alone, part.inner_steps, match))):
                return None
        return who

    def is_passed_but_for(self, sources: set[str]) -> bool:
        """Return whether every other part is read-only, or would be spared the agent's prompt."""
        return all(
            part.source in sources or part.unsafe <= sources or self._is_spared(part)
            for part in parts_to_pass(self._parts)
        )

    def _is_spared(self, part: Part) -> bool:
        (match,) = agent_prompts.matches_for([part], [agent_prompts.ROUTINE])
        return bool(self.by_words(match) or self.in_chain(match))

    def _with(self, match: Match) -> list[Part]:
        return self._parts_with[match.source]
