"""All that goes beyond the secret check: the other checks, the note and the handovers."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from bouncer.core.agent_profiles import NOTICE_PREFIXES
from bouncer.core.calls import (
    NO_OPINION,
    SessionStarted,
    TurnEnded,
    UserPrompt,
    Verdict,
)
from bouncer.core.llm.client import Models
from bouncer.core.llm.protocols import NoAnswer
from bouncer.core.prompts import adviser, checks, handover
from bouncer.core.prompts.checks import Check
from bouncer.core.prompts.context import MAX_READ, PromptContext
from bouncer.core.prompts.conversation import Conversation
from bouncer.core.prompts.note import note_for
from bouncer.core.prompts.objections import Force, Objection
from bouncer.core.prompts.repository import Repositories
from bouncer.core.redaction.redactor import Redactor
from bouncer.core.redaction.secrets import mask
from bouncer.core.session.notices import Notices
from bouncer.core.settings.root import Settings
from bouncer.core.store.log import Log
from bouncer.core.store.prompts import SessionPlace
from bouncer.core.util import clipboard
from bouncer.core.util.folders import Folders

_INSISTS = re.compile(r"(?:^|\s)!$")
_NOTICE = "|".join(map(re.escape, NOTICE_PREFIXES))
_COMMAND_OR_NOTICE = re.compile(rf"\s*(?:/[\w:-]+(?:\s|$)|{_NOTICE}|$)")
_TO_INSIST = 'To send it as it is, end it with " !".'


class Reviewer:
    def __init__(self, folders: Folders, log: Log, notices: Notices, models: Models) -> None:
        self._folders = folders
        self._log = log
        self._notices = notices
        self._models = models
        self._repositories = Repositories()

    async def prepare(self, event: SessionStarted | TurnEnded, settings: Settings) -> None:
        """Read the repository and open the model's connection, ahead of the next prompt."""
        if event.cwd and not event.is_remote:
            self._repositories.read_ahead(event.cwd)
        if settings.prompts.model:
            with suppress(Exception):  # the first request will say what is wrong
                await self._models.open()

    async def review(
        self,
        prompt: UserPrompt,
        settings: Settings,
        redactor: Redactor,
        send_osc52: clipboard.SendOsc52 | None,
    ) -> Verdict:
        """Run the checks on a prompt, and return a block, or else a note and any warnings."""
        text = prompt.text
        if _COMMAND_OR_NOTICE.match(text) or handover.TITLE in text[:MAX_READ]:
            return NO_OPINION
        talk = await Conversation.of(self._log, prompt.session)
        if _INSISTS.search(text.rstrip()[-2:]):
            await talk.override(text)
            return NO_OPINION
        files = None if prompt.is_remote else await self._repositories.files_at(prompt.cwd)
        context = await talk.context_for(prompt, settings.prompts, redactor, files)
        objections = await asyncio.to_thread(_objections, checks.BY_MEASURE, context, talk)
        if not _blocking(objections) and await self._consult(context, settings):
            objections += await asyncio.to_thread(_objections, checks.BY_MEANING, context, talk)
        if objection := _blocking(objections):
            if talk.blocks_of(text):  # its saving has been counted
                objection = replace(objection, saved_tokens=0)
            next_step = await self._copy_next_step(objection, prompt, settings, send_osc52)
            return objection.verdict(next_step, _TO_INSIST)
        note = await asyncio.to_thread(note_for, context)
        for objection in objections:
            if objection.force is Force.WARN_ONCE:
                await talk.silence(objection.category)
        warnings = [f"bouncer: {o.reason}" for o in objections if o.force is not Force.COUNT]
        details = {"category": objections[-1].category} if objections else {}
        return replace(NO_OPINION, note=note, footer=" ".join(warnings), details=details)

    async def _consult(self, context: PromptContext, settings: Settings) -> bool:
        """Ask the model if that is worth the wait. Return False if it was asked and failed."""
        wanted = context.settings.ask_every_prompt or context.is_strict or context.is_over_budget
        if not (context.settings.model and (wanted or context.is_first)):
            return True
        if why := adviser.why_unusable(settings):
            self._notices.announce(f"Prompts are checked without the model: {why}", is_problem=True)
            return True
        if await asyncio.to_thread(lambda: context.named.has_attachment and context.local_size):
            return True
        paths = await asyncio.to_thread(context.paths_for_model)
        try:
            context.advice = await adviser.ask(
                self._models, settings, context.text, context.earlier, paths
            )
        except NoAnswer as failure:
            told = f"A prompt went through without {context.settings.model}: {failure}"
            self._notices.announce(told, is_problem=True)
            return False
        return True

    async def _copy_next_step(
        self,
        objection: Objection,
        prompt: UserPrompt,
        settings: Settings,
        send_osc52: clipboard.SendOsc52 | None,
    ) -> str:
        """Copy or save what the user needs to go on, and return a sentence on where it is."""
        folders, path = self._folders, None
        if objection.needs_handover:
            made = await handover.prepare(
                _place(prompt), folders, settings, self._models, prompt.text
            )
            name, text = "The handover", made.text
            path = await asyncio.to_thread(made.save, folders)
        elif objection.to_copy:
            name, text = objection.to_copy[0], mask(objection.to_copy[1])
        else:
            return ""
        if prompt.is_remote:  # a container must not choose what the person pastes next
            return f"{name} is in {path}." if path else ""
        where = await clipboard.place(text, send_osc52, folders, path, prompt.environment)
        return f"{name} is {where}."

    async def rescue(self, event: TurnEnded, settings: Settings) -> str:
        """Save a handover after a rate limit, tell the console, and return the turn's footer.

        The clipboard is left alone, since the person may be busy with something else.
        """
        made = await handover.prepare(_place(event), self._folders, settings, self._models)
        path = await asyncio.to_thread(made.save, self._folders)
        told = f"{event.session.agent} hit a rate limit. A handover for a new session is in {path}"
        self._notices.announce(told)
        return f"bouncer: {told}"


def _objections(
    tried: Sequence[Check], context: PromptContext, talk: Conversation
) -> list[Objection]:
    found: list[Objection] = []
    for check in tried:
        if (objection := check(context)) is None:
            continue
        if not talk.is_silenced(objection.category):
            found.append(objection)
        if _blocking(found):
            break
    return found


def _blocking(objections: Sequence[Objection]) -> Objection | None:
    return next((each for each in objections if each.force is Force.BLOCK), None)


def _place(event: UserPrompt | TurnEnded) -> SessionPlace:
    return SessionPlace(event.session, event.cwd, event.transcript, event.is_remote)
