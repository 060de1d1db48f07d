"""The prompt checks' part in the gate. After a fault, only a prompt with a secret is stopped."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from bouncer.core.budget.jobs import run_job
from bouncer.core.budget.limits import MASKING
from bouncer.core.calls import NO_OPINION, Event, SessionStarted, TurnEnded, UserPrompt, Verdict
from bouncer.core.errors import Problem
from bouncer.core.llm.client import Models
from bouncer.core.prompts.objections import Category, Objection
from bouncer.core.redaction import secrets
from bouncer.core.redaction.redactor import Redactor
from bouncer.core.session.events import Notes, RequestContext
from bouncer.core.session.notices import Notices
from bouncer.core.settings.root import Settings
from bouncer.core.store.log import Log
from bouncer.core.util.folders import Folders

if TYPE_CHECKING:
    from bouncer.core.prompts.reviewer import Reviewer

_REVIEWING = ("balanced", "strict")


class PromptService:
    def __init__(self, folders: Folders, log: Log, notices: Notices, models: Models) -> None:
        self.send_osc52: Callable[[str], object] | None = None
        """Copies text through the console's terminal. It is None while there is no console."""
        self._folders = folders
        self._log = log
        self._notices = notices
        self._models = models
        self._loaded: Reviewer | None = None

    def is_on(self, event: Event, context: RequestContext) -> bool:
        return context.policy.settings.prompts.mode != "off"

    async def on_event(self, event: Event, context: RequestContext) -> Notes | None:
        """Write a handover when a turn hits a rate limit, or else get ready for the next prompt."""
        settings = context.policy.settings
        if isinstance(event, TurnEnded) and event.is_rate_limited:
            reviewer = await self._reviewer()
            return Notes(footer=await reviewer.rescue(event, settings))
        if isinstance(event, SessionStarted | TurnEnded) and settings.prompts.mode in _REVIEWING:
            reviewer = await self._reviewer()
            await reviewer.prepare(event, settings)
        return None

    async def check(self, prompt: UserPrompt, settings: Settings, redactor: Redactor) -> Verdict:
        """Return the verdict on a prompt: a refusal, a note for the model, or no opinion."""
        return await refusal_of_secret(prompt) or await self._review(prompt, settings, redactor)

    async def _review(self, prompt: UserPrompt, settings: Settings, redactor: Redactor) -> Verdict:
        if settings.prompts.mode not in _REVIEWING:
            return NO_OPINION
        try:
            reviewer = await self._reviewer()
            return await reviewer.review(prompt, settings, redactor, self.send_osc52)
        except Exception as error:
            # Other errors' messages may quote the prompt.
            cause = error if isinstance(error, Problem) else type(error).__name__
            self._notices.announce(f"A prompt went through unchecked: {cause}", is_problem=True)
            return NO_OPINION

    async def _reviewer(self) -> "Reviewer":
        """Return the reviewer. It loads late and off the loop, so the default mode pays nothing."""

        def load() -> "Reviewer":
            from bouncer.core.prompts.reviewer import Reviewer

            return Reviewer(self._folders, self._log, self._notices, self._models)

        self._loaded = self._loaded or await asyncio.to_thread(load)
        return self._loaded


async def refusal_of_secret(prompt: UserPrompt) -> Verdict | None:
    """Return a refusal if the prompt holds a secret. It needs no state, so works after a fault."""
    size = len(prompt.text) + len(prompt.attached)
    return await run_job(partial(_refusal_of_secret, prompt), size, MASKING, prompt.session)


def _refusal_of_secret(prompt: UserPrompt) -> Verdict | None:
    for kind, position in secrets.found(prompt.text):
        line = prompt.text.count("\n", 0, position) + 1
        return Objection(Category.SECRET, f"it holds a secret ({kind}, on line {line}).").verdict(
            "Take that out, or name the variable or the file that holds it, and send it again."
        )
    for kind, _ in secrets.found(prompt.attached):
        cause = f"it holds a secret ({kind}, in the selection or file that goes with it)."
        return Objection(Category.SECRET, cause).verdict("Leave that out, and send it again.")
    return None
