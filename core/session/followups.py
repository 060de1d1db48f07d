"""What an answer leaves for a later event: a pass for one retry, or a note for a call's output."""

from bouncer.core.calls import Call, Decider, Event, Outcome, SessionStarted, Verdict
from bouncer.core.store.memory import Memory

_PASSES, _NOTES = "passes", "notes"


class Followups:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    async def allow_once(self, call: Call, note: str = "") -> None:
        await self._memory.remember(call.session, _PASSES, {call.digest: note})

    async def take_pass(self, call: Call) -> Verdict | None:
        """If the person has let exactly this call through in advance."""
        passes = await self._memory.recall(call.session, _PASSES)
        if not passes or (note := passes.get(call.digest)) is None:
            return None
        await self._memory.forget(call.session, _PASSES, [call.digest])
        return Verdict(Outcome.ALLOWED, Decider.PERSON, note=note)

    async def hold_note(self, call: Call, note: str) -> None:
        if note:
            await self._memory.remember(call.session, _NOTES, {call.correlation_id: note})

    async def take_note(self, call: Call) -> str:
        notes = await self._memory.recall(call.session, _NOTES)
        note: str = notes.get(call.correlation_id, "") if notes else ""
        if note:
            await self._memory.forget(call.session, _NOTES, [call.correlation_id])
        return note

    async def note(self, event: Event) -> None:
        if isinstance(event, SessionStarted) and event.is_new_context:
            await self._memory.forget(event.session, _PASSES)
            await self._memory.forget(event.session, _NOTES)
