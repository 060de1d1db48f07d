"""What the user said and what really ran, kept in each session's memory for the judge."""

import asyncio
import os
import re
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from bouncer.core.agents.transcripts import Transcript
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
from bouncer.core.redaction.redactor import Redactor
from bouncer.core.store.memory import Memory
from bouncer.core.util import git
from bouncer.core.util.threads import run_off_loop_if_large

_MESSAGES, _RAN, _REMOTES = "judge.messages", "judge.ran", "judge.remotes"
_BACKFILL = "judge.backfill"
_SLOTS = {_MESSAGES: MAX_EARLIER_MESSAGES + 1, _RAN: MAX_HISTORY}
_KEPT = MAX_ENTRY + 200  # more than is sent, so that redaction sees whole what the cut will split
_TRANSCRIPT_TAIL = 8 * 1024 * 1024
_NOTICE = "<task-notification>"  # Claude Code hands itself a background task's result as a prompt
_REALLY_RAN = re.compile(r"exit(ed with)? code", re.I)  # a transcript shows refusals as failures

Ring = Mapping[str, Any]
"""A list's latest entries by slot, so that adding one is a single write. Each is its number, its
text, and a key by which it is known again in a transcript."""


class History:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    async def note(self, event: Event, redactor: Redactor) -> None:
        match event:
            case SessionStarted(session, cwd, cause, is_new_context):
                if is_new_context and cause != "resume":
                    for topic in (_MESSAGES, _RAN, _REMOTES, _BACKFILL):
                        await self._memory.forget(session, topic)
                await self._note_remotes(session, redactor.without_terms(cwd))
            case UserPrompt(session, cwd, text) if text.strip() and not text.startswith(_NOTICE):
                masked = await run_off_loop_if_large(len(text), lambda: redactor.redact(text))
                await self._append(session, _MESSAGES, masked, _message_key(masked))
                await self._note_remotes(session, redactor.without_terms(cwd))
            case Call(session, cwd) if not event.is_remote:
                await self._note_remotes(session, redactor.without_terms(cwd))
            case CallFinished(call) if entry := _entry(event, redactor):
                await self._append(call.session, _RAN, entry, call.correlation_id)

    async def background(self, call: Call, redactor: Redactor) -> Background:
        rings = {topic: dict(await self._memory.recall(call.session, topic)) for topic in _SLOTS}
        older = await self._backfill(call, rings, redactor)
        messages, ran = (_newest_first(rings[t]) + older.get(t, []) for t in (_MESSAGES, _RAN))
        facts = []
        if not call.is_remote and (found := git.find(call.cwd)):
            at_start = (await self._memory.recall(call.session, _REMOTES)).get(found.root)
            facts = await asyncio.to_thread(repository.facts, found.root, at_start)
        return Background(messages, ran, facts)

    async def _backfill(
        self, call: Call, rings: Mapping[str, Ring], redactor: Redactor
    ) -> Mapping[str, list[str]]:
        """What came before the gate was listening. Once events feed a list, only they add to it."""
        settled = await self._memory.recall(call.session, _BACKFILL)
        wanted = [t for t, ring in rings.items() if t not in settled and len(ring) < _SLOTS[t]]
        if not (wanted and call.transcript) or call.is_remote:
            return settled
        read = await asyncio.to_thread(_unheard, call.transcript, rings, redactor)
        await self._memory.remember(
            call.session, _BACKFILL, {t: read[t] for t in wanted if rings[t]}
        )
        return {**{topic: read[topic] for topic in wanted}, **settled}

    async def _append(self, session: Session, topic: str, text: str, key: str) -> None:
        ring = await self._memory.recall(session, topic)
        number = max((number for number, *_ in ring.values()), default=-1) + 1
        slot = str(number % _SLOTS[topic])
        await self._memory.remember(session, topic, {slot: [number, text, key]})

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


def _entry(finished: CallFinished, redactor: Redactor) -> str | None:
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
    return redactor.redact_start(f"[{mark}] {what}", _KEPT)


def _message_key(masked: str) -> str:
    return masked.strip()[:200]


def _newest_first(ring: Ring) -> list[str]:
    return [text for _, text, _ in sorted(ring.values(), reverse=True)]


def _unheard(path: str, rings: Mapping[str, Ring], redactor: Redactor) -> dict[str, list[str]]:
    """What the end of a transcript holds and the rings do not, newest first. This blocks."""
    heard = {key for ring in rings.values() for _, _, key in ring.values()}
    prompts: deque[str] = deque(maxlen=2 * _SLOTS[_MESSAGES])
    ran: deque[str] = deque(maxlen=_SLOTS[_RAN])
    with suppress(OSError, ValueError):
        for event in Transcript(path, max(0, os.stat(path).st_size - _TRANSCRIPT_TAIL)).events():
            match event:
                case UserPrompt(text=text):
                    prompts.appendleft(text)
                case CallFinished(call, failed, output) if call.correlation_id not in heard:
                    if (not failed or _REALLY_RAN.search(output)) and (
                        entry := _entry(event, redactor)
                    ):
                        ran.appendleft(entry)
    messages = [text for text in map(redactor.redact, prompts) if _message_key(text) not in heard]
    return {_MESSAGES: messages, _RAN: list(ran)}
