"""The gate: every event, through the stages, in order."""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from bouncer.core import calls, ruling
from bouncer.core.agents import ADAPTERS
from bouncer.core.calls import Call, Decider, Event, Kind, Match, Mode, Outcome, Session, Verdict
from bouncer.core.desk import Ask, Desk
from bouncer.core.errors import Problem, describe
from bouncer.core.folders import Folders
from bouncer.core.modes import Modes
from bouncer.core.pipe.caller import Caller
from bouncer.core.pipe.protocol import Request
from bouncer.core.policy import wording
from bouncer.core.policy.config import ConfigFile
from bouncer.core.policy.rules import RULES
from bouncer.core.policy.settle import settle, without_console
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
        self.config = ConfigFile(folders.config_file)
        self.latest_session: Session | None = None
        self.has_latest_ended = False

    async def handle(self, request: Request, caller: Caller) -> bytes:
        """The agent's reply. Whatever is raised reaches the client, which denies a tool call."""
        event = None
        try:
            event = await _sized(request, lambda: _adapt(request))
            self._note_activity(event)
            match event:
                case Call():
                    verdict = await self._decide(event, request, caller)
                case calls.OwnPrompt(call):
                    verdict = await self._mirror(call, request, caller)
                case _:
                    verdict = calls.NO_OPINION
                    await self._take_note(event, request)
        except Exception as error:
            with suppress(Exception):  # the log itself may be what failed
                await self.log.commit(_fault_record(request, event, describe(error)))
            raise
        finally:
            if not isinstance(event, calls.Heartbeat):
                self.desk.on_change()
        mode = self.modes.of(calls.session_of(event))
        return ADAPTERS[request.agent].reply(request.event, verdict, mode)

    async def _decide(self, call: Call, request: Request, caller: Caller) -> Verdict:
        matches = await _sized(request, lambda: ruling.matches_for(call, self.folders))
        record = await _sized(request, lambda: records.of_call(request.id, "call", call, matches))
        verdict = calls.ABANDONED if caller.gone.done() else await self._settle(call, matches)
        if verdict.outcome is not Outcome.WAITING:
            return await self._commit(record, verdict)
        settings = self.config.current().settings
        if not self.desk.is_attended:
            use_dialog = settings.no_console == "agent"
            return await self._commit(record, without_console(call, matches, use_dialog=use_dialog))
        timeout = min(settings.ask_timeout, request.deadline - _DEADLINE_MARGIN)
        return await self._ask(Ask(request.id, call, matches, timeout), record, caller)

    async def _settle(self, call: Call, matches: tuple[Match, ...]) -> Verdict:
        remembered = await self.log.allowed_rules(call) if matches else ()
        return settle(call, matches, remembered, self.modes.of(call.session))

    async def _ask(self, ask: Ask, record: Record, caller: Caller) -> Verdict:
        verdict = await self._commit(record, calls.WAITING)
        if verdict.outcome is not Outcome.WAITING:
            return verdict  # an earlier gate answered it
        return await self._commit(record, await self.desk.wait(ask, caller))

    async def _commit(self, record: Record, verdict: Verdict) -> Verdict:
        """The verdict that stands: this one, unless the id was answered before."""
        settled = record.settled(verdict)
        committed = await self.log.commit(settled)
        return verdict if committed is settled else committed.verdict

    async def _mirror(self, call: Call, request: Request, caller: Caller) -> Verdict:
        matches = (
            RULES["agent-prompt"].match(call.command if call.kind is Kind.SHELL else call.tool),
        )
        record = await _sized(
            request, lambda: records.of_call(request.id, "permission", call, matches)
        )
        if not (self.desk.is_attended and self.config.current().settings.mirror_prompts):
            return await self._commit(record, calls.LEFT_TO_DIALOG)
        timeout = request.deadline - _DEADLINE_MARGIN
        return await self._ask(
            Ask(request.id, call, matches, timeout, is_mirror=True), record, caller
        )

    def _note_activity(self, event: Event) -> None:
        if isinstance(event, Call | calls.UserPrompt | calls.SessionStarted):
            self.latest_session, self.has_latest_ended = event.session, False
        elif isinstance(event, calls.SessionEnded) and event.session == self.latest_session:
            self.has_latest_ended = True

    async def _take_note(self, event: Event, request: Request) -> None:
        match event:
            case calls.CallFinished(call, failed):
                self.desk.clear_mirrors(call.session, call)
                await self.log.note_result(call, failed=failed)
            case calls.UserPrompt(session):
                self.desk.clear_mirrors(session)
                await self.log.commit(
                    await _sized(request, lambda: records.of_prompt(request.id, event))
                )
            case calls.SessionStarted():
                await self.log.commit(
                    records.of_session(request.id, event, ruling.reader_problem())
                )
            case calls.TurnEnded(session):
                self.desk.clear_mirrors(session)
            case calls.SessionEnded(session):
                self.desk.clear_mirrors(session)
                await self.log.forget_allows(session)
                if session in self.modes.by_session:
                    await self.switch_mode(session, self.modes.for_all, "the session ended")

    # What a person can do beyond answering. Nothing that arrives on the pipe leads to an approval.

    async def allow_for_session(self, ask: Ask) -> None:
        if self.desk.answer(ask, ask.allowed()):
            await self.log.remember_allow(ask.id, ask.call, ask.matches)
            await self._settle_again()

    async def switch_mode(self, session: Session | None, mode: Mode, cause: str) -> None:
        """No session means all of them."""
        self.modes.set(session, mode)
        self.desk.on_change()
        await self.log.commit(records.of_mode(session, mode, cause))
        await self._settle_again()

    async def _settle_again(self) -> None:
        for ask in self.desk.asks:
            if (
                not ask.is_mirror
                and (verdict := await self._settle(ask.call, ask.matches)).approves
            ):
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
