"""What the prompt gate knows of a session, from the log, its memory and the transcript."""

import asyncio
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from bouncer.core.agents.transcripts import latest_usage
from bouncer.core.calls import Session, UserPrompt
from bouncer.core.prompts import handover
from bouncer.core.prompts.context import MAX_READ, PromptContext
from bouncer.core.prompts.objections import Category
from bouncer.core.prompts.repository import Files
from bouncer.core.redaction.redactor import SECRETS_ONLY, Redactor
from bouncer.core.redaction.secrets import masked_start
from bouncer.core.session.conversation import ANSWERED, MODEL, TOPIC
from bouncer.core.settings.prompts import PromptSettings
from bouncer.core.store.database import query_in_thread
from bouncer.core.store.log import Log
from bouncer.core.store.prompts import PastPrompt, prompts_of

_PROMPTS_READ = 30
_MAX_EARLIER, _EARLIER_LENGTH = 8, 500
_TRANSCRIPT_TAIL = 2 * 1024 * 1024
_SAME_SHARE = 0.7


@dataclass(frozen=True)
class Conversation:
    _log: Log
    _session: Session
    _memory: Mapping[str, Any]
    _past: list[PastPrompt]

    @classmethod
    async def of(cls, log: Log, session: Session) -> Self:
        past = await query_in_thread(
            log.database.path, lambda db: prompts_of(db, session, _PROMPTS_READ, MAX_READ)
        )
        return cls(log, session, await log.memory.recall(session, TOPIC), past)

    async def context_for(
        self, prompt: UserPrompt, settings: PromptSettings, redactor: Redactor, files: Files | None
    ) -> PromptContext:
        transcript = None if prompt.is_remote else prompt.transcript
        usage = await asyncio.to_thread(latest_usage, transcript) if transcript else None
        context = PromptContext(prompt, settings, redactor, files, usage, self._memory.get(MODEL))
        sent = [past.text for past in self._past if not past.blocked_as]
        wants_more = context.is_over_budget or (len(sent) < _MAX_EARLIER and settings.model)
        story = handover.Story()
        if transcript and (
            wants_more or not context.context_tokens
        ):  # no figures show an answer then
            story = await asyncio.to_thread(handover.story_in, transcript, _TRANSCRIPT_TAIL)
            sent = handover.merged([t for t in story.prompts if t != prompt.text], sent)
        typed = [text for text in sent if not text.startswith(("/", "<"))]
        context.earlier = [
            redactor.redact_start(text, _EARLIER_LENGTH) for text in typed[-_MAX_EARLIER:]
        ]
        context.last_answer = story.last_answer[-MAX_READ:]
        context.is_answered = bool(
            context.context_tokens
            or story.is_answered
            or ANSWERED in self._memory
            or (await self._log.history(self._session, 0)).calls
        )
        return context

    def is_silenced(self, category: Category) -> bool:
        return category in self._memory

    async def silence(self, category: str) -> None:
        await self._log.memory.remember(self._session, TOPIC, {category: "silenced"})

    def blocks_of(self, text: str) -> list[PastPrompt]:
        """Return each time that this prompt or a close one was stopped, but not for a secret."""
        words = _words(masked_start(text, MAX_READ))
        return [
            past
            for past in self._past
            if past.blocked_as not in (None, Category.SECRET)
            and len(words & _words(past.text)) >= len(words | _words(past.text)) * _SAME_SHARE
        ]

    async def override(self, text: str) -> None:
        """Record that the user sent a blocked prompt anyway, and silence that category."""
        for past in self.blocks_of(text):
            await self.silence(str(past.blocked_as))
            await self._log.add_details(
                past.id, {"saved_tokens": 0, "overridden": True}, SECRETS_ONLY
            )


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
