"""What another config would have altered, over the calls in the log."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from bouncer.core.agent_profiles import AGENT_PROFILES
from bouncer.core.agents.default_prompts import Prompt, Setting
from bouncer.core.calls import Call, Decider, Level, Match, Outcome
from bouncer.core.config.sources import ConfigFile
from bouncer.core.replay import logged
from bouncer.core.replay.examples import Example, Sampler, Tally
from bouncer.core.replay.interruptions import Interruptions
from bouncer.core.replay.rulings import Decision, ReplayResult
from bouncer.core.replay.workers import ruled
from bouncer.core.store.records import Record

_APPROVED_AHEAD = [name for name, profile in AGENT_PROFILES.items() if profile.is_approved_ahead]


class Shift(NamedTuple):
    before: Decision
    after: Decision
    rule: str
    """A rule that matched differently, or "" if only an outright approval came or went."""

    @property
    def loosens(self) -> bool:
        order = list(Decision)
        return order.index(self.after) < order.index(self.before)


@dataclass
class Comparison:
    calls: int = 0
    shifts: defaultdict[Shift, Tally] = field(default_factory=lambda: defaultdict(Tally))
    """Each altered call is in one of them."""
    overturned: list[tuple[Shift, Example]] = field(default_factory=list)
    """Every call that the person denied, and that would pass."""
    needs_person: Interruptions = field(default_factory=Interruptions)
    """Under the config that is tried."""

    def by_shift(self) -> list[tuple[Shift, Tally]]:
        """Return the shifts, the busiest first."""
        return sorted(self.shifts.items(), key=lambda each: (-each[1].calls, each[0]))

    def altered(self, *, loosened: bool) -> int:
        return sum(tally.calls for shift, tally in self.shifts.items() if shift.loosens == loosened)


def compare(
    sampler: Sampler,
    draft: ConfigFile | None,
    on_call: Callable[[Comparison], object] = lambda comparison: None,
) -> Comparison:
    """Compare the config in force with `draft`, or with no draft, the log with that config."""
    comparison, folders = Comparison(), sampler.folders
    prompts = {prompt.call_seq: _kind_of(prompt) for prompt in logged.prompts(folders.log)}
    calls = ((record, record.call) for record in logged.records(folders.log, logged.EVERY_CALL))
    for record, call, results in ruled(calls, folders, [None, draft] if draft else [None]):
        before, after = results[0], results[-1]
        is_denied = logged.is_denied_by_person(record)
        if not draft or (is_denied and before.decision.passes):
            before = _as_recorded(record, after)
        shift = Shift(before.decision, after.decision, _telling_rule(before, after))
        shown = before if shift.loosens else after
        if record.type == "call":
            comparison.calls += 1
            _count_need(comparison.needs_person, record, call, after, prompts.get(record.seq))
            if shift.before is not shift.after:
                sampler.count(comparison.shifts[shift], call, shown, shift.rule, f"#{record.seq}")
        # A call that merely passes still meets the agent's own prompt.
        is_let_by = shift.after.passes if record.type == "call" else shift.after is Decision.APPROVE
        if is_denied and is_let_by:
            example = sampler.example(call, shown, shift.rule, f"#{record.seq}")
            comparison.overturned.append((shift, example))
        on_call(comparison)
    return comparison


def _kind_of(prompt: logged.LoggedPrompt) -> Prompt:
    if prompt.record.outcome == Outcome.DEFERRED and not prompt.was_put_to_person:
        return Prompt.NONE  # it went to a program, as in a headless run
    return Prompt.RESERVED if prompt.is_reserved else Prompt.ROUTINE


def _count_need(
    counts: Interruptions, record: Record, call: Call, result: ReplayResult, prompt: Prompt | None
) -> None:
    """Count a call with its prompt on record, or estimate one that bouncer's answer forestalled."""
    verdict = record.verdict
    is_spared = verdict.approves and call.session.agent in _APPROVED_AHEAD
    if prompt is None and call.asks_a_person and (is_spared or not verdict.lets_run):
        counts.estimate(call, result, Setting())
    else:
        counts.count(result, prompt or Prompt.NONE)


def _as_recorded(record: Record, today: ReplayResult) -> ReplayResult:
    """Return what the rules made of a call at the time, whoever then answered its asks."""
    matches = tuple(
        Match(each["rule"], Level(each["level"]), each["summary"], each["source"])
        for each in record.matches or ()
    )
    if any(match.level is Level.DENY for match in matches):
        decision = Decision.DENY
    elif matches and record.decided_by not in (Decider.PROJECT, Decider.AUTOPILOT):
        decision = Decision.ASK
    elif record.decided_by in (Decider.YOLO, Decider.SESSION):  # which are no part of the config
        decision = today.decision if today.decision.passes else Decision.ALLOW
    elif record.verdict.approves:
        decision = Decision.APPROVE
    elif record.agent not in _APPROVED_AHEAD and not matches and today.decision.passes:
        decision = today.decision  # its record would look the same either way
    else:
        decision = Decision.ALLOW
    return replace(today, decision=decision, matches=matches)


def _telling_rule(before: ReplayResult, after: ReplayResult) -> str:
    then, now = ([(match.rule, match.level) for match in each.matches] for each in (before, after))
    differing = [each for each in then + now if (each in then) != (each in now)]
    return next((rule for rule, _ in differing + then), "")
