"""The judge's part in the gate: in auto mode it races the person to answer each ask."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from cachetools import FIFOCache

from bouncer.core import calls
from bouncer.core.calls import (
    BY_HAND,
    Call,
    Decider,
    Event,
    Level,
    Match,
    Mode,
    Outcome,
    Session,
    Verdict,
)
from bouncer.core.errors import Problem, describe
from bouncer.core.judge import chain
from bouncer.core.judge.background import background_of
from bouncer.core.judge.breaker import DenyBreaker
from bouncer.core.judge.brief import Brief, compose
from bouncer.core.judge.chain import Limits, ModelChain
from bouncer.core.judge.trace import Answer, JudgeTrace, Opinion
from bouncer.core.llm.client import Models
from bouncer.core.policy import agent_prompts, wording
from bouncer.core.redaction.redactor import SECRETS_ONLY, Redactor, is_whole
from bouncer.core.redaction.secrets import mask
from bouncer.core.session.asks import Ask, AskQueue
from bouncer.core.session.events import RequestContext
from bouncer.core.session.followups import Followups
from bouncer.core.session.modes import Modes
from bouncer.core.session.notices import Notices
from bouncer.core.settings.root import Settings
from bouncer.core.store.log import Log
from bouncer.core.store.records import Record

_KEPT_ASKS = 100
_MENTIONED = "judge.mentioned"
_IN_DIALOG = "judge.in-dialog"


@dataclass(frozen=True, slots=True)
class JudgedAsk:
    """An ask that came up in auto mode, with all that the judge has made of it."""

    ask: Ask
    trace: JudgeTrace
    redactor: Redactor
    unattended: Verdict
    """The verdict if the judge does not decide, and there is no console."""


class JudgeService:
    def __init__(
        self,
        log: Log,
        asks: AskQueue,
        notices: Notices,
        modes: Modes,
        followups: Followups,
    ) -> None:
        self.limits = Limits()
        self.models = Models()
        self.breaker = DenyBreaker(log.memory)
        self.paused: set[Session] = set()
        self._log = log
        self._asks = asks
        self._notices = notices
        self._modes = modes
        self._followups = followups
        self._judged: FIFOCache[str, JudgedAsk] = FIFOCache(_KEPT_ASKS)
        self._latest_id = ""
        self._under_way: dict[asyncio.Task[None], JudgedAsk] = {}

    @staticmethod
    def unusable(settings: Settings) -> str | None:
        """Return why auto mode must stay off, or None if it may start."""
        return chain.unusable(settings.auto, settings.providers)

    def is_on(self, event: Event, context: RequestContext) -> bool:
        """Return whether a judge is configured, or has been while this gate ran."""
        auto = context.policy.settings.auto
        return bool(auto.models or auto.jev or self._judged)

    async def on_event(self, event: Event, context: RequestContext) -> None:
        """End a session's pause when it ends, starts afresh, or has a call allowed by hand."""
        match event:
            case calls.SessionEnded(session) | calls.SessionStarted(session, is_new_context=True):
                await self.breaker.forget(session)
                self.paused.discard(session)
            case calls.CallFinished(call) if call.session in self.paused:
                if call.correlation_id in await self._log.memory.recall(call.session, _IN_DIALOG):
                    await self.resume(call.session)  # they allowed it in the agent's own dialog

    async def decide(
        self,
        ask: Ask,
        context: RequestContext,
        *,
        unattended: Verdict,
        remembered: Collection[str],
        preview: str,
    ) -> Verdict:
        """Queue the ask, put it to the judge, and return the first answer from judge or person.

        `remembered` names the rules that need no answer. `preview` says what would be lost.
        """
        settings, session, trace = context.policy.settings, ask.call.session, JudgeTrace()
        trace.opinion = await self._reason_not_to_judge(ask, settings)
        judged = self._judged[ask.id] = JudgedAsk(ask, trace, context.redactor, unattended)
        if ask.call_record:  # the history shows the call's row, and not its prompt's
            self._judged[ask.call_record] = judged
        self._latest_id = ask.id
        if not trace.opinion:
            matches = [match for match in ask.matches if match.rule not in remembered]
            brief = partial(self._brief, ask.call, matches, settings, context.redactor, preview)
            verdict = await self._race(judged, context, brief)
        elif self._asks.has_console:
            await self._log.count_as_asked(ask.id)
            verdict = await self._asks.wait(ask, context.caller)
        else:
            verdict = unattended
        if verdict.approves and verdict.decided_by in BY_HAND:
            await self.resume(session)
        elif verdict.outcome is Outcome.DEFERRED and session in self.paused:
            await self._log.memory.remember(session, _IN_DIALOG, {ask.call.correlation_id: 1})
        return replace(verdict, details={**verdict.details, "judge": trace.as_json()})

    def judged(self, call_id: str | None) -> JudgedAsk | None:
        """Return a recently judged ask by its id, or the very last one for None."""
        return self._judged.get(call_id or self._latest_id)

    def mode_changed(self) -> None:
        """Take back from the judge each ask whose session has left auto mode."""
        for judged in self._under_way.values():
            if self._modes.of(judged.ask.call.session) is not Mode.AUTO:
                self._take_back(judged, "the mode changed")

    async def resume(self, session: Session | None) -> None:
        """End a session's pause, or with None every pause."""
        sessions = [session] if session else list(await self.breaker.pauses())
        for each in sessions:
            self.paused.discard(each)
            await self.breaker.resume(each)
            await self._log.memory.forget(each, _IN_DIALOG)
        self._notices.changes.signal()

    async def overrule(self, record_id: str) -> bool:
        """Let the agent's retry of a call that the judge denied pass, once."""
        record = await self._log.get(record_id)
        if (record.outcome, record.decided_by) != (Outcome.BLOCKED, Decider.JUDGE):
            return False
        call = judged.ask.call if (judged := self._judged.get(record.id)) else _exact_call(record)
        await self._followups.allow_once(call)
        if judged:
            judged.trace.is_overruled = True
        await self._log.add_details(record.id, {"judge": {"overruled": True}}, SECRETS_ONLY)
        await self.resume(call.session)
        return True

    async def close(self) -> None:
        for task in self._under_way:
            task.cancel()
        await asyncio.gather(*self._under_way, return_exceptions=True)
        await self.models.close()

    async def _race(
        self, judged: JudgedAsk, context: RequestContext, brief: Callable[[], Awaitable[Brief]]
    ) -> Verdict:
        """Start the judge and wait for the ask's answer. Record it if the judge was too late."""
        task = asyncio.create_task(self._ask_models(judged, context.policy.settings, brief))
        self._under_way[task] = judged
        task.add_done_callback(self._under_way.pop)
        verdict = await self._asks.wait(judged.ask, context.caller, is_with_judge=True)
        trace = judged.trace
        would_decide = not trace.opinion or trace.opinion.answer in (Answer.ALLOW, Answer.DENY)
        if would_decide and verdict.decided_by is not Decider.JUDGE:
            trace.discarded = trace.discarded or _what_came_first(verdict)
        return verdict

    async def _reason_not_to_judge(self, ask: Ask, settings: Settings) -> Opinion | None:
        for match in ask.matches:
            if match.mode_proof or match.level is Level.DENY:
                return Opinion(Answer.ALWAYS_ASK, f"Only you answer rule {match.rule}.")
        if agent_prompts.is_reserved(ask.matches):
            cause = next(m.summary for m in ask.matches if m.rule in agent_prompts.RESERVED)
            return Opinion(Answer.ALWAYS_ASK, f"Only you answer this prompt. {cause}")
        if ask.call.kind is calls.Kind.MCP and not settings.mcp.judge:
            return Opinion(Answer.ALWAYS_ASK, "Only you answer MCP calls: `mcp.judge` is off.")
        if why := (await self.breaker.pauses()).get(ask.call.session):
            self.paused.add(ask.call.session)
            return Opinion(Answer.PAUSED, f"Auto mode is paused after {why}.")
        return None

    async def _brief(
        self,
        call: Call,
        asks: Sequence[Match],
        settings: Settings,
        redactor: Redactor,
        preview: str,
    ) -> Brief:
        known = await background_of(call, self._log.memory, redactor.for_other_text())
        known = replace(known, environment=settings.auto.environment, preview=preview)
        return await asyncio.to_thread(compose, call, asks, known, redactor)

    async def _ask_models(
        self, judged: JudgedAsk, settings: Settings, brief: Callable[[], Awaitable[Brief]]
    ) -> None:
        ask, trace = judged.ask, judged.trace
        models = ModelChain(self.models, settings.auto, settings.providers, self.limits, trace)
        try:
            opinion = await models.ask(await brief(), ask.call.provider)
        except Exception as error:  # a fault of ours must not leave the ask held
            trace.label = "outage"
            opinion = trace.opinion = Opinion(Answer.NONE, f"Outage: {mask(describe(error))}")
        is_decisive = self._deliver(judged, opinion)
        self._notices.changes.signal()
        with suppress(Exception):  # a failing log shows when the gate commits the verdict
            await self._record_result(judged, opinion if is_decisive else None)

    def _deliver(self, judged: JudgedAsk, opinion: Opinion) -> bool:
        """Answer the ask with the opinion, or else hand it over. Return whether it decided."""
        ask = judged.ask
        if self._modes.of(ask.call.session) is not Mode.AUTO:
            judged.trace.discarded = judged.trace.discarded or "the mode changed"
        if not judged.trace.discarded and (verdict := _verdict(ask, opinion)):
            return self._asks.answer(ask, verdict)
        self._hand_over(judged)
        return False

    async def _record_result(self, judged: JudgedAsk, decisive: Opinion | None) -> None:
        """Count the opinion towards a pause, log the trace, and report a failed first stage."""
        session, trace = judged.ask.call.session, judged.trace
        if judged.ask in self._asks.waiting:
            await self._log.count_as_asked(judged.ask.id)
            self._notices.changes.signal()
        if decisive and decisive.answer is Answer.ALLOW:
            await self.breaker.end_streak(session)
        elif decisive and (why := await self.breaker.count_deny(session)):
            self._pause(session, why)
        await self._log.add_details(judged.ask.id, {"judge": trace.as_json()}, judged.redactor)
        await self.breaker.note_failures(trace)
        failure = (trace.first_stage or {}).get("failure")
        if failure and not await self._log.memory.recall(session, _MENTIONED):
            self._notices.announce(f"The judge's first stage failed: {failure}", is_problem=True)
            await self._log.memory.remember(session, _MENTIONED, {"first stage": 1})

    def _pause(self, session: Session, why: str) -> None:
        self.paused.add(session)
        self._notices.announce(
            f"Auto mode paused after {why}. Allow a call, or press A, to resume."
        )
        for judged in self._under_way.values():
            if judged.ask.call.session == session:
                self._take_back(judged, "auto mode paused")

    def _take_back(self, judged: JudgedAsk, cause: str) -> None:
        if not (judged.trace.opinion or judged.trace.discarded):
            judged.trace.discarded = cause
            self._hand_over(judged)

    def _hand_over(self, judged: JudgedAsk) -> None:
        """Pass the ask to the person, or answer it as unattended if there is no console."""
        if self._asks.has_console:
            self._asks.release(judged.ask)
        else:
            self._asks.answer(judged.ask, judged.unattended)


def _verdict(ask: Ask, opinion: Opinion) -> Verdict | None:
    if opinion.answer is Answer.ALLOW:
        verdict = Verdict(Outcome.ALLOWED, Decider.JUDGE, without_mode=Level.ASK)
        return replace(verdict, leaves_to_agent=ask.call.leaves_sandbox)  # that is the person's
    if opinion.answer is not Answer.DENY:
        return None
    first, *others = ask.matches
    explained = replace(first, summary=f"{first.summary} {opinion.reason}".strip())
    told = wording.denied_by_rule(ask.call, [explained, *others])
    return Verdict(Outcome.BLOCKED, Decider.JUDGE, told, without_mode=Level.ASK)


def _what_came_first(verdict: Verdict) -> str:
    return "you answered first" if verdict.decided_by in BY_HAND else "the call had ended"


def _exact_call(record: Record) -> Call:
    """Rebuild a call from its record. Raise `Problem` if the record lacks a secret or a text."""
    call = record.call
    if call.kind not in (calls.Kind.SHELL, calls.Kind.READ) or not is_whole(call.command):
        raise Problem("the log does not hold all of that call, so it cannot be overruled")
    return call
