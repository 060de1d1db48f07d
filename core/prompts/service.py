"""The prompt gate as the gate sees it. Whatever fails, only a prompt with a secret is held back."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from bouncer.core.calls import NO_OPINION, Event, SessionStarted, TurnEnded, UserPrompt, Verdict
from bouncer.core.errors import Problem
from bouncer.core.llm.client import Models
from bouncer.core.prompts import memory
from bouncer.core.prompts.objections import Category, Objection
from bouncer.core.redaction import secrets
from bouncer.core.redaction.redactor import Redactor
from bouncer.core.session.notices import Notices
from bouncer.core.settings.root import Settings
from bouncer.core.store import records
from bouncer.core.store.log import Log
from bouncer.core.util.folders import Folders
from bouncer.core.util.threads import run_off_loop_if_large

if TYPE_CHECKING:
    from bouncer.core.prompts.reviewer import Reviewer

_REVIEWING = ("balanced", "strict")


class PromptService:
    def __init__(self, folders: Folders, log: Log, notices: Notices, models: Models) -> None:
        self.send_osc52: Callable[[str], object] | None = None
        """A console's way to its terminal's clipboard."""
        self._folders, self._log, self._notices, self._models = folders, log, notices, models
        self._loaded: Reviewer | None = None

    async def submit(
        self, record_id: str, prompt: UserPrompt, settings: Settings, redactor: Redactor
    ) -> Verdict:
        """Rule on the prompt, and put it on record."""
        refusal = await self.refusal_of_secret(prompt, settings)
        verdict = refusal or await self._review(prompt, settings, redactor)
        await self._log.commit(_record(record_id, prompt, verdict), redactor)
        return verdict

    @staticmethod
    async def refusal_of_secret(prompt: UserPrompt, settings: Settings) -> Verdict | None:
        """It needs nothing else to work, so it can be asked after any fault."""
        if settings.prompts.mode == "off":
            return None
        return await run_off_loop_if_large(
            len(prompt.text), lambda: _refusal_of_secret(prompt.text)
        )

    async def note(self, event: Event, settings: Settings) -> Verdict:
        await memory.follow(self._log.memory, event)
        mode = settings.prompts.mode
        if isinstance(event, TurnEnded) and event.is_rate_limited and mode != "off":
            return await (await self._reviewer()).rescue(event, settings)
        if isinstance(event, SessionStarted | TurnEnded) and mode in _REVIEWING:
            await (await self._reviewer()).prepare(event, settings)
        return NO_OPINION

    async def _review(self, prompt: UserPrompt, settings: Settings, redactor: Redactor) -> Verdict:
        if settings.prompts.mode not in _REVIEWING:
            return NO_OPINION
        try:
            return await (await self._reviewer()).review(
                prompt, settings, redactor, self.send_osc52
            )
        except Exception as error:
            # Other errors' messages may quote the prompt.
            cause = error if isinstance(error, Problem) else type(error).__name__
            self._notices.announce(f"A prompt went through unchecked: {cause}", is_problem=True)
            return NO_OPINION

    async def _reviewer(self) -> "Reviewer":
        """Loaded on first use and off the loop, so that the default mode pays nothing for it."""

        def load() -> "Reviewer":
            from bouncer.core.prompts.reviewer import Reviewer

            return Reviewer(self._folders, self._log, self._notices, self._models)

        self._loaded = self._loaded or await asyncio.to_thread(load)
        return self._loaded


def _refusal_of_secret(text: str) -> Verdict | None:
    for kind, position in secrets.found(text):
        line = text.count("\n", 0, position) + 1
        return Objection(Category.SECRET, f"it holds a secret ({kind}, on line {line}).").verdict(
            "Take that out, or name the variable or the file that holds it, and send it again."
        )
    return None


def _record(record_id: str, prompt: UserPrompt, verdict: Verdict) -> records.Record:
    """Only a prompt that is stopped has an outcome."""
    record = records.of_prompt(record_id, prompt)
    settled = record.settled(verdict)
    return replace(record, details=settled.details) if verdict.lets_run else settled
