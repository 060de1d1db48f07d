"""The agent's own permission prompts: who answers each, and what that means for its call's record.

Start at `Mirror.answer`.
"""

import asyncio
from dataclasses import dataclass, replace

from bouncer.core.agents import ADAPTERS
from bouncer.core.calls import (
    LEFT_TO_DIALOG,
    NO_OPINION,
    WAITING,
    WAITS_IN_DIALOG,
    Ability,
    Call,
    CallFinished,
    Decider,
    Kind,
    Match,
    Mode,
    Outcome,
    OwnPrompt,
    Verdict,
)
from bouncer.core.config.approval_scopes import covers
from bouncer.core.gate.gate import Gate, draft_record
from bouncer.core.gate.remembered import as_kept_for_session
from bouncer.core.gate.services import Services
from bouncer.core.gate.settling import with_unmatched_approved
from bouncer.core.policy import agent_prompts, autopilot, mcp
from bouncer.core.policy.parts import parts_of
from bouncer.core.policy.rules import RULES
from bouncer.core.ruling import Ruling
from bouncer.core.session.asks import Ask
from bouncer.core.session.countdown import Countdown
from bouncer.core.session.events import RequestContext
from bouncer.core.session.released import ReleasedCall
from bouncer.core.store.records import Record
from bouncer.core.undo.triggers import only_reads

_TOO_LATE = replace(LEFT_TO_DIALOG, details={"too_late": True})
_RECENT_RECORDS = 50


@dataclass(frozen=True)
class _RuledPrompt:
    prompt: OwnPrompt
    ruling: Ruling
    """The call's steps, with the prompt's labels as matches."""
    released: ReleasedCall | None
    """None if no gate saw the call, or another hook has changed it since."""
    record: Record
    context: RequestContext

    @property
    def call(self) -> Call:
        return self.prompt.call

    @property
    def is_routine(self) -> bool:
        """Whether nothing asks but the agent's defaults."""
        return all(match.rule == agent_prompts.ROUTINE for match in self.ruling.matches)

    @property
    def as_missed(self) -> Ask:
        """The ask to list if nobody answers. A retry is known by the call that comes first."""
        call = self.call
        if self.released:
            call = replace(self.released.call, leaves_sandbox=call.leaves_sandbox)
        record_id = self.released.record_id if self.released else self.record.id
        return Ask(record_id, call, self.ruling.matches, steps=self.ruling.steps)


class Mirror:
    """Answers the agent's own prompts, or shows them in the console."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._gate = Gate(services)

    async def answer(self, prompt: OwnPrompt, context: RequestContext) -> Verdict:
        """Return the answer to a prompt, once it is in the log and in its call's record."""
        if not (new := self._as_new_dialog(prompt)):
            return NO_OPINION
        ruled = await self._rule(new, context)
        verdict = await self._settle(ruled)
        if verdict.outcome is Outcome.WAITING and not new.is_certain:
            if ruled.released:
                ruled.released.prompt_id = None  # a notice follows if it does ask
            return NO_OPINION
        if verdict.outcome is Outcome.WAITING:
            verdict = await self._ask(ruled)
        if not (ruled.released and ruled.released.has_run):
            await self._services.missed.follow(ruled.as_missed, verdict)
        if not ruled.released:
            return await self._commit(ruled, verdict)
        async with ruled.released.amending:
            ruled.released.answer = verdict
            if ruled.released.was_denied_too_late:
                verdict = replace(_TOO_LATE, asked=verdict.asked)
            verdict = ruled.released.answer = await self._commit(ruled, verdict)
            await self._amend_call(ruled, ruled.released, verdict)
        return verdict

    async def finish(self, finished: CallFinished, context: RequestContext) -> None:
        """Withdraw the prompt of a call that has run, and correct a record that says it did not."""
        services = self._services
        services.asks.clear_mirrors(finished.session, finished.call)
        released = services.released.finish(finished.call)
        if not (released and released.prompt_id):
            return
        async with released.amending:
            if released.was_denied_too_late:
                for record_id in (released.prompt_id, released.record_id):
                    await services.log.amend(record_id, _TOO_LATE, context.redactor)
                services.notices.announce(
                    "A call ran though it was denied here: the agent's own dialog had allowed it.",
                    is_problem=True,
                )
            elif released.is_for_autopilot and (not released.answer or released.answer.asked):
                services.sessions.prompts_allowed += 1

    # The stages

    def _as_new_dialog(self, prompt: OwnPrompt) -> OwnPrompt | None:
        """Return the prompt with its whole call, or None if it asks the person nothing new."""
        calls = self._services.released
        if not prompt.call.abilities and calls.is_known_to_be_in_dialog(prompt.call):
            return None
        if not prompt.is_early:
            return prompt
        alike = calls.under_way_like(prompt.call)
        if not alike or any(each.call.is_restricted for each in alike):
            return None
        call = replace(alike[0].call, abilities=prompt.call.abilities)
        may_pass_by_itself = only_reads(call, alike[0].steps)
        if call.kind is Kind.MCP:
            may_pass_by_itself = mcp.only_reads(call.tool)
        # Of two edits of one file, the person could be shown the wrong one.
        is_certain = prompt.is_certain and len(alike) == 1 and not may_pass_by_itself
        return replace(prompt, call=call, is_certain=is_certain)

    async def _rule(self, prompt: OwnPrompt, context: RequestContext) -> _RuledPrompt:
        released = self._services.released.prompted_for(prompt.call)
        released = released or await self._recall(prompt.call, context)
        if released:
            released.prompt_id, released.may_run_anyway = context.request.id, prompt.is_showing
        prompt = await self._examine(prompt, released, context)
        call, labels = prompt.call, agent_prompts.labels_of(prompt)
        if released and released.verdict.outcome is Outcome.ALLOWED:
            own = Ruling(released.steps, ())
        else:  # nobody has answered the rules' asks, if there are any
            own = await self._gate.rule(call)
        matches = agent_prompts.matches_for(parts_of(call, own.steps, context.policy), labels)
        source = call.command if call.kind is Kind.SHELL else call.tool
        logged = tuple(RULES[label].match(source) for label in labels)
        record = draft_record("permission", call, logged, context)
        if released:
            record.details["call"] = released.record_id
        ruling = Ruling(own.steps, (*own.matches, *matches))
        return _RuledPrompt(prompt, ruling, released, record, context)

    async def _recall(self, call: Call, context: RequestContext) -> ReleasedCall | None:
        """Return the call that an earlier gate released, if the log holds it whole."""
        recent = (await self._services.log.history(call.session, _RECENT_RECORDS)).latest
        wanted = ("call", call.tool, call.command, call.cwd)
        record = next((r for r in recent if (r.type, r.tool, r.command, r.cwd) == wanted), None)
        if record is None or record.result or not record.verdict.lets_run:
            return None
        call = replace(call, tool_call_id=record.tool_call_id, started_in=context.project.start)
        steps = tuple((await self._gate.rule(call)).steps)
        verdict = record.as_first_settled.verdict
        released = ReleasedCall(record.id, call, steps, (), verdict, is_checkpointed=False)
        self._services.released.add(released)
        return released

    async def _examine(
        self, prompt: OwnPrompt, released: ReleasedCall | None, context: RequestContext
    ) -> OwnPrompt:
        """Complete the prompt with what its call told, and with what its agent's files tell."""
        call = replace(prompt.call, started_in=context.project.start)
        if released and not released.has_twin:
            call = replace(call, tool_call_id=released.call.tool_call_id)
        prompt = replace(prompt, call=call)
        # An agent that takes an allow has dropped its routine prompt, so this is another kind.
        if call.is_remote or (released and released.is_approved_ahead):
            prompt = replace(prompt, is_routine=False)
        examine = ADAPTERS[context.request.agent].examine
        return await asyncio.to_thread(examine, prompt, context.project.root)

    async def _settle(self, ruled: _RuledPrompt) -> Verdict:
        """Return the answer that needs nobody, or else `WAITING`."""
        call, released = ruled.call, ruled.released
        if ruled.prompt.is_for_reviewer or (released and released.is_asked_in_dialog):
            return LEFT_TO_DIALOG
        if Ability.ALLOW not in call.abilities:
            return WAITS_IN_DIALOG
        if released and (decider := released.allowed_by_hand):
            await self._extend_remembered(ruled, released)
            return Verdict(Outcome.ALLOWED, decider)
        if not call.asks_a_person:
            return WAITING
        verdict = await self._gate.settle(call, ruled.ruling)
        if verdict.approves:
            return verdict
        if not ruled.is_routine:
            return WAITING
        verdict = with_unmatched_approved(
            released.verdict if released else NO_OPINION,
            call,
            ruled.ruling,
            ruled.context.policy,
            is_checkpointed=bool(released and released.is_checkpointed),
        )
        return Verdict(Outcome.ALLOWED, verdict.decided_by) if verdict.approves else WAITING

    async def _ask(self, ruled: _RuledPrompt) -> Verdict:
        """Wait for the person, or in auto mode for the judge too, or leave it to the dialog."""
        services, call, context = self._services, ruled.call, ruled.context
        in_dialog = LEFT_TO_DIALOG if call.is_headless else WAITS_IN_DIALOG
        is_judged = self._is_for_judge(ruled)
        if ruled.released and ruled.is_routine and call.asks_a_person:
            ruled.released.is_for_autopilot = autopilot.may_approve_unmatched(
                call, ruled.released.steps
            )
        if not (
            context.policy.settings.mirror_prompts and (services.asks.has_console or is_judged)
        ):
            return in_dialog
        waiting = await self._commit(ruled, replace(WAITING, asked=int(not is_judged)))
        if waiting.outcome is not Outcome.WAITING:  # an earlier gate has answered it
            return waiting
        if ruled.released:
            async with ruled.released.amending:
                await self._amend_call(ruled, ruled.released, LEFT_TO_DIALOG)
        ask = Ask(
            ruled.record.id,
            call,
            ruled.ruling.matches,
            Countdown(context.seconds_left, context.seconds_left),
            is_mirror=True,
            may_be_answered=ruled.prompt.is_showing,
            call_record=ruled.record.details.get("call"),
            steps=ruled.ruling.steps,
            secrets=context.redactor.values,
        )
        preview = ""
        if is_judged:
            preview = await services.undo.preview_for_judge(call, ask.steps, context.policy)
        if ruled.released and ruled.released.has_run:
            return replace(in_dialog, is_in_dialog=False)
        if not is_judged:
            return await services.asks.wait(ask, context.caller)
        return await services.judge.decide(
            ask, context, unattended=in_dialog, remembered=(), preview=preview
        )

    def _is_for_judge(self, ruled: _RuledPrompt) -> bool:
        if ruled.released and ruled.released.verdict.outcome is Outcome.DEFERRED:
            return False  # it has had the call already, and left it to the person
        return ruled.call.asks_a_person and self._services.modes.of(ruled.call.session) is Mode.AUTO

    async def _commit(self, ruled: _RuledPrompt, verdict: Verdict) -> Verdict:
        return await self._gate.commit(ruled.record, verdict, ruled.call.session, ruled.context)

    async def _amend_call(
        self, ruled: _RuledPrompt, released: ReleasedCall, answer: Verdict
    ) -> None:
        """Make the call's record say what came of its prompt."""
        if released.is_asked_in_dialog:
            return
        first = released.verdict
        if answer.approves and first.decided_by is not Decider.NONE and not answer.asked:
            answer = replace(first, details=answer.details)  # who passed the rules' asks says more
        details = {**answer.details, "prompted": True}
        await self._services.log.amend(
            released.record_id, replace(answer, details=details), ruled.context.redactor
        )

    async def _extend_remembered(self, ruled: _RuledPrompt, released: ReleasedCall) -> None:
        """If the person has just remembered this exact call, remember its prompt with it.

        Or they would be asked the next time, for the question that they were spared now.
        """
        services, call, steps = self._services, released.call, released.steps
        if not released.matches or released.answer:
            return
        past = await self._gate.past_answers(call, ruled.context.project)
        labels: tuple[Match, ...] = ruled.ruling.matches
        first = released.matches[0]
        if past.session.has(call, first.rule):
            kept = as_kept_for_session(call, agent_prompts.ROUTINE)
            await services.log.remember_allow(released.record_id, kept, labels)
        for approval in past.approvals:
            if not approval.prefix_length and covers(approval, first, call, steps, past.project):
                wider = replace(approval, rules=tuple(match.rule for match in labels))
                await asyncio.to_thread(services.approvals.add, wider)
