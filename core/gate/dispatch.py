"""From a request on the pipe to the agent's reply. Tool calls go on to the gate."""

from contextlib import suppress
from dataclasses import replace

from bouncer.core import calls, ruling
from bouncer.core.agents import ADAPTERS, adapt
from bouncer.core.calls import Call, Decider, Event, Kind, Mode, Outcome, Session, Verdict
from bouncer.core.errors import describe
from bouncer.core.gate import canary
from bouncer.core.gate.gate import Gate, RequestContext
from bouncer.core.gate.services import Services
from bouncer.core.pipe.caller import Caller
from bouncer.core.pipe.protocol import Request
from bouncer.core.policy import wording
from bouncer.core.policy.model import Policy
from bouncer.core.policy.rules import RULES
from bouncer.core.redaction.lookup import redactor_for
from bouncer.core.redaction.redactor import SECRETS_ONLY, Redactor
from bouncer.core.session.config_log import ConfigTrail
from bouncer.core.store import records
from bouncer.core.store.overdue import PendingRecords
from bouncer.core.store.records import Record
from bouncer.core.util.threads import run_off_loop_if_large


class Dispatch:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._gate = Gate(services)
        self.overdue = PendingRecords(self._services.log)
        self._configs = ConfigTrail(self._services.log.memory)

    async def handle(self, request: Request, caller: Caller) -> bytes:
        """Whatever is raised reaches the client, which denies a tool call."""
        event, redactor = None, SECRETS_ONLY
        try:
            event = await run_off_loop_if_large(
                len(request.payload), lambda: adapt(request, request.environment)
            )
            if request.environment.get(canary.VARIABLE):
                verdict = await canary.answer(self._services, request.id, event)
            elif isinstance(event, calls.Heartbeat | calls.SessionEnded):
                verdict = await self._without_policy(event)
            else:
                redactor = redactor_for(event, self._services.folders)
                event, policy = await self._placed(event, request, caller)
                verdict = await self._answer(
                    event, RequestContext(request, caller, policy, redactor)
                )
        except Exception as error:
            with suppress(Exception):  # the first cause is the one to tell
                await self.overdue.commit(_fault_record(request, event, error), redactor)
            if not isinstance(event, calls.UserPrompt):
                raise
            # A prompt fails open, unless it holds a secret.
            refusal = await self._services.prompts.refusal_of_secret(
                event, self._services.configs.user().settings
            )
            if not refusal:
                raise
            verdict = refusal
        finally:
            if not isinstance(event, calls.Heartbeat):
                self._services.changes.signal()
        verdict = replace(redactor.without_terms(verdict), rewritten=verdict.rewritten)
        mode = self._services.modes.of(event.session)
        return ADAPTERS[request.agent].reply(request.event, verdict, mode, request.payload)

    async def _placed(self, event: Event, request: Request, caller: Caller) -> tuple[Event, Policy]:
        """The event with its session's start and the variables that its policy names."""
        gate = self._gate
        await self._services.footprint.note(event)
        call = await self._services.footprint.located(_as_call(event))
        policy = gate.policy_for(call)
        if (environment := await caller.look_up(policy.variables)) is not request.environment:
            event = await run_off_loop_if_large(
                len(request.payload), lambda: adapt(request, environment)
            )
            call = await self._services.footprint.located(_as_call(event))
            policy = gate.policy_for(call)
        return call if isinstance(event, Call) else event, policy

    async def _answer(self, event: Event, visit: RequestContext) -> Verdict:
        gate, session = self._gate, event.session
        if self._services.sessions.get(session) is None and not _as_call(event).subagent:
            await self._start_mode(session, visit.policy)
        self._services.sessions.note(event)
        if isinstance(event, calls.OwnPrompt):
            return await gate.mirror(event.call, visit)
        if isinstance(event, Call):
            await self._services.judge.note(event, visit.redactor)
            if record := await self._configs.changed(event, visit.policy):
                await self._services.log.commit(record, visit.redactor)
            return await gate.decide(event, visit)
        verdict = await self._take_note(event, visit)
        if not verdict.lets_run:
            return verdict
        await self._services.judge.note(event, visit.redactor)
        await self._services.undo.note(event, visit.policy)
        rescued = await self._services.prompts.note(event, visit.policy.settings)
        guarded = await self._services.guards.note(event, visit.policy, visit.redactor)
        note = "\n\n".join(filter(None, [verdict.note, guarded.note]))
        footer = verdict.footer or rescued.footer or guarded.footer
        return replace(verdict, note=note, footer=footer)

    async def _take_note(self, event: Event, visit: RequestContext) -> Verdict:
        match event:
            case calls.CallFinished():
                return await self._call_finished(event, visit.redactor)
            case calls.UserPrompt():
                return await self._prompt(event, visit)
            case calls.SessionStarted():
                return await self._session_started(event, visit)
        self._services.asks.clear_mirrors(event.session)
        return calls.NO_OPINION

    async def _call_finished(self, event: calls.CallFinished, redactor: Redactor) -> Verdict:
        call = event.call
        self._services.asks.clear_mirrors(call.session, call)
        await self._services.log.add_result(event, redactor)
        return replace(calls.NO_OPINION, note=await self._services.followups.take_note(call))

    async def _prompt(self, event: calls.UserPrompt, visit: RequestContext) -> Verdict:
        self._services.asks.clear_mirrors(event.session)
        settings = visit.policy.settings
        verdict = await self._services.prompts.submit(
            visit.request.id, event, settings, visit.redactor
        )
        if verdict.lets_run:
            self._services.sessions.note_sent(event)
        return verdict

    async def _session_started(self, event: calls.SessionStarted, visit: RequestContext) -> Verdict:
        record = records.of_session(visit.request.id, event, ruling.reader_problem())
        config = records.storable(await self._configs.started(event.session, visit.policy))
        record = replace(record, details={**record.details, "config": config})
        await self._services.log.commit(record, visit.redactor)
        await self._services.followups.note(event)
        may_clear_up = visit.policy.settings.trust_agent_made and not event.is_remote
        return replace(calls.NO_OPINION, note=wording.RECIPE if may_clear_up else "")

    async def _without_policy(self, event: calls.Heartbeat | calls.SessionEnded) -> Verdict:
        gate, session = self._gate, event.session
        self._services.sessions.note(event)
        if isinstance(event, calls.SessionEnded):
            self._services.asks.clear_mirrors(session)
            await self._services.judge.note(event, SECRETS_ONLY)
            await self._services.log.forget_allows(session)
            if session in self._services.modes.by_session:
                await gate.switch_mode(session, self._services.modes.for_all, "the session ended")
        return calls.NO_OPINION

    async def _start_mode(self, session: Session, policy: Policy) -> None:
        """The user's own `start_mode` was applied to all sessions when the gate started."""
        gate, settings = self._gate, policy.settings
        usual = self._services.configs.user().settings.start_mode
        is_untouched = (
            self._services.modes.follows_profiles and self._services.modes.of(session) == usual
        )
        if not is_untouched or settings.start_mode == usual:
            return
        if settings.start_mode == "auto" and (why := self._services.judge.unusable(settings)):
            self._services.notices.announce(f"Auto mode stays off: {why}", is_problem=True)
        else:
            cause = f"start_mode in {policy.origin('start_mode')}"
            await gate.switch_mode(session, Mode(settings.start_mode), cause)


def _as_call(event: Event) -> Call:
    """Its call, or else one that stands for its session and place, to choose a policy by."""
    match event:
        case Call():
            return event
        case calls.OwnPrompt(call) | calls.CallFinished(call):
            return call
        case calls.SessionEnded(session) | calls.Heartbeat(session):
            return Call(session, "/", "", Kind.OTHER, "")
    cwd, environment = event.cwd or "/", event.environment
    return Call(
        event.session, cwd, "", Kind.OTHER, "", environment=environment, is_remote=event.is_remote
    )


def _fault_record(request: Request, event: Event | None, error: Exception) -> Record:
    adapter, cause = ADAPTERS.get(request.agent), describe(error)
    if not adapter or request.event != adapter.tool_event:
        return records.of_fault(request.id, request.agent, request.event, cause)
    unknown = Call(Session(request.agent, ""), "", "", Kind.OTHER, "")
    call = event if isinstance(event, Call) else unknown
    record = records.of_call(request.id, "call", call, [RULES["gate-fault"].match("")])
    return record.settled(Verdict(Outcome.BLOCKED, Decider.RULE, wording.fault(cause)))
