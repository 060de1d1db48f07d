"""What the user said and what really ran, kept in each session's memory for the judge."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from bouncer.core import git
from bouncer.core.calls import (
    Call,
    CallFinished,
    Event,
    Kind,
    Session,
    SessionStarted,
    UserPrompt,
)
from bouncer.core.judge import repository
from bouncer.core.judge.brief import MAX_EARLIER_MESSAGES, MAX_ENTRY, MAX_HISTORY, Background
from bouncer.core.secrets import mask, masked_start
from bouncer.core.store.memory import Memory

_MESSAGES, _RAN, _REMOTES = "judge.messages", "judge.ran", "judge.remotes"
_SLOTS = {_MESSAGES: MAX_EARLIER_MESSAGES + 1, _RAN: MAX_HISTORY}
_KEPT = MAX_ENTRY + 200  # more than is sent, so that redaction sees whole what the cut will split


class History:
    """Each list is a ring of numbered entries, so that adding one is a single write."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    async def note(self, event: Event) -> None:
        match event:
            case SessionStarted(session, cwd, cause, afresh):
                if afresh and cause != "resume":
                    for topic in (_MESSAGES, _RAN, _REMOTES):
                        await self._memory.forget(session, topic)
                await self._note_remotes(session, cwd)
            case UserPrompt(session, cwd, text) if text.strip():
                masked = mask(text) if len(text) <= _KEPT else await asyncio.to_thread(mask, text)
                await self._append(session, _MESSAGES, masked)
                await self._note_remotes(session, cwd)
            case Call(session, cwd) if not event.is_remote:
                await self._note_remotes(session, cwd)
            case CallFinished(call) if entry := entry_for(event):
                await self._append(call.session, _RAN, entry)

    async def background(self, call: Call) -> Background:
        messages = _newest_first(await self._memory.recall(call.session, _MESSAGES))
        ran = _newest_first(await self._memory.recall(call.session, _RAN))
        facts = []
        if not call.is_remote and (found := git.find(call.cwd)):
            at_start = (await self._memory.recall(call.session, _REMOTES)).get(found.root)
            facts = await asyncio.to_thread(repository.facts, found.root, at_start)
        return Background(messages, ran, facts)

    async def _append(self, session: Session, topic: str, text: str) -> None:
        ring = await self._memory.recall(session, topic)
        number = max((number for number, _ in ring.values()), default=-1) + 1
        await self._memory.remember(session, topic, {str(number % _SLOTS[topic]): [number, text]})

    async def _note_remotes(self, session: Session, cwd: str) -> None:
        """As they were when the session first came to this folder's repository."""
        known = await self._memory.recall(session, _REMOTES)
        if cwd in known:
            return
        found = git.find(cwd)
        if not found:
            await self._memory.remember(session, _REMOTES, {cwd: {}})
        elif found.root not in known:
            remotes = None
            with suppress(git.GitFailed):
                remotes = await asyncio.to_thread(repository.remotes, found.root)
            await self._memory.remember(session, _REMOTES, {found.root: remotes})


def entry_for(finished: CallFinished) -> str | None:
    """The marks come first, where neither a cut nor the command's own text can reach them."""
    call = finished.call
    mark = "failed" if finished.failed else "started in background" if call.is_background else "ok"
    match call.kind:
        case Kind.SHELL:
            what = f"in {call.cwd}: {call.command}"
        case Kind.WRITE | Kind.EDIT | Kind.PATCH:
            what = f"{'wrote' if call.kind is Kind.WRITE else 'edited'} {call.command}"
        case Kind.MCP:
            what = f"called {call.tool}"
        case _:
            return None
    return masked_start(f"[{mark}] {what}", _KEPT)


def _newest_first(ring: Mapping[str, Any]) -> list[str]:
    return [text for _, text in sorted(ring.values(), reverse=True)]
