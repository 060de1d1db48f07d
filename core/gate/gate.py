"""The gate: a tool call, through the stages, in order."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TypeVar

from bouncer.core import calls, ruling
from bouncer.core.calls import Ability, Call, Decider, Kind, Match, Mode, Outcome, Session, Verdict
from bouncer.core.effects import Step
from bouncer.core.gate.services import Services
from bouncer.core.pipe.caller import Caller
from bouncer.core.pipe.protocol import Request
from bouncer.core.policy.model import Policy
from bouncer.core.policy.rules import RULES
from bouncer.core.policy.settle import SAFE, Remembered, by_mode, settle, without_console
from bouncer.core.redaction.redactor import SECRETS_ONLY, Redactor
from bouncer.core.ruling import Ruling
from bouncer.core.session.asks import Ask
from bouncer.core.store import records
from bouncer.core.store.records import Record
from bouncer.core.undo.service import SnapshotFailed

T = TypeVar("T")

_SMALL_PAYLOAD = 2 * 1024
_DEADLINE_MARGIN = 5
_EACH_TIME = {"snapshot-failed"}


@dataclass(frozen=True)
class RequestContext:
    """One event's stay at the gate."""

    request: Request
    caller: Caller
    policy: Policy
    redactor: Redactor
    began: float = field(default_factory=time.monotonic)

    @property
    def patience(self) -> float:
        """How long the agent will wait for an answer."""
        return self.request.deadline - _DEADLINE_MARGIN - (time.monotonic() - self.began)

    @property
    def timeout(self) -> float:
        return min(self.policy.settings.ask_timeout, round(self.patience))


class Gate:
    def __init__(self, services: Services) -> None:
        self._services = services

    async def decide(self, call: Call, visit: RequestContext) -> Verdict:
        ruled = await self.rule(call, visit.policy)
        if ruled.review.terms:
            visit = replace(visit, redactor=visit.redactor.with_terms(ruled.review.terms.blocked))
        record = self._record("call", call, ruled.matches, visit)
        if visit.caller.gone.done():
            return await self._commit(record, calls.ABANDONED, visit)
        call = ruled.rewritten or call
        verdict = await self.settle(call, ruled.matches, ruled.steps)
        if verdict.outcome is not Outcome.BLOCKED:
            verdict = await self._services.followups.take_pass(call) or verdict
        if verdict.outcome is Outcome.WAITING:
            verdict = await self._ask(call, ruled, record, visit)
        if ruled.is_safe and not verdict.approves:
            verdict = SAFE
        if verdict.rewritten:  # the person's edit
            call = verdict.rewritten
            ruled = replace(ruled, steps=(await self.rule(call, visit.policy)).steps)
        elif verdict.lets_run:
            verdict = replace(verdict, rewritten=ruled.rewritten)
        if verdict.lets_run:
            verdict = await self._with_snapshot(verdict, call, ruled, record, visit)
        verdict = await self._services.guards.conclude(call, ruled.review, verdict, visit.redactor)
        verdict = await self._commit(record, verdict, visit)
        if verdict.lets_run:
            await self._services.footprint.released(call, ruled.steps, visit.redactor)
            await self._services.followups.hold_note(call, verdict.note)
        return verdict

    def policy_for(self, call: Call) -> Policy:
        return self._services.configs.policy_for(
            call.cwd,
            agent=call.session.agent,
            subagent=call.subagent,
            environment=call.environment,
            started_in="/" if call.is_remote else call.started_in,
        )

    async def rule(self, call: Call, policy: Policy | None = None) -> Ruling:
        """On the loop where that is quick, and in a thread where it is not."""
        policy, ruled = policy or self.policy_for(call), None
        memory = {
            **await self._services.footprint.recall(call),
            **await self._services.guards.recall(call, policy),
        }
        if len(call.command) + len(call.written) <= _SMALL_PAYLOAD:
            with suppress(ruling.WouldBlock):
                ruled = ruling.rule(call, self._services.folders, policy, memory, may_block=False)
        ruled = ruled or await asyncio.to_thread(
            ruling.rule, call, self._services.folders, policy, memory
        )
        return (
            ruled.in_auto_mode(policy)
            if self._services.modes.of(call.session) is Mode.AUTO
            else ruled
        )

    async def settle(
        self, call: Call, matches: tuple[Match, ...], steps: Sequence[Step] = ()
    ) -> Verdict:
        """As far as rules, remembered allows and YOLO go. What is left is waiting."""
        remembered = await self._remembered(call, matches, steps) if matches else Remembered()
        return settle(call, matches, self._services.modes.of(call.session), remembered)

    async def _remembered(
        self, call: Call, matches: tuple[Match, ...], steps: Sequence[Step]
    ) -> Remembered:
        rules = await self._services.log.allowed_rules(call)
        by_session = {
            match: Decider.SESSION for match in matches if match.rule in rules - _EACH_TIME
        }
        if len(by_session) == len(matches):
            return Remembered(by_session)
        covered = self._services.approvals.covering(
            self.policy_for(call).project, call, matches, steps
        )
        by_project = dict.fromkeys(covered.matches, Decider.PROJECT)
        return Remembered(by_session | by_project, covered.leaves_to_agent)

    async def _ask(
        self, call: Call, ruled: Ruling, record: Record, visit: RequestContext
    ) -> Verdict:
        """The judge, the person, or whatever stands in for them."""
        policy, mode = visit.policy, self._services.modes.of(call.session)
        unattended = without_console(call, ruled.matches, policy.settings)
        if not (self._services.asks.has_console or mode is Mode.AUTO):
            return unattended
        if earlier := await self._start_waiting(record, visit):
            return earlier
        call = await self._services.undo.with_targets(call, ruled.steps, visit.caller)
        ask = Ask(record.id, call, ruled.matches, visit.timeout, steps=ruled.steps)
        if mode is not Mode.AUTO:
            return await self._services.asks.wait(ask, visit.caller)
        covered = (await self._remembered(call, ruled.matches, ruled.steps)).by
        settled = {m.rule for m in covered} - {m.rule for m in ruled.matches if m not in covered}
        judged = await self._services.judge.decide(
            ask,
            visit.caller,
            policy,
            unattended=unattended,
            remembered=settled,
            redactor=visit.redactor,
            preview=await self._services.undo.counts(call, ruled.steps, policy),
        )
        return by_mode(judged, ruled.matches)

    async def _with_snapshot(
        self, verdict: Verdict, call: Call, ruled: Ruling, record: Record, visit: RequestContext
    ) -> Verdict:
        """Save what the call would destroy. If that fails, the person decides again."""
        try:
            details = await self._services.undo.save(
                record.id, call, ruled.steps, visit.policy, is_quiet=not ruled.matches
            )
        except SnapshotFailed as broken:
            if not self._services.asks.has_console:
                return broken.refusal
            ask = Ask(
                record.id, call, (broken.match, *ruled.matches), visit.timeout, steps=ruled.steps
            )
            again = await self._start_waiting(record, visit)
            again = again or await self._services.asks.wait(ask, visit.caller)
            rewritten = again.rewritten or verdict.rewritten
            verdict, details = (
                replace(again, rewritten=rewritten, note=again.note or verdict.note),
                broken.details,
            )
        return replace(verdict, details={**verdict.details, **details}) if details else verdict

    async def mirror(self, call: Call, visit: RequestContext) -> Verdict:
        """The agent's own permission prompt, which only a person answers."""
        source = call.command if call.kind is Kind.SHELL else call.tool
        matches = (RULES["agent-prompt"].match(source),)
        record = self._record("permission", call, matches, visit)
        is_answerable = self._services.asks.has_console and Ability.ALLOW in call.abilities
        verdict = calls.LEFT_TO_DIALOG
        if is_answerable and visit.policy.settings.mirror_prompts:
            ask = Ask(record.id, call, matches, visit.patience, is_mirror=True)
            verdict = await self._start_waiting(record, visit) or await self._services.asks.wait(
                ask, visit.caller
            )
        return await self._commit(record, verdict, visit)

    async def switch_mode(self, session: Session | None, mode: Mode, cause: str) -> None:
        """No session means all of them."""
        self._services.modes.set(session, mode)
        self._services.judge.mode_changed()
        self._services.changes.signal()
        await self._services.log.commit(records.of_mode(session, mode, cause), SECRETS_ONLY)
        await self.settle_again()

    async def settle_again(self) -> None:
        """Release the waiting calls that a new mode or a new approval covers."""
        for ask in self._services.asks.waiting:
            if not ask.is_mirror:
                verdict = await self.settle(ask.call, ask.matches, ask.steps)
                if verdict.outcome is Outcome.ALLOWED:
                    self._services.asks.answer(ask, verdict)

    def _record(
        self,
        kind: records.RecordType,
        call: Call,
        matches: tuple[Match, ...],
        visit: RequestContext,
    ) -> Record:
        record = records.of_call(visit.request.id, kind, call, matches)
        if profile := visit.policy.profile:
            record.details["profile"] = profile
        return record

    async def _start_waiting(self, record: Record, visit: RequestContext) -> Verdict | None:
        """The answer, if the gate before this one gave it."""
        verdict = await self._commit(record, calls.WAITING, visit)
        return None if verdict.outcome is Outcome.WAITING else verdict

    async def _commit(self, record: Record, verdict: Verdict, visit: RequestContext) -> Verdict:
        """The verdict that stands: this one, unless the id was answered before."""
        mode = self._services.modes.of(Session(record.agent or "", record.session or ""))
        settled = record.settled(verdict, mode)
        committed = await self._services.log.commit(settled, visit.redactor)
        return verdict if committed is settled else committed.verdict
