"""From a request on the pipe to the agent's reply. Start at `Dispatch.handle`."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from bouncer.core import calls
from bouncer.core.agents import ADAPTERS
from bouncer.core.calls import NO_OPINION, Call, Event, Mode, Outcome, Verdict
from bouncer.core.gate import canary, receiving
from bouncer.core.gate.faults import fault_record, redactor_after_fault
from bouncer.core.gate.gate import Gate
from bouncer.core.gate.mirror import Mirror
from bouncer.core.gate.repeats import Repeats
from bouncer.core.gate.services import Services
from bouncer.core.observe import reading
from bouncer.core.pipe.caller import Caller
from bouncer.core.pipe.protocol import Request
from bouncer.core.policy import wording
from bouncer.core.policy.model import Policy
from bouncer.core.prompts.service import refusal_of_secret
from bouncer.core.redaction.lookup import redactor_for
from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.session.events import Notes, RequestContext
from bouncer.core.store import records
from bouncer.core.store.pending import PendingRecords
from bouncer.core.util.project import project_of


class Dispatch:
    """Reads each request, tells the listeners of its event, and passes tool calls to the gate."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._gate = Gate(services)
        self._mirror = Mirror(services)
        self._repeats = Repeats()
        self.pending = PendingRecords(
            services.log, partial(services.notices.announce, is_problem=True)
        )

    async def handle(self, request: Request, caller: Caller) -> bytes:
        """Return the reply to a request. An exception reaches the hook, which denies a call."""
        event = None
        try:
            request = await receiving.identified(request, caller)
            event = await receiving.event_in(request, request.environment)
            if request.environment.get(canary.VARIABLE):
                verdict = await canary.answer(self._services, request.id, event)
            elif isinstance(event, calls.Heartbeat):
                self._services.sessions.hear_agent(event)
                verdict = NO_OPINION
            else:
                answer = partial(self._answer_request, event, request, caller)
                verdict = await self._repeats.answer_once(request, event, answer)
        except Exception as error:
            await self._log_fault(request, event, error)
            if not isinstance(event, calls.UserPrompt):
                raise
            verdict = await self._check_prompt_after_fault(event)
            if verdict.lets_run:
                raise
        finally:
            if not isinstance(event, calls.Heartbeat):
                self._services.changes.signal()
        mode = self._services.modes.of(event.session)
        return ADAPTERS[request.agent].reply(request.event, verdict, mode, request.payload)

    async def _answer_request(self, event: Event, request: Request, caller: Caller) -> Verdict:
        await self._services.footprint.follow(event)  # first: it knows where sessions began
        event, context = await self._look_up(event, request, caller)
        return _without_terms(await self._answer(event, context), context)

    async def _look_up(
        self, event: Event, request: Request, caller: Caller
    ) -> tuple[Event, RequestContext]:
        """Look up the event's project, policy and redactor, and return it completed with them."""
        services = self._services
        if isinstance(event, calls.SessionEnded):  # no file's fault may keep its allows alive
            user_policy = services.configs.user()
            return event, RequestContext(
                request, caller, project_of(event), user_policy, SECRETS_ONLY
            )
        started_in = await services.footprint.started_in(event.session)
        project = project_of(event, started_in)
        policy = services.configs.policy_of(event, project)
        environment = await caller.look_up(policy.variables)
        if environment is not request.environment:  # the config names variables that were not sent
            event = await receiving.event_in(request, environment)
            policy = services.configs.policy_of(event, project)
        if isinstance(event, Call) and started_in is not None:
            event = replace(event, started_in=started_in)
        redactor = redactor_for(event, services.folders, project)
        redactor = redactor.with_secrets(services.secrets.for_event(event))
        return event, RequestContext(request, caller, project, policy, redactor)

    async def _answer(self, event: Event, context: RequestContext) -> Verdict:
        sessions = self._services.sessions
        await self._start_mode(event, context.policy)
        await sessions.hear(event, context)
        verdict = await self._route(event, context)
        await sessions.hear_answer(event, verdict)
        return verdict

    async def _route(self, event: Event, context: RequestContext) -> Verdict:
        match event:
            case Call():
                await self._tell_listeners(event, context)
                return await self._with_retries(event, await self._gate.decide(event, context))
            case calls.OwnPrompt():
                return await self._mirror.answer(event, context)
            case calls.CallFinished():
                verdict = await self._finish_call(event, context)
            case calls.UserPrompt():
                verdict = await self._check_prompt(event, context)
            case calls.SessionStarted():
                verdict = await self._start_session(event, context)
            case calls.SessionEnded():
                verdict = await self._end_session(event)
            case _:
                self._services.asks.clear_mirrors(event.session)
                verdict = NO_OPINION
        if not verdict.lets_run:  # a blocked prompt was never said, so the judge must not hear it
            return verdict
        return _with_notes(verdict, await self._tell_listeners(event, context))

    async def _tell_listeners(self, event: Event, context: RequestContext) -> list[Notes]:
        """Tell the bookkeepers, then the features that are on, and return what they add."""
        features = [each for each in self._services.features if each.is_on(event, context)]
        listeners = [*self._services.bookkeepers, *features]
        added = [await listener.on_event(event, context) for listener in listeners]
        return [notes for notes in added if notes]

    async def _with_retries(self, call: Call, verdict: Verdict) -> Verdict:
        """Tell a refused call what the agent may retry. One that runs is told with its output."""
        if verdict.outcome is not Outcome.BLOCKED or call.subagent_id:
            return verdict
        note = await self._services.retries.take_note(call.session)
        return replace(verdict, reason=f"{verdict.reason}\n\n{note}") if note else verdict

    async def _finish_call(self, event: calls.CallFinished, context: RequestContext) -> Verdict:
        await self._mirror.finish(event, context)
        await self._services.log.add_result(event, context.redactor)
        return NO_OPINION

    async def _check_prompt(self, prompt: calls.UserPrompt, context: RequestContext) -> Verdict:
        services = self._services
        services.asks.clear_mirrors(prompt.session)
        verdict = NO_OPINION
        # A hook that gave up has let its prompt through, so the log must not say it was stopped.
        if services.prompts.is_on(prompt, context) and not context.caller.gone.done():
            verdict = await services.prompts.check(
                prompt, context.policy.settings, context.redactor
            )
        record = records.of_prompt(context.request.id, prompt, verdict)
        await services.log.commit(context.in_project(record), context.redactor)
        return verdict

    async def _start_session(self, event: calls.SessionStarted, context: RequestContext) -> Verdict:
        """Log the session with its config, and tell the model how to clear up without asking."""
        record = records.of_session(context.request.id, event, reading.reader_problem())
        config_log = self._services.config_log
        record.details.update(await config_log.details_at_start(event.session, context.policy))
        await self._services.log.commit(context.in_project(record), context.redactor)
        if context.policy.settings.trust_agent_made and not event.is_remote:
            return replace(NO_OPINION, note=wording.RECIPE)
        return NO_OPINION

    async def _end_session(self, event: calls.SessionEnded) -> Verdict:
        """Drop the session's dialogs, its allows and its mode."""
        services, session = self._services, event.session
        services.asks.clear_mirrors(session)
        services.released.forget(session)
        await services.log.forget_allows(session)
        if session in services.modes.by_session:
            await self._gate.switch_mode(session, services.modes.for_all, "the session ended")
        return NO_OPINION

    async def _start_mode(self, event: Event, policy: Policy) -> None:
        """Put a new session in its profile's `start_mode`, unless the person has chosen one.

        The user's own `start_mode` was applied to all sessions when the console started.
        """
        services, session, wanted = self._services, event.session, policy.settings.start_mode
        modes = services.modes
        if event.subagent or not (services.sessions.is_new(session) and modes.follows_profiles):
            return
        usual = services.configs.user().settings.start_mode
        if wanted == usual or modes.of(session) != usual:
            return
        if wanted == "auto" and (why := services.judge.unusable(policy.settings)):
            services.notices.announce(f"Auto mode stays off: {why}", is_problem=True)
        else:
            cause = f"start_mode in {policy.origin('start_mode')}"
            await self._gate.switch_mode(session, Mode(wanted), cause)

    async def _log_fault(self, request: Request, event: Event | None, error: Exception) -> None:
        with suppress(Exception):  # the first cause is the one to report
            redactor = redactor_after_fault(event, self._services)
            await self.pending.commit(fault_record(request, event, error), redactor)

    async def _check_prompt_after_fault(self, prompt: calls.UserPrompt) -> Verdict:
        """Refuse a prompt that holds a secret. After a fault, the hook would let it through."""
        if self._services.configs.user().settings.prompts.mode == "off":
            return NO_OPINION
        return await refusal_of_secret(prompt) or NO_OPINION


def _with_notes(verdict: Verdict, added: list[Notes]) -> Verdict:
    """Join every note for the model. There is room for one footer, so the first wins."""
    notes = [verdict.note, *(each.note for each in added)]
    footers = [verdict.footer, *(each.footer for each in added)]
    note, footer = "\n\n".join(filter(None, notes)), next(filter(None, footers), "")
    return replace(verdict, note=note, footer=footer)


def _without_terms(verdict: Verdict, context: RequestContext) -> Verdict:
    """Take confidential terms out of what the agent is told, but not out of what it is to run."""
    if not context.redactor.terms:
        return verdict
    return replace(context.redactor.without_terms(verdict), rewritten=verdict.rewritten)
