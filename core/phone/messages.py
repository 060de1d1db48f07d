"""From an item of news to its message. All that is sent to the phone is put together here."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from bouncer.core import ruling
from bouncer.core.budget.limits import CHECKING
from bouncer.core.budget.workers import WORKERS
from bouncer.core.calls import Call, Session
from bouncer.core.config.loader import Configs
from bouncer.core.phone import wording
from bouncer.core.phone.answers import Tokens, new_token
from bouncer.core.phone.news import Finished, Item, News, Waiting
from bouncer.core.phone.ntfy import SHORT_BYTES, Message, fits
from bouncer.core.phone.pairing import Pairing
from bouncer.core.phone.wording import CallText
from bouncer.core.policy.model import Policy
from bouncer.core.redaction.lookup import redactor_at, redactor_for
from bouncer.core.redaction.redactor import Redactor
from bouncer.core.session.asks import Ask
from bouncer.core.session.live import Sessions
from bouncer.core.session.status import project_name
from bouncer.core.settings.phone import PhoneSettings
from bouncer.core.store.board import Need
from bouncer.core.store.missed import MissedCall
from bouncer.core.undo.preview import Preview
from bouncer.core.undo.service import UndoService
from bouncer.core.util.folders import Folders
from bouncer.core.util.project import project_of

_QUIET, _URGENT = 2, 4
_PREVIEW_SECONDS = 5
_NEEDS = {
    Need.ASK: "It waits for your answer, in bouncer's console.",
    Need.DIALOG: "It waits for your permission, in its own window.",
    Need.QUESTION: "It has asked you a question, in its own window.",
    Need.PLAN: "It waits for you to approve its plan, in its own window.",
}
_UNREADABLE = CallText(("A call waits in bouncer's console.",), why_no_allow=wording.RULE_ONLY)


@dataclass(frozen=True, repr=False)
class Composer:
    settings: PhoneSettings
    pairing: Pairing
    folders: Folders
    configs: Configs
    sessions: Sessions
    undo: UndoService
    news: News
    tokens: Tokens

    async def compose(self, item: Item) -> Message:
        """Return an item's message. For an ask, that issues the tokens of its buttons."""
        match item:
            case Ask():
                return await self._of_ask(item)
            case MissedCall():
                return await self._of_missed(item)
            case Waiting(session, need):
                title = await self._title(session, "waits for you")
                return Message(new_token(), title, _NEEDS[need], _URGENT)
            case Finished(session):
                title = await self._title(session, "has finished")
                return Message(new_token(), title, "It waits for your next prompt.")

    def shortened(self, item: Item, message: Message) -> Message:
        """Return a stand-in for a message that a server with a lower limit would not take."""
        buttons, text = {}, message.text
        if isinstance(item, Ask) and message.buttons:
            self.tokens.revoke(item)
            if "Allow" in message.buttons:
                text = f"{_no_allow(wording.TOO_LONG)}\n{text}"
            buttons = {"Deny": self.tokens.to_deny(item)}
        text = _cut(text, SHORT_BYTES)
        return replace(message, text=text, buttons=buttons, must_arrive_whole=False)

    async def _of_ask(self, ask: Ask) -> Message:
        preview = await self._preview(ask)
        words = await self._words(ask, preview)
        message = Message(new_token(), await self._title(ask.call.session, "asks"), "", _URGENT)
        if not self.settings.answers:
            return self._cut_to_fit(message, words)
        deny = {"Deny": self.tokens.to_deny(ask)}
        if not words.why_no_allow:
            # No token for Allow is live until the whole call is known to fit.
            buttons = {"Allow": new_token(), **deny}
            whole = replace(message, text=_text(words), buttons=buttons, must_arrive_whole=True)
            if fits(whole, self.pairing):
                allow = self.tokens.to_allow(ask, preview if ask.is_saved_first else None)
                return replace(whole, buttons={"Allow": allow, **deny})
        remarks = (*words.remarks, _no_allow(words.why_no_allow or wording.TOO_LONG))
        return self._cut_to_fit(replace(message, buttons=deny), replace(words, remarks=remarks))

    async def _of_missed(self, missed: MissedCall) -> Message:
        ask = self.news.ask_of(missed)
        words = await self._words(ask, None) if ask else CallText(())
        remarks = ("Nobody answered, so this call did not run.", *words.remarks)
        title = await self._title(missed.session, "was refused")
        message = Message(new_token(), title, "", _QUIET)
        return self._cut_to_fit(message, replace(words, remarks=remarks))

    def _cut_to_fit(self, message: Message, words: CallText) -> Message:
        message = replace(message, text=_text(words))
        size = len(message.text.encode())
        while size > SHORT_BYTES and not fits(message, self.pairing):
            size = size * 9 // 10
            message = replace(message, text=_cut(message.text, size))
        return message

    async def _preview(self, ask: Ask) -> Preview | None:
        if self.settings.rule_only:
            return None
        with suppress(Exception):  # as at the desk, a call can be answered without a preview
            async with asyncio.timeout(_PREVIEW_SECONDS):
                return await self.undo.preview(ask.call, ask.steps, self._policy_of(ask.call))
        return None

    async def _words(self, ask: Ask, preview: Preview | None) -> CallText:
        def word(redactor: Redactor) -> CallText:
            if self.settings.rule_only:
                return wording.rules_alone(ask, redactor)
            root = "" if ask.call.is_remote else project_of(ask.call).root
            return wording.in_full(ask, preview, root, redactor)

        try:
            redactor = await self._redactor(ask.call)
            return await asyncio.to_thread(word, redactor.with_secrets(ask.secrets))
        except Exception:  # the terms may be unreadable, and then nothing of the call may leave
            return _UNREADABLE

    async def _redactor(self, call: Call) -> Redactor:
        """Return the log's redactor for a call, with the terms of a repository that it pushes."""
        redactor = redactor_for(call, self.folders)
        job = partial(ruling.rule, call, self.folders, self._policy_of(call))
        terms = (await WORKERS.run(job, CHECKING, call.session)).review.terms
        return redactor.with_terms(terms.blocked) if terms else redactor

    async def _title(self, session: Session, what: str) -> str:
        facts = self.sessions.get(session)
        if facts and not self.settings.rule_only:
            with suppress(Exception):  # as above
                places = [facts.cwd, facts.project]
                redactor = await asyncio.to_thread(redactor_at, places, self.folders)
                return f"{session.agent} {what} · {wording.line(project_name(facts), redactor)}"
        return f"An agent {what}"

    def _policy_of(self, call: Call) -> Policy:
        return self.configs.policy_of(call, project_of(call))


def _text(words: CallText) -> str:
    return "\n\n".join(filter(None, ["\n".join(words.remarks), words.call]))


def _no_allow(why: str) -> str:
    return f"It can be allowed only at the desk: {why}."


def _cut(text: str, size: int) -> str:
    """Return the text's first `size` bytes, with a mark if there was more."""
    start = text.encode()[:size].decode(errors="ignore")
    return text if start == text else f"{start}…"
