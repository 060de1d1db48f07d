"""The gate: every event, through the stages, in order."""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from bouncer.core import calls, ruling
from bouncer.core.agents import ADAPTERS
from bouncer.core.calls import Call, Decider, Event, Kind, Match, Mode, Outcome, Session, Verdict
from bouncer.core.config.configs import Configs
from bouncer.core.config.policy import Policy
from bouncer.core.desk import Ask, Desk
from bouncer.core.errors import Problem, describe
from bouncer.core.folders import Folders
from bouncer.core.followups import Followups
from bouncer.core.footprint import Footprint
from bouncer.core.judge.auto import Auto
from bouncer.core.modes import Modes
from bouncer.core.pipe.caller import Caller
from bouncer.core.pipe.protocol import Request
from bouncer.core.policy import matching, wording
from bouncer.core.policy.rules import RULES
from bouncer.core.policy.settle import SAFE, Remembered, settle, without_console
from bouncer.core.ruling import Ruling
from bouncer.core.sessions import Sessions
from bouncer.core.store import records
from bouncer.core.store.log import Log
from bouncer.core.store.records import Record

T = TypeVar("T")

_SMALL_PAYLOAD = 2 * 1024
_DEADLINE_MARGIN = 5


class Gate:
    def __init__(self, folders: Folders, log: Log, desk: Desk) -> None:
        self.folders = folders
        self.log = log
        self.desk = desk
        self.modes = Modes()
        self.sessions = Sessions()
        self.configs = Configs(folders)
        self.footprint = Footprint(log.memory)
        self.followups = Followups(log.memory)
        self.allow_once = self.followups.allow_once
        self.auto = Auto(log, desk, self.modes, self.allow_once)

    async def handle(self, request: Request, caller: Caller) -> bytes:
        """The agent's reply. Whatever is raised reaches the client, which denies a tool call."""
        event = None
        try:
            event = await _sized(request, lambda: _adapt(request))
            self.sessions.note(event)
            await self.auto.note(event)
            match event:
                case Call():
                    call = await self.footprint.located(event)
                    verdict = await self._decide(call, request, caller)
                case calls.OwnPrompt(call):
                    verdict = await self._mirror(call, request, caller)
                case _:
                    verdict = await self._take_note(event, request)
        except Exception as error:
            with suppress(Exception):  # the log itself may be what failed
                await self.log.commit(_fault_record(request, event, describe(error)))
            raise
        finally:
            if not isinstance(event, calls.Heartbeat):
                self.desk.on_change()
        mode = self.modes.of(calls.session_of(event))
        return ADAPTERS[request.agent].reply(request.event, verdict, mode, request.payload)

    async def _decide(self, call: Call, request: Request, caller: Caller) -> Verdict:
        policy, mode = self.policy_for(call), self.modes.of(call.session)
        ruled = await self.rule(call, policy)
        matches = ruled.matches
        if mode is Mode.AUTO:
            matches += matching.in_order(matching.always_asked(ruled.steps, policy), policy)
        record = await _sized(request, lambda: records.of_call(request.id, "call", call, matches))
        if caller.gone.done():
            return await self._commit(record, calls.ABANDONED)
        verdict = SAFE if ruled.is_safe and not matches else await self.settle(call, matches)
        if verdict.outcome is Outcome.WAITING:
            verdict = await self._ask(call, matches, policy, record, request, caller)
        verdict = await self._commit(record, verdict, mode)
        if verdict.outcome in (Outcome.ALLOWED, Outcome.DEFERRED):
            await self.footprint.released(call, ruled.steps)
            if verdict.note:
                await self.followups.hold_note(verdict.rewritten or call, verdict.note)
        return verdict

    def policy_for(self, call: Call) -> Policy:
        return self.configs.policy_for(
            call.cwd,
            agent=call.session.agent,
            subagent=call.subagent,
            environment=call.environment,
            started_in=call.started_in,
        )

    async def rule(self, call: Call, policy: Policy | None = None) -> Ruling:
        """On the loop where that is quick, and in a thread where it is not."""
        arguments = (
            call,
            self.folders,
            policy or self.policy_for(call),
            await self.footprint.recall(call),
        )
        if len(call.command) + len(call.written) <= _SMALL_PAYLOAD:
            with suppress(ruling.WouldBlock):
                return ruling.rule(*arguments, may_block=False)
        return await asyncio.to_thread(ruling.rule, *arguments)

    async def settle(self, call: Call, matches: tuple[Match, ...]) -> Verdict:
        if not matches:
            return calls.NO_OPINION
        rules = await self.log.allowed_rules(call)
        remembered = Remembered({m: Decider.SESSION for m in matches if m.rule in rules})
        return settle(call, matches, self.modes.of(call.session), remembered)

    async def _ask(
        self,
        call: Call,
        matches: tuple[Match, ...],
        policy: Policy,
        record: Record,
        request: Request,
        caller: Caller,
    ) -> Verdict:
        if (note := await self.followups.take_pass(call)) is not None:
            return Verdict(Outcome.ALLOWED, Decider.PERSON, note=note)
        unattended = without_console(call, matches, policy.settings)
        is_judged = self.modes.of(call.session) is Mode.AUTO
        if not (self.desk.is_attended or is_judged):
            return unattended
        if (earlier := await self._commit(record, calls.WAITING)).outcome is not Outcome.WAITING:
            return earlier  # the gate before this one answered it
        timeout = min(policy.settings.ask_timeout, request.deadline - _DEADLINE_MARGIN)
        ask = Ask(request.id, call, matches, timeout)
        if not is_judged:
            return await self.desk.wait(ask, caller)
        remembered = await self.log.allowed_rules(call)
        return await self.auto.decide(
            ask, caller, policy, unattended=unattended, remembered=remembered
        )

    async def _commit(self, record: Record, verdict: Verdict, mode: Mode | None = None) -> Verdict:
        """The verdict that stands: this one, unless the id was answered before."""
        settled = record.settled(verdict, mode)
        committed = await self.log.commit(settled)
        return verdict if committed is settled else committed.verdict

    async def _mirror(self, call: Call, request: Request, caller: Caller) -> Verdict:
        matches = (
            RULES["agent-prompt"].match(call.command if call.kind is Kind.SHELL else call.tool),
        )
        record = await _sized(
            request, lambda: records.of_call(request.id, "permission", call, matches)
        )
        is_answerable = self.desk.is_attended and calls.Ability.ALLOW in call.abilities
        if not (is_answerable and self.policy_for(call).settings.mirror_prompts):
            return await self._commit(record, calls.LEFT_TO_DIALOG)
        if (earlier := await self._commit(record, calls.WAITING)).outcome is not Outcome.WAITING:
            return earlier
        ask = Ask(request.id, call, matches, request.deadline - _DEADLINE_MARGIN, is_mirror=True)
        return await self._commit(record, await self.desk.wait(ask, caller))

    async def _take_note(self, event: Event, request: Request) -> Verdict:
        await self.footprint.note(event)
        await self.followups.note(event)
        match event:
            case calls.CallFinished(call, failed):
                self.desk.clear_mirrors(call.session, call)
                await self.log.note_result(call, failed=failed)
                return replace(calls.NO_OPINION, note=await self.followups.take_note(call))
            case calls.UserPrompt(session):
                self.desk.clear_mirrors(session)
                await self.log.commit(
                    await _sized(request, lambda: records.of_prompt(request.id, event))
                )
            case calls.SessionStarted():
                await self.log.commit(
                    records.of_session(request.id, event, ruling.reader_problem())
                )
                policy = self.configs.policy_for(
                    event.cwd, agent=event.session.agent, environment=event.environment
                )
                if policy.settings.trust_agent_made:
                    return replace(calls.NO_OPINION, note=wording.RECIPE)
            case calls.TurnEnded(session):
                self.desk.clear_mirrors(session)
            case calls.SessionEnded(session):
                self.desk.clear_mirrors(session)
                await self.log.forget_allows(session)
                if session in self.modes.by_session:
                    await self.switch_mode(session, self.modes.for_all, "the session ended")
        return calls.NO_OPINION

    async def switch_mode(self, session: Session | None, mode: Mode, cause: str) -> None:
        """No session means all of them."""
        self.modes.set(session, mode)
        self.auto.mode_changed()
        self.desk.on_change()
        await self.log.commit(records.of_mode(session, mode, cause))
        await self.settle_again()

    async def settle_again(self) -> None:
        """Release the waiting calls that a new mode or a new approval covers."""
        for ask in self.desk.asks:
            if not ask.is_mirror:
                verdict = await self.settle(ask.call, ask.matches)
                if verdict.outcome is Outcome.ALLOWED:
                    self.desk.answer(ask, verdict)


def _adapt(request: Request) -> Event:
    if request.problem:
        raise Problem(request.problem)
    if request.agent not in ADAPTERS:
        raise Problem(f"there is no adapter for an agent called {request.agent!r}")
    environment = {**request.environment}
    environment["HOME"] = environment.get("HOME") or os.path.expanduser("~")
    return ADAPTERS[request.agent].read(request.event, request.payload, environment)


async def _sized(request: Request, work: Callable[[], T]) -> T:
    """Work on a large payload leaves the loop, so that it holds up no other call."""
    return work() if len(request.payload) <= _SMALL_PAYLOAD else await asyncio.to_thread(work)


def _fault_record(request: Request, event: Event | None, cause: str) -> Record:
    adapter = ADAPTERS.get(request.agent)
    if not adapter or request.event != adapter.tool_event:
        return records.of_fault(request.id, request.agent, request.event, cause)
    unknown = Call(Session(request.agent, ""), "", "", Kind.OTHER, "")
    call = event if isinstance(event, Call) else unknown
    record = records.of_call(request.id, "call", call, [RULES["gate-fault"].match("")])
    return record.settled(Verdict(Outcome.BLOCKED, Decider.RULE, wording.fault(cause)))
