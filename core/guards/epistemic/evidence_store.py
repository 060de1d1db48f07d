"""Each session's set of seen literals, kept in its memory and backfilled from its transcript."""

import asyncio
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from cachetools import LRUCache

from bouncer.core.agents.transcripts import Transcript
from bouncer.core.calls import Event, Session
from bouncer.core.guards.confidential import staged
from bouncer.core.guards.epistemic import evidence
from bouncer.core.guards.observe import instruction_files
from bouncer.core.store.memory import Memory

_BATCHES = "epistemic-batches"
"""One entry holds all that one event added, so that a long output costs one row."""
_OFFSETS = "epistemic-offsets"
_SESSIONS_HELD = 256
_DIGESTS_HELD = 500_000  # about 50 MB


@dataclass
class _Set:
    digests: dict[str, None] = field(default_factory=dict)
    is_loaded: bool = False
    backfills: dict[str, asyncio.Task[None]] = field(default_factory=dict)
    """The reading of each transcript, by its path."""


class EvidenceStore:
    """What each session has seen, as digests. Only the latest sessions are held in memory."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._sets: LRUCache[Session, _Set] = LRUCache(_SESSIONS_HELD)

    async def of(self, session: Session) -> dict[str, None]:
        """Return a live view of a session's digests."""
        held = self._held(session)
        if not held.is_loaded:
            if batches := list((await self._memory.recall(session, _BATCHES)).values()):
                held.digests.update(await asyncio.to_thread(_unpacked, batches))
            held.is_loaded = True
        return held.digests

    async def add_from(self, session: Session, event: Event) -> None:
        """Add what an event shows the agent."""
        await self._add(session, await asyncio.to_thread(lambda: _digests([event])))

    def backfill(
        self, session: Session, transcript: str | None, cwd: str, *, again: bool = False
    ) -> asyncio.Task[None]:
        """Start to read what the hooks did not show. With `again`, go on from where that ended."""
        backfills, path = self._held(session).backfills, transcript or ""
        task = backfills.get(path)
        if not task or (task.done() and (again or task.cancelled() or task.exception())):
            task = backfills[path] = asyncio.create_task(self._backfill(session, path, cwd))
        return task

    async def catch_up(self, session: Session, transcript: str | None, cwd: str) -> None:
        """Wait for the backfill. A transcript that was missing is read once it is there."""
        is_unread = transcript not in await self._memory.recall(session, _OFFSETS)
        has_come = is_unread and _is_there(transcript)
        await asyncio.shield(self.backfill(session, transcript, cwd, again=has_come))

    async def _backfill(self, session: Session, path: str, cwd: str) -> None:
        offset = (await self._memory.recall(session, _OFFSETS)).get(path, 0)
        transcript = Transcript(path, offset)
        found = await asyncio.to_thread(lambda: _digests(transcript.events()) | _loaded_at(cwd))
        await self._add(session, found)
        if transcript.offset != offset:
            await self._memory.remember(session, _OFFSETS, {path: transcript.offset})

    async def _add(self, session: Session, digests: set[str]) -> None:
        known = await self.of(session)
        if new := digests.difference(known):
            known.update(dict.fromkeys(new))
            await self._memory.remember(session, _BATCHES, {next(iter(new)): " ".join(new)})

    def _held(self, session: Session) -> _Set:
        """Return a session's set. Sets grow in place, so the total is checked for each new one."""
        if session not in self._sets:
            while sum(len(held.digests) for held in self._sets.values()) > _DIGESTS_HELD:
                self._sets.popitem()
            self._sets[session] = _Set()
        return self._sets[session]


def _is_there(transcript: str | None) -> bool:
    return transcript is not None and os.path.isfile(transcript)


def _unpacked(batches: list[str]) -> dict[str, None]:
    return dict.fromkeys(digest for batch in batches for digest in batch.split())


def _digests(events: Iterable[Event]) -> set[str]:
    keys: set[str] = set()
    for event in events:
        keys |= evidence.in_event(event)
    return set(map(evidence.digest, keys))


def _loaded_at(cwd: str) -> set[str]:
    """Return the digests of the instruction files, which agents load where hooks do not show."""
    folders = [Path(cwd), *Path(cwd).parents] if cwd else []
    texts = (staged.text_of(path) for each in folders for path in instruction_files(str(each)))
    return {evidence.digest(key) for text in texts for key in evidence.in_text(text)}
