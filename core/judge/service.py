"""Auto mode as the gate sees it: the judge races the person and the mode for each ask."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from bouncer.core import calls
from bouncer.core.calls import Call, Decider, Event, Level, Match, Mode, Outcome, Session, Verdict
from bouncer.core.errors import Problem, describe
from bouncer.core.judge import chain
from bouncer.core.judge.breaker import DenyBreaker
from bouncer.core.judge.brief import Brief, compose
from bouncer.core.judge.chain import Limits, Panel
from bouncer.core.judge.history import History
from bouncer.core.judge.trace import Answer, Hearing, Opinion
from bouncer.core.llm.client import Models
from bouncer.core.pipe.caller import Caller
from bouncer.core.policy import wording
from bouncer.core.policy.model import Policy
from bouncer.core.redaction.redactor import SECRETS_ONLY, Redactor, is_whole
from bouncer.core.redaction.secrets import mask
from bouncer.core.session.asks import Ask, AskQueue
from bouncer.core.session.followups import Followups
from bouncer.core.session.modes import Modes
from bouncer.core.session.notices import Notices
from bouncer.core.settings.root import Settings
from bouncer.core.store.log import Log
from bouncer.core.store.records import Record

_KEPT_CASES = 100
_MENTIONED, _IN_DIALOG = "judge.mentioned", "judge.in-dialog"


@dataclass(frozen=True, slots=True)
class Case:
    ask: Ask
    hearing: Hearing
    redactor: Redactor
    unattended: Verdict
    """What an ask comes to with no console."""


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
        self._history = History(log.memory)
        self._cases: dict[str, Case] = {}
        self._thinking: dict[asyncio.Task[None], Case] = {}

    @staticmethod
    def unusable(settings: Settings) -> str | None:
        """Why auto mode must stay off, if it must."""
        return chain.unusable(settings.auto, settings.providers)

    async def note(self, event: Event, redactor: Redactor) -> None:
        """In every mode, so that the judge knows the session from its start."""
        await self._history.note(event, redactor)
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
        caller: Caller,
        policy: Policy,
        *,
        unattended: Verdict,
        redactor: Redactor,
        remembered: Collection[str] = (),
        preview: str = "",
    ) -> Verdict:
        """In place of `AskQueue.wait`. `remembered` names the rules that need no answer."""
        case, session = Case(ask, Hearing(), redactor, unattended), ask.call.session
        hearing = case.hearing
        hearing.opinion = await self._reason_not_to_judge(ask, policy.settings)
        self._cases[ask.id] = case
        if len(self._cases) > _KEPT_CASES:
            del self._cases[next(iter(self._cases))]
        if hearing.opinion:
            verdict = await self._asks.wait(ask, caller) if self._asks.has_console else unattended
        else:
            asks = [match for match in ask.matches if match.rule not in remembered]
            brief = partial(self._brief, ask.call, asks, policy.settings, redactor, preview)
            task = asyncio.create_task(self._think(case, policy.settings, brief))
            self._thinking[task] = case
            task.add_done_callback(self._thinking.pop)
            verdict = await self._asks.wait(ask, caller, is_held=True)
            if not hearing.opinion or (
                hearing.opinion.answer in (Answer.ALLOW, Answer.DENY)
                and verdict.decided_by is not Decider.JUDGE
            ):
                hearing.discarded = hearing.discarded or _what_came_first(verdict)
        if verdict.approves and verdict.decided_by is Decider.PERSON:
            await self.resume(session)
        elif verdict.outcome is Outcome.DEFERRED and session in self.paused:
            await self._log.memory.remember(session, _IN_DIALOG, {ask.call.correlation_id: 1})
        return replace(verdict, details={**verdict.details, "judge": hearing.as_json()})

    def case(self, call_id: str | None) -> Case | None:
        """One of the latest. No id means the very last."""
        return self._cases.get(call_id or next(reversed(self._cases), ""))

    def mode_changed(self) -> None:
        for case in self._thinking.values():
            if self._modes.of(case.ask.call.session) is not Mode.AUTO:
                self._take_back(case, "the mode changed")

    async def resume(self, session: Session | None) -> None:
        """No session means all of them."""
        for each in [session] if session else await self.breaker.pauses():
            self.paused.discard(each)
            await self.breaker.resume(each)
            await self._log.memory.forget(each, _IN_DIALOG)
        self._notices.changes.signal()

    async def overrule(self, record_id: str) -> bool:
        """Let the agent's retry of a call that the judge denied pass, once."""
        record = await self._log.get(record_id)
        if (record.outcome, record.decided_by) != (Outcome.BLOCKED, Decider.JUDGE):
            return False
        call = case.ask.call if (case := self._cases.get(record.id)) else _exact_call(record)
        await self._followups.allow_once(call)
        if case:
            case.hearing.is_overruled = True
        await self._log.add_details(record.id, {"judge": {"overruled": True}}, SECRETS_ONLY)
        await self.resume(call.session)
        return True

    async def close(self) -> None:
        for task in self._thinking:
            task.cancel()
        await asyncio.gather(*self._thinking, return_exceptions=True)
        await self.models.close()

    async def _reason_not_to_judge(self, ask: Ask, settings: Settings) -> Opinion | None:
        if mode_proof := next(
            (m for m in ask.matches if m.mode_proof or m.level is Level.DENY), None
        ):
            return Opinion(Answer.ALWAYS_ASK, f"Only you answer rule {mode_proof.rule}.")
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
        known = await self._history.background(call, redactor)
        known = replace(known, environment=settings.auto.environment, preview=preview)
        return await asyncio.to_thread(compose, call, asks, known, redactor)

    async def _think(
        self, case: Case, settings: Settings, brief: Callable[[], Awaitable[Brief]]
    ) -> None:
        ask, hearing = case.ask, case.hearing
        judges = Panel(self.models, settings.auto, settings.providers, self.limits, hearing)
        try:
            opinion = await judges.hear(await brief(), ask.call.provider)
        except Exception as error:  # a fault of ours must not leave the ask held
            hearing.label = "outage"
            opinion = hearing.opinion = Opinion(Answer.NONE, f"Outage: {mask(describe(error))}")
        is_decisive = self._deliver(case, opinion)
        self._notices.changes.signal()
        with suppress(Exception):  # a failing log shows when the gate commits the verdict
            await self._book(case, opinion if is_decisive else None)

    def _deliver(self, case: Case, opinion: Opinion) -> bool:
        """Whether the opinion decided the call."""
        ask = case.ask
        if self._modes.of(ask.call.session) is not Mode.AUTO:
            case.hearing.discarded = case.hearing.discarded or "the mode changed"
        if not case.hearing.discarded and (verdict := _verdict(ask, opinion)):
            return self._asks.answer(ask, verdict)
        self._hand_over(case)
        return False

    async def _book(self, case: Case, decisive: Opinion | None) -> None:
        session, hearing = case.ask.call.session, case.hearing
        if decisive and decisive.answer is Answer.ALLOW:
            await self.breaker.end_streak(session)
        elif decisive and (why := await self.breaker.count_deny(session)):
            self._pause(session, why)
        await self._log.add_details(case.ask.id, {"judge": hearing.as_json()}, case.redactor)
        await self.breaker.note_failures(hearing)
        failure = (hearing.first_stage or {}).get("failure")
        if failure and not await self._log.memory.recall(session, _MENTIONED):
            self._notices.announce(f"The judge's first stage failed: {failure}", is_problem=True)
            await self._log.memory.remember(session, _MENTIONED, {"first stage": 1})

    def _pause(self, session: Session, why: str) -> None:
        self.paused.add(session)
        self._notices.announce(
            f"Auto mode paused after {why}. Allow a call, or press A, to resume."
        )
        for case in self._thinking.values():
            if case.ask.call.session == session:
                self._take_back(case, "auto mode paused")

    def _take_back(self, case: Case, cause: str) -> None:
        if not (case.hearing.opinion or case.hearing.discarded):
            case.hearing.discarded = cause
            self._hand_over(case)

    def _hand_over(self, case: Case) -> None:
        if self._asks.has_console:
            self._asks.release(case.ask)
        else:
            self._asks.answer(case.ask, case.unattended)


def _verdict(ask: Ask, opinion: Opinion) -> Verdict | None:
    if opinion.answer is Answer.ALLOW:
        return Verdict(Outcome.ALLOWED, Decider.JUDGE, without_mode=Level.ASK)
    if opinion.answer is not Answer.DENY:
        return None
    first, *others = ask.matches
    explained = replace(first, summary=f"{first.summary} {opinion.reason}".strip())
    told = wording.denied_by_rule(ask.call, [explained, *others])
    return Verdict(Outcome.BLOCKED, Decider.JUDGE, told, without_mode=Level.ASK)


def _what_came_first(verdict: Verdict) -> str:
    return "you answered first" if verdict.decided_by is Decider.PERSON else "the call had ended"


def _exact_call(record: Record) -> Call:
    """For a call that another gate judged. A secret or a file's text is not in its record."""
    call = record.call
    if call.kind not in (calls.Kind.SHELL, calls.Kind.READ) or not is_whole(call.command):
        raise Problem("the log does not hold all of that call, so it cannot be overruled")
    return call
