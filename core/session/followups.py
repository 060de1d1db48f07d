"""What an answer leaves for a later event: a pass for one retry, or a note for a call's output."""

from bouncer.core.calls import Call, CallFinished, Decider, Event, Outcome, SessionStarted, Verdict
from bouncer.core.redaction.redactor import SECRETS_ONLY, Redactor
from bouncer.core.session.events import Notes, RequestContext
from bouncer.core.store.memory import Memory

_PASSES = "passes"
_NOTES = "notes"


class Followups:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    async def allow_once(
        self, call: Call, note: str = "", redactor: Redactor = SECRETS_ONLY
    ) -> None:
        """Let exactly this call through the next time that it comes, with a note for the model."""
        await self._memory.remember(call.session, _PASSES, {call.digest: note}, redactor)

    async def take_pass(self, call: Call) -> Verdict | None:
        """Use up the call's pass and return its verdict, or return None if it has no pass."""
        passes = await self._memory.recall(call.session, _PASSES)
        if not passes or (note := passes.get(call.digest)) is None:
            return None
        await self._memory.forget(call.session, _PASSES, [call.digest])
        return Verdict(Outcome.ALLOWED, Decider.PERSON, note=note)

    async def hold_note(self, call: Call, note: str, redactor: Redactor) -> None:
        """Keep a note until the call has finished, to go to the model with its output."""
        if note:
            await self._memory.remember(call.session, _NOTES, {call.correlation_id: note}, redactor)

    async def on_event(self, event: Event, context: RequestContext) -> Notes | None:
        """Hand over a finished call's note. A new context drops all passes and notes."""
        match event:
            case CallFinished(call):
                return Notes(await self._take_note(call))
            case SessionStarted(session, is_new_context=True):
                await self._memory.forget(session, _PASSES)
                await self._memory.forget(session, _NOTES)
        return None

    async def _take_note(self, call: Call) -> str:
        notes = await self._memory.recall(call.session, _NOTES)
        note: str = notes.get(call.correlation_id, "") if notes else ""
        if note:
            await self._memory.forget(call.session, _NOTES, [call.correlation_id])
        return note
