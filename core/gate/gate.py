"""The gate: the stages that a tool call goes through, in order. Start at `Gate.decide`."""

import asyncio
from collections.abc import Set
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from bouncer.core.calls import (
    ABANDONED,
    LEFT_TO_DIALOG,
    WAITING,
    Ability,
    Call,
    Kind,
    Match,
    Mode,
    Outcome,
    Session,
    Verdict,
)
from bouncer.core.gate.services import Services
from bouncer.core.gate.settling import remembered_allows, settle_ruling
from bouncer.core.policy.model import Policy
from bouncer.core.policy.rules import RULES
from bouncer.core.policy.settle import by_mode, without_console
from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.ruling import Ruling, WouldBlock, rule
from bouncer.core.session.asks import Ask
from bouncer.core.session.events import RequestContext
from bouncer.core.store import records
from bouncer.core.store.records import Record
from bouncer.core.undo.service import SNAPSHOT_FAILED, SnapshotFailed
from bouncer.core.undo.triggers import Release
from bouncer.core.util.project import Project, project_of

_SMALL_CALL = 2 * 1024
"""The most characters that a call may have to be ruled on without a thread."""


@dataclass(frozen=True)
class RuledCall:
    """A call on its way through the stages."""

    call: Call
    """What will run. A guard or the person may have changed it."""
    ruling: Ruling
    record: Record
    """The call as the agent sent it, with no outcome yet."""
    context: RequestContext


class Gate:
    """Decides calls. It keeps no state of its own: that is all in `Services`."""

    def __init__(self, services: Services) -> None:
        self._services = services

    async def decide(self, call: Call, context: RequestContext) -> Verdict:
        """Take a call through every stage, and return its verdict once that is in the log."""
        ruled = await self._rule_and_draft_record(call, context)
        if context.caller.gone.done():
            return await self._commit(ruled, ABANDONED)
        verdict = await self._settle_or_ask(ruled)
        ruled = await self._follow_edit(ruled, verdict)
        verdict = await self._save(ruled, verdict)
        verdict = await self._conclude_guards(ruled, verdict)
        verdict = await self._commit(ruled, verdict)
        await self._remember(ruled, verdict)
        return verdict

    # The stages

    async def _rule_and_draft_record(self, call: Call, context: RequestContext) -> RuledCall:
        ruling = await self._rule(call, context.project, context.policy)
        if ruling.review.terms:
            redactor = context.redactor.with_terms(ruling.review.terms.blocked)
            context = replace(context, redactor=redactor)
        record = _draft_record("call", call, ruling.matches, context)
        return RuledCall(ruling.rewritten or call, ruling, record, context)

    async def _settle_or_ask(self, ruled: RuledCall) -> Verdict:
        """Return the verdict of the rules or of an earlier answer, and ask if there is none."""
        verdict = await self._settle(ruled.call, ruled.ruling, ruled.context.project)
        if verdict.outcome is not Outcome.BLOCKED:
            verdict = await self._services.followups.take_pass(ruled.call) or verdict
        if verdict.outcome is Outcome.WAITING:
            verdict = await self._ask(ruled)
        if verdict.lets_run and ruled.ruling.rewritten and not verdict.rewritten:
            verdict = replace(verdict, rewritten=ruled.call)
        return verdict

    async def _follow_edit(self, ruled: RuledCall, verdict: Verdict) -> RuledCall:
        """Switch to the person's edit, if any, so that what is saved fits what will really run."""
        if verdict.rewritten is None or verdict.rewritten is ruled.call:
            return ruled
        edited = await self._rule(verdict.rewritten, ruled.context.project, ruled.context.policy)
        ruling = replace(ruled.ruling, steps=edited.steps)
        return replace(ruled, call=verdict.rewritten, ruling=ruling)

    async def _save(self, ruled: RuledCall, verdict: Verdict) -> Verdict:
        """Save what the call could destroy. If that fails, the person decides again."""
        if not (verdict.lets_run and ruled.context.policy.settings.undo.enabled):
            return verdict
        undo, release = self._services.undo, _release_of(ruled)
        try:
            return _with_details(verdict, await undo.save(release))
        except SnapshotFailed as failure:
            verdict = await self._ask_without_snapshot(ruled, verdict, failure)
        if verdict.lets_run:  # whatever can still be saved is worth having
            ruled = await self._follow_edit(ruled, verdict)
            await undo.save(replace(_release_of(ruled), is_quiet=True))
        return verdict

    async def _conclude_guards(self, ruled: RuledCall, verdict: Verdict) -> Verdict:
        review, redactor = ruled.ruling.review, ruled.context.redactor
        if not review.results:
            return verdict
        return await self._services.guards.conclude(ruled.call, review, verdict, redactor)

    async def _commit(self, ruled: RuledCall, verdict: Verdict) -> Verdict:
        """Log the verdict and return it. If an earlier gate answered this id, return that one."""
        settled = ruled.record.settled(verdict, self._services.modes.of(ruled.call.session))
        committed = await self._services.log.commit(settled, ruled.context.redactor)
        return verdict if committed is settled else committed.verdict

    async def _remember(self, ruled: RuledCall, verdict: Verdict) -> None:
        """Keep what later events need to know of a call that may now run."""
        if not verdict.lets_run:
            return
        services, call = self._services, ruled.call
        await services.proposals.take_from(call)
        await services.footprint.on_release(call, ruled.ruling.steps, ruled.context.redactor)
        await services.followups.hold_note(call, verdict.note)

    # Asking

    async def _ask(self, ruled: RuledCall) -> Verdict:
        """Wait for the person, or in auto mode for the judge too. With neither, answer at once."""
        services, context, ruling = self._services, ruled.context, ruled.ruling
        is_auto = services.modes.of(ruled.call.session) is Mode.AUTO
        unattended = without_console(ruled.call, ruling.matches, context.policy.settings)
        if not (services.asks.has_console or is_auto):
            return unattended
        if earlier := await self._start_waiting(ruled):
            return earlier
        call = await services.undo.with_targets(ruled.call, ruling.steps, context.caller)
        ask = Ask(ruled.record.id, call, ruling.matches, context.ask_timeout, steps=ruling.steps)
        if not is_auto:
            return await services.asks.wait(ask, context.caller)
        judged = await services.judge.decide(
            ask,
            context,
            unattended=unattended,
            remembered=await self._rules_already_allowed(ruled),
            preview=await services.undo.preview_for_judge(call, ruling.steps, context.policy),
        )
        return by_mode(judged, ruling.matches)

    async def _ask_without_snapshot(
        self, ruled: RuledCall, first: Verdict, failure: SnapshotFailed
    ) -> Verdict:
        """Ask whether to run a call that cannot be undone. An earlier edit or note stays."""
        if not self._services.asks.has_console:
            return failure.refusal
        context, ruling = ruled.context, ruled.ruling
        matches = (failure.match, *ruling.matches)
        ask = Ask(ruled.record.id, ruled.call, matches, context.ask_timeout, steps=ruling.steps)
        second = await self._wait_for_person(ruled, ask)
        rewritten, note = second.rewritten or first.rewritten, second.note or first.note
        return _with_details(replace(second, rewritten=rewritten, note=note), failure.details)

    async def _wait_for_person(self, ruled: RuledCall, ask: Ask) -> Verdict:
        if earlier := await self._start_waiting(ruled):
            return earlier
        return await self._services.asks.wait(ask, ruled.context.caller)

    async def _start_waiting(self, ruled: RuledCall) -> Verdict | None:
        """Log the call as waiting. Return its verdict instead, if an earlier gate gave one."""
        verdict = await self._commit(ruled, WAITING)
        return None if verdict.outcome is Outcome.WAITING else verdict

    async def _rules_already_allowed(self, ruled: RuledCall) -> set[str]:
        """Return the rules whose every match the person has allowed before."""
        call, ruling = ruled.call, ruled.ruling
        session_rules = await self._session_rules(call, ruling)
        allowed = remembered_allows(
            call, ruling, self._services.approvals, ruled.context.project.root, session_rules
        ).by
        still_asking = {match.rule for match in ruling.matches if match not in allowed}
        return {match.rule for match in allowed} - still_asking

    async def mirror(self, call: Call, context: RequestContext) -> Verdict:
        """Show the agent's own permission dialog in the console. Only a person answers it."""
        source = call.command if call.kind is Kind.SHELL else call.tool
        matches = (RULES["agent-prompt"].match(source),)
        record = _draft_record("permission", call, matches, context)
        ruled = RuledCall(call, Ruling((), matches), record, context)
        is_answerable = self._services.asks.has_console and Ability.ALLOW in call.abilities
        if not (is_answerable and context.policy.settings.mirror_prompts):
            return await self._commit(ruled, LEFT_TO_DIALOG)
        ask = Ask(record.id, call, matches, context.seconds_left, is_mirror=True)
        return await self._commit(ruled, await self._wait_for_person(ruled, ask))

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
        return await self._settle(call, ruling, project_of(call))

    async def _rule(self, call: Call, project: Project, policy: Policy) -> Ruling:
        """Rule on the loop if that is quick, and in a thread if not."""
        services = self._services
        memory = {**await services.footprint.recall(call)}
        if guards := policy.settings.guards.active(call.environment):
            memory |= await services.guards.recall(call, guards)
        rule_on_call = partial(rule, call, services.folders, policy, memory, project=project)
        ruling = None
        if len(call.command) + len(call.written) <= _SMALL_CALL:
            with suppress(WouldBlock):
                ruling = rule_on_call(may_block=False)
        if ruling is None:
            ruling = await asyncio.to_thread(rule_on_call)
        if services.modes.of(call.session) is Mode.AUTO:
            return ruling.in_auto_mode(policy)
        return ruling

    async def _settle(self, call: Call, ruling: Ruling, project: Project) -> Verdict:
        return settle_ruling(
            call,
            ruling,
            self._services.approvals,
            project.root,
            session_rules=await self._session_rules(call, ruling),
            mode=self._services.modes.of(call.session),
        )

    async def _session_rules(self, call: Call, ruling: Ruling) -> Set[str]:
        """Return the rules allowed for this call in its session. A failed snapshot always asks."""
        if not ruling.matches:
            return frozenset()
        allowed = await self._services.log.allowed_rules(call.session)
        return {m.rule for m in ruling.matches if allowed.has(call, m.rule)} - {SNAPSHOT_FAILED}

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
            if not ask.is_mirror:
                verdict = await self.settle(ask.call, Ruling(ask.steps, ask.matches))
                if verdict.outcome is Outcome.ALLOWED:
                    self._services.asks.answer(ask, verdict)


def _draft_record(
    kind: records.RecordType, call: Call, matches: tuple[Match, ...], context: RequestContext
) -> Record:
    record = records.of_call(context.request.id, kind, call, matches)
    if profile := context.policy.profile:
        record.details["profile"] = profile
    return record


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
    )


def _with_details(verdict: Verdict, details: dict[str, object]) -> Verdict:
    return replace(verdict, details={**verdict.details, **details}) if details else verdict
