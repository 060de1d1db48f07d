"""Which model a session talks to, and whether it has answered yet.

The prompt checks read this. It is kept even while they are off, since they can be switched on in
the middle of a session.
"""

from bouncer.core.calls import Event, SessionStarted, TurnEnded
from bouncer.core.session.events import RequestContext
from bouncer.core.store.memory import Memory
from bouncer.core.store.prompts import NEW_CONVERSATION

TOPIC = "prompts"
"""Beside the two keys below, it holds the categories of objection that have been silenced."""
MODEL = "model"
ANSWERED = "answered"


class ConversationState:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    async def on_event(self, event: Event, context: RequestContext) -> None:
        match event:
            case SessionStarted(session):
                if event.cause in NEW_CONVERSATION:
                    await self._memory.forget(session, TOPIC)
                if event.model:
                    await self._memory.remember(session, TOPIC, {MODEL: event.model})
            case TurnEnded(session, is_rate_limited=False):
                if ANSWERED not in await self._memory.recall(session, TOPIC):
                    await self._memory.remember(session, TOPIC, {ANSWERED: True})
