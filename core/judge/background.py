"""Gather what the judge is told of a session: its history, its transcript and its repository."""

import asyncio
import re
from collections import deque
from collections.abc import Mapping
from contextlib import suppress

from bouncer.core.agents.transcripts import Transcript
from bouncer.core.calls import Call, CallFinished, UserPrompt
from bouncer.core.judge import repository
from bouncer.core.judge.brief import Background
from bouncer.core.redaction.finding import secrets_in, secrets_of
from bouncer.core.redaction.redactor import Redactor
from bouncer.core.session import history
from bouncer.core.session.history import BACKFILL, MESSAGES, RAN, REMOTES, SLOTS, Ring
from bouncer.core.store.memory import Memory
from bouncer.core.util import git

_TRANSCRIPT_TAIL = 8 * 1024 * 1024
_REALLY_RAN = re.compile(r"exit(ed with)? code", re.I)  # a transcript shows refusals as failures


async def background_of(call: Call, memory: Memory, redactor: Redactor) -> Background:
    """Return the session's prompts and finished calls, newest first, and the state of git."""
    rings = {topic: dict(await memory.recall(call.session, topic)) for topic in SLOTS}
    older = await _backfill(call, memory, rings, redactor)
    messages = history.newest_first(rings[MESSAGES]) + older.get(MESSAGES, [])
    ran = history.newest_first(rings[RAN]) + older.get(RAN, [])
    facts = []
    if not call.is_remote and (found := git.find(call.cwd)):
        remotes_at_start = (await memory.recall(call.session, REMOTES)).get(found.root)
        facts = await asyncio.to_thread(repository.facts, found.root, remotes_at_start, redactor)
    return Background(messages, ran, facts)


async def _backfill(
    call: Call, memory: Memory, rings: Mapping[str, Ring], redactor: Redactor
) -> Mapping[str, list[str]]:
    """Return what the transcript holds from before the gate was listening, by topic.

    Once events feed a list, only they add to it. So what is read then is kept, and not read again.
    """
    kept = await memory.recall(call.session, BACKFILL)
    wanted = [topic for topic in rings if topic not in kept and len(rings[topic]) < SLOTS[topic]]
    if not (wanted and call.transcript) or call.is_remote:
        return kept
    read = await asyncio.to_thread(_unheard, call.transcript, rings, redactor)
    final = {topic: read[topic] for topic in wanted if rings[topic]}
    await memory.remember(call.session, BACKFILL, final)
    return {**{topic: read[topic] for topic in wanted}, **kept}


def _unheard(path: str, rings: Mapping[str, Ring], redactor: Redactor) -> dict[str, list[str]]:
    """Return what a transcript's end holds and the rings do not, newest first. This blocks."""
    heard = {key for ring in rings.values() for _, _, key in ring.values()}
    prompts: deque[str] = deque(maxlen=2 * SLOTS[MESSAGES])
    ran: deque[CallFinished] = deque(maxlen=SLOTS[RAN])
    with suppress(OSError, ValueError):
        for event in Transcript.tail(path, _TRANSCRIPT_TAIL).events():
            match event:
                case UserPrompt(text=text) if text:
                    prompts.appendleft(text)
                case CallFinished(call, failed, output):
                    if heard & {call.correlation_id, call.digest}:  # some hooks give no call id
                        continue
                    has_run = not failed or _REALLY_RAN.search(output)
                    if has_run and history.is_kept(call):
                        ran.appendleft(event)
    entries = (
        history.entry_for(each, redactor.with_secrets(secrets_of(each.call))) for each in ran
    )
    redacted = (redactor.with_secrets(secrets_in(text)).redact(text) for text in prompts)
    messages = [text for text in redacted if history.message_key(text) not in heard]
    return {MESSAGES: messages, RAN: list(entries)}
