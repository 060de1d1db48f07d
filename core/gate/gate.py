"""The gate: the stages that a tool call goes through, in order. Start at `Gate.decide`."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

from bouncer.core.agents import ADAPTERS
from bouncer.core.budget.jobs import run_job
from bouncer.core.budget.limits import CHECKING
from bouncer.core.calls import (
    ABANDONED,
    BY_HAND,
    WAITING,
    Ability,
    Call,
    Match,
    Mode,
    Outcome,
    Session,
    Verdict,
)
from bouncer.core.errors import describe
from bouncer.core.gate.faults import FaultAfterPass
from bouncer.core.gate.remembered import PastAnswers, remembered_for
from bouncer.core.gate.services import Services
from bouncer.core.gate.settling import (
    passed_as_recoverable,
    settle_ruling,
    with_unmatched_approved,
)
from bouncer.core.observe.targets import depends_on_variables
from bouncer.core.observe.targets.configured import VARIABLES
from bouncer.core.policy import autopilot
from bouncer.core.policy.model import Policy
from bouncer.core.policy.settle import by_mode, without_console
from bouncer.core.redaction.finding import secrets_in
from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.ruling import Ruling
from bouncer.core.session.asks import Ask
from bouncer.core.session.events import RequestContext
from bouncer.core.session.released import ReleasedCall
from bouncer.core.session.retries import Retry
from bouncer.core.session.stakes import Stakes
from bouncer.core.store import records
from bouncer.core.store.records import Record
from bouncer.core.undo.service import Saved, SnapshotFailed
from bouncer.core.undo.triggers import Release
from bouncer.core.util.project import Project, project_of


@dataclass(frozen=True)
class RuledCall:
    """A call on its way through the stages."""

    call: Call
    """What will run. A guard or the person may have changed it."""
    ruling: Ruling
    record: Record
    """The call as the agent sent it, with no outcome yet."""
    context: RequestContext
    unedited: Call | None = None
    """What the person was asked about, if they have edited it."""
    saved: Saved | None = None
    """What protects it, once that has been done."""
    missed: Ask | None = None
    """How to show it later, if nobody was there to answer."""

    @property
    def is_checkpointed(self) -> bool:
        return self.saved is not None and self.saved.is_checkpointed


class Gate:
    """Decides calls. It keeps no state of its own: that is all in `Services`."""

    def __init__(self, services: Services) -> None:
        self._services = services

    async def decide(self, call: Call, context: RequestContext) -> Verdict:
        """Take a call through every stage, and return its verdict once that is in the log."""
        if context.caller.gone.done():  # it may be what held up the last gate, so it is not read
            context = context.hiding(self._services.secrets.learn(call, None))
            record = draft_record("call", call, (), context)
            return await self.commit(record, ABANDONED, call.session, context)
        ruled = await self._rule_and_draft_record(call, context)
        if context.caller.gone.done():
            return await self._commit(ruled, ABANDONED)
        verdict = await self._settle_call(ruled)
        if verdict.outcome is Outcome.WAITING:
            ruled, verdict = await self._pass_if_recoverable(ruled)
        if verdict.outcome is Outcome.WAITING:
            verdict = await self._ask(ruled)
            ruled = _hiding_secrets_in_answer(ruled, verdict)
        verdict = _with_correction(ruled, verdict)
        ruled = await self._follow_edit(ruled, verdict)
        ruled, verdict = await self._save(ruled, verdict)
        verdict = _approve_unmatched(ruled, verdict)
        verdict = await self._conclude_guards(ruled, verdict)
        ruled, verdict = await self._describe_if_missed(ruled, verdict)
        verdict = await self._commit(ruled, verdict)
        try:
            await self._remember(ruled, verdict)
        except Exception as error:
            if verdict.lets_run:
                raise FaultAfterPass(describe(error)) from error
            raise
        return verdict

    # The stages

    async def _rule_and_draft_record(self, call: Call, context: RequestContext) -> RuledCall:
        ruling = await self._rule(call, context.project, context.policy, context.request.id)
        if depends_on_variables(ruling.steps):
            environment = {**call.environment, **await context.caller.look_up(VARIABLES)}
            if environment != call.environment:
                call = replace(call, environment=environment)
                ruling = await self._rule(call, context.project, context.policy, context.request.id)
        if ruling.review.terms:
            redactor = context.redactor.with_terms(ruling.review.terms.blocked)
            context = replace(context, redactor=redactor)
        context = context.hiding(self._services.secrets.learn(call, ruling.secrets))
        record = draft_record("call", call, ruling.matches, context)
        return RuledCall(ruling.rewritten or call, ruling, record, context)

    async def _settle_call(self, ruled: RuledCall) -> Verdict:
        """Return the verdict of the rules or of an earlier answer, or else `WAITING`."""
        context = ruled.context
        verdict = await self._settle(ruled.call, ruled.ruling, context.project, context.policy)
        if verdict.outcome is Outcome.BLOCKED:
            return verdict
        services, call = self._services, ruled.call
        if earlier := await services.followups.take_pass(call):
            return earlier
        retry = await services.retries.take(call)
        if retry and await self.is_covered(await self._as_ask(ruled), retry):
            services.undo.hand_on_promise(retry.record_id, ruled.record.id)
            return retry.verdict
        return verdict

    async def _pass_if_recoverable(self, ruled: RuledCall) -> tuple[RuledCall, Verdict]:
        """Pass a call unasked, once a checkpoint holds all that it takes. Or else let it wait."""
        undo, policy, matches = self._services.undo, ruled.context.policy, ruled.ruling.matches
        if not (policy.settings.pass_recoverable and autopilot.may_be_recoverable(matches)):
            return ruled, WAITING
        release = replace(_release_of(ruled), counts_on_checkpoint=True)
        loss = await undo.recoverable_loss(release, matches)
        if loss is None or not (saved := await undo.save_whole(release)):
            return ruled, WAITING
        verdict = passed_as_recoverable(ruled.call, ruled.ruling, policy, loss)
        return replace(ruled, saved=saved), verdict

    async def _follow_edit(self, ruled: RuledCall, verdict: Verdict) -> RuledCall:
        """Switch to the person's edit, if any, so that what is saved fits what will really run."""
        if verdict.rewritten is None or verdict.rewritten is ruled.call:
            return ruled
        edited = await self._rule(verdict.rewritten, ruled.context.project, ruled.context.policy)
        ruling = replace(ruled.ruling, steps=edited.steps)
        secrets = self._services.secrets.learn(verdict.rewritten, edited.secrets)
        return replace(
            ruled,
            call=verdict.rewritten,
            ruling=ruling,
            context=ruled.context.hiding(secrets),
            unedited=ruled.unedited or ruled.call,
        )

    async def _save(self, ruled: RuledCall, verdict: Verdict) -> tuple[RuledCall, Verdict]:
        """Save what the call could destroy. If that fails, the person decides again."""
        if not (verdict.lets_run and ruled.context.policy.settings.undo.enabled):
            return ruled, verdict
        undo = self._services.undo
        try:
            saved = ruled.saved or await undo.save(_release_of(ruled))
            return replace(ruled, saved=saved), _with_details(verdict, saved.details)
        except SnapshotFailed as failure:
            verdict = await self._ask_without_snapshot(ruled, verdict, failure)
        if verdict.lets_run:  # whatever can still be saved is worth having
            ruled = await self._follow_edit(ruled, verdict)
            await undo.save(replace(_release_of(ruled), is_quiet=True))
        return ruled, verdict

    async def _conclude_guards(self, ruled: RuledCall, verdict: Verdict) -> Verdict:
        review, redactor = ruled.ruling.review, ruled.context.redactor
        if not review.results:
            return verdict
        return await self._services.guards.conclude(ruled.call, review, verdict, redactor)

    async def _describe_if_missed(
        self, ruled: RuledCall, verdict: Verdict
    ) -> tuple[RuledCall, Verdict]:
        """Put on record where a missed call reaches, which a later gate could not find out."""
        if not verdict.is_missed:
            return ruled, verdict
        ask = await self._as_ask(ruled)
        details: dict[str, object] = {"leaves_sandbox": ask.call.leaves_sandbox or None}
        if depends_on_variables(ask.steps) or any(match.irreversible for match in ask.matches):
            details["reach"] = (await self._stakes_of(ask)).reach or None
        return replace(ruled, missed=ask), _with_details(verdict, details)

    async def _commit(self, ruled: RuledCall, verdict: Verdict) -> Verdict:
        return await self.commit(ruled.record, verdict, ruled.call.session, ruled.context)

    async def commit(
        self, record: Record, verdict: Verdict, session: Session, context: RequestContext
    ) -> Verdict:
        """Log the verdict and return it. If an earlier gate answered this id, return that one."""
        settled = record.settled(verdict, self._services.modes.of(session))
        committed = await self._services.log.commit(settled, context.redactor)
        return verdict if committed is settled else committed.verdict

    async def _remember(self, ruled: RuledCall, verdict: Verdict) -> None:
        """Keep what later events need to know of a call that was missed, or may now run."""
        services, call = self._services, ruled.call
        steps, matches = tuple(ruled.ruling.steps), ruled.ruling.matches
        ask = ruled.missed or Ask(ruled.record.id, ruled.unedited or call, matches)
        await services.missed.follow(ask, verdict)
        if not verdict.lets_run:
            return
        services.released.add(
            ReleasedCall(ruled.record.id, call, steps, matches, verdict, ruled.is_checkpointed)
        )
        await services.proposals.take_from(call)
        await services.footprint.on_release(call, ruled.ruling.steps, ruled.context.redactor)
        await services.followups.hold_note(call, verdict.note, ruled.context.redactor)

    # Asking

    async def _ask(self, ruled: RuledCall) -> Verdict:
        """Wait for the person, or in auto mode for the judge too. With neither, answer at once."""
        services, context, ruling = self._services, ruled.context, ruled.ruling
        is_auto = services.modes.of(ruled.call.session) is Mode.AUTO
        unattended = without_console(ruled.call, ruling.matches, context.policy.settings)
        if not (services.asks.has_console or is_auto):
            return unattended
        if earlier := await self._start_waiting(ruled, asked=int(not is_auto)):
            return earlier
        ask = await self._as_ask(ruled)
        if not is_auto:
            return await services.asks.wait(ask, context.caller)
        judged = await services.judge.decide(
            ask,
            context,
            unattended=unattended,
            remembered=await self._rules_already_allowed(ruled),
            preview=await services.undo.preview_for_judge(ask.call, ruling.steps, context.policy),
        )
        return by_mode(judged, ruling.matches)

    async def _as_ask(self, ruled: RuledCall) -> Ask:
        """Return the call as the person is shown it."""
        call, ruling, context = ruled.call, ruled.ruling, ruled.context
        if await asyncio.to_thread(ADAPTERS[context.request.agent].may_leave_sandbox, call):
            call = replace(call, leaves_sandbox=True)  # one answer covers the agent's prompt too
        return _ask_about(ruled, call, ruling.matches)

    async def _ask_without_snapshot(
        self, ruled: RuledCall, first: Verdict, failure: SnapshotFailed
    ) -> Verdict:
        """Ask whether to run a call that cannot be undone. An earlier edit or note stays."""
        if not self._services.asks.has_console:
            return failure.refusal
        context, ruling = ruled.context, ruled.ruling
        matches = (failure.match, *ruling.matches)
        ask = _ask_about(ruled, ruled.call, matches)
        second = await self._start_waiting(ruled, asked=first.asked + 1)
        second = second or await self._services.asks.wait(ask, context.caller)
        rewritten, note = second.rewritten or first.rewritten, second.note or first.note
        both = replace(second, rewritten=rewritten, note=note, asked=first.asked + second.asked)
        return _with_details(both, failure.details)

    async def _start_waiting(self, ruled: RuledCall, *, asked: int) -> Verdict | None:
        """Log the call as waiting. Return its verdict instead, if an earlier gate gave one."""
        verdict = await self._commit(ruled, replace(WAITING, asked=asked))
        return None if verdict.outcome is Outcome.WAITING else verdict

    async def _rules_already_allowed(self, ruled: RuledCall) -> set[str]:
        """Return the rules whose every match the person has allowed before."""
        call, ruling = ruled.call, ruled.ruling
        past = await self.past_answers(call, ruled.context.project)
        allowed = remembered_for(call, ruling.steps, ruling.matches, ruled.context.policy, past).by
        still_asking = {match.rule for match in ruling.matches if match not in allowed}
        return {match.rule for match in allowed} - still_asking

    # Retrying a missed call

    async def is_covered(self, ask: Ask, retry: Retry) -> bool:
        """Return whether a call would do no more than the person saw when they allowed a retry."""
        return retry.covers(ask, await self._stakes_of(ask))

    async def _stakes_of(self, ask: Ask) -> Stakes:
        policy = self.policy_for(ask.call)
        return (await self._services.undo.preview(ask.call, ask.steps, policy)).stakes

    # Ruling and settling

    def policy_for(self, call: Call) -> Policy:
        """Return the policy that holds for a call now."""
        return self._services.configs.policy_of(call, project_of(call))

    async def rule(self, call: Call) -> Ruling:
        """Rule on a call outside any request, such as an edit or a past call. Nothing is logged."""
        project = project_of(call)
        return await self._rule(call, project, self._services.configs.policy_of(call, project))

    async def settle(self, call: Call, ruling: Ruling) -> Verdict:
        """Settle a call outside any request, as `settle_ruling` does. Nothing is logged."""
        project = project_of(call)
        policy = self._services.configs.policy_of(call, project)
        return await self._settle(call, ruling, project, policy)

    async def _rule(
        self, call: Call, project: Project, policy: Policy, request_id: str = ""
    ) -> Ruling:
        """Rule on a call with what its session remembers, within the budget."""
        services = self._services
        memory = {**await services.footprint.recall(call)}
        if guards := policy.settings.guards.active(call.environment):
            memory |= await services.guards.recall(call, guards)
        ruling = await services.ruler.rule(call, project, policy, memory, request_id=request_id)
        if services.modes.of(call.session) is Mode.AUTO:
            return ruling.in_auto_mode(policy)
        return ruling

    async def _settle(
        self, call: Call, ruling: Ruling, project: Project, policy: Policy
    ) -> Verdict:
        past = PastAnswers(project)
        if ruling.matches or Ability.ALLOW in call.abilities:  # or no answer could matter
            past = await self.past_answers(call, project)
        mode = self._services.modes.of(call.session)
        job = partial(settle_ruling, call, ruling, policy, past, mode)
        return await run_job(job, len(call.command), CHECKING, call.session)

    async def past_answers(self, call: Call, project: Project) -> PastAnswers:
        """Return what the person has allowed for the call's project and session."""
        allowed = await self._services.log.allowed_rules(call.session)
        return PastAnswers(project, self._services.approvals.in_force(project), allowed)

    # Changes that may release waiting calls

    async def switch_mode(self, session: Session | None, mode: Mode, cause: str) -> None:
        """Set and log a session's mode, or with None that of all, and release what it covers."""
        self._services.modes.set(session, mode)
        self._services.judge.mode_changed()
        self._services.changes.signal()
        await self._services.log.commit(records.of_mode(session, mode, cause), SECRETS_ONLY)
        await self.settle_again()

    async def settle_again(self) -> None:
        """Release the waiting calls that a new mode or a new approval covers."""
        for ask in self._services.asks.waiting:
            verdict = await self.settle(ask.call, Ruling(ask.steps, ask.matches))
            if ask.is_mirror:
                is_answered = verdict.approves and ask.call.asks_a_person
            else:
                is_answered = verdict.outcome is Outcome.ALLOWED
            if is_answered:
                self._services.asks.answer(ask, verdict)


def draft_record(
    kind: records.RecordType, call: Call, matches: tuple[Match, ...], context: RequestContext
) -> Record:
    """Return the record of a call or of its prompt, with no outcome yet."""
    record = context.in_project(records.of_call(context.request.id, kind, call, matches))
    if profile := context.policy.profile:
        record.details["profile"] = profile
    return record


def _ask_about(ruled: RuledCall, call: Call, matches: tuple[Match, ...]) -> Ask:
    clock, secrets = ruled.context.countdown(), ruled.context.redactor.values
    return Ask(ruled.record.id, call, matches, clock, steps=ruled.ruling.steps, secrets=secrets)


def _release_of(ruled: RuledCall) -> Release:
    context = ruled.context
    return Release(
        record_id=ruled.record.id,
        call=ruled.call,
        steps=ruled.ruling.steps,
        project=context.project,
        settings=context.policy.settings.undo,
        redactor=context.redactor,
        is_quiet=not ruled.ruling.matches,
        counts_on_checkpoint=context.policy.settings.approve_unmatched,
    )


def _hiding_secrets_in_answer(ruled: RuledCall, verdict: Verdict) -> RuledCall:
    """Hide what the person typed as a secret too, in a reason, a note or a command to send."""
    if verdict.decided_by not in BY_HAND:
        return ruled
    found = secrets_in(f"{verdict.reason}\n{verdict.note}")
    return replace(ruled, context=ruled.context.hiding(found))


def _with_correction(ruled: RuledCall, verdict: Verdict) -> Verdict:
    """Have the agent run the call as a guard corrected it, unless the person has edited it."""
    if verdict.lets_run and ruled.ruling.rewritten and not verdict.rewritten:
        return replace(verdict, rewritten=ruled.call)
    return verdict


def _approve_unmatched(ruled: RuledCall, verdict: Verdict) -> Verdict:
    """Apply `approve_unmatched`. That comes after saving, since it rests on the checkpoint.

    Nobody's approval is passed on if it would override one of the agent's own deny rules.
    """
    policy, is_checkpointed = ruled.context.policy, ruled.is_checkpointed
    if ruled.call.is_restricted:
        return replace(verdict, leaves_to_agent=True)
    return with_unmatched_approved(
        verdict, ruled.call, ruled.ruling, policy, is_checkpointed=is_checkpointed
    )


def _with_details(verdict: Verdict, details: Mapping[str, object]) -> Verdict:
    return replace(verdict, details={**verdict.details, **details}) if details else verdict
