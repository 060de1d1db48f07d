"""What is noted of a session in every mode, since the mode can change in the middle of one."""

from bouncer.core.calls import Event, SessionStarted, TurnEnded
from bouncer.core.store.memory import Memory
from bouncer.core.store.prompts import NEW_CONVERSATION

TOPIC = "prompts"
MODEL, ANSWERED = "model", "answered"
"""Its other keys are the categories that have been silenced."""


async def follow(memory: Memory, event: Event) -> None:
    match event:
        case SessionStarted(session):
            if event.cause in NEW_CONVERSATION:
                await memory.forget(session, TOPIC)
            if event.model:
                await memory.remember(session, TOPIC, {MODEL: event.model})
        case TurnEnded(session, is_rate_limited=False):
            if ANSWERED not in await memory.recall(session, TOPIC):
                await memory.remember(session, TOPIC, {ANSWERED: True})
