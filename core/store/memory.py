"""What a session must remember across gates: small JSON values, by topic and key."""

import json
from collections import OrderedDict
from collections.abc import Iterable, Mapping
from typing import Any

from bouncer.core.calls import Session
from bouncer.core.store.database import Database

_CACHED_TOPICS = 4096  # about twenty for each live session
_IN_TOPIC = "agent = ? AND session = ? AND topic = ?"


class Memory:
    """Only the gate writes it, so a topic is read from SQLite once and then kept in step."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._cache: OrderedDict[tuple[Session, str], dict[str, Any]] = OrderedDict()

    async def recall(self, session: Session, topic: str) -> Mapping[str, Any]:
        """A live view. Copy it before handing it to a thread that iterates over it."""
        return await self._entries(session, topic)

    async def remember(self, session: Session, topic: str, entries: Mapping[str, Any]) -> None:
        if entries:
            (await self._entries(session, topic)).update(entries)
            await self._database.run(
                "INSERT OR REPLACE INTO memory SELECT ?, ?, ?, key, value FROM json_each(?)",
                *session,
                topic,
                {json.dumps(key): json.dumps(value) for key, value in entries.items()},
            )

    async def forget(self, session: Session, topic: str, keys: Iterable[str] | None = None) -> None:
        """No keys means the whole topic."""
        entries = await self._entries(session, topic)
        if gone := list(entries) if keys is None else [key for key in {*keys} if key in entries]:
            for key in gone:
                del entries[key]
            await self._database.run(
                f"DELETE FROM memory WHERE {_IN_TOPIC} AND key IN (SELECT value FROM json_each(?))",
                *session,
                topic,
                [json.dumps(key) for key in gone],
            )

    async def forget_session(self, session: Session) -> None:
        await self._database.run("DELETE FROM memory WHERE agent = ? AND session = ?", *session)
        for (owner, _), entries in self._cache.items():
            if owner == session:
                entries.clear()

    async def _entries(self, session: Session, topic: str) -> dict[str, Any]:
        if (session, topic) not in self._cache:
            rows = await self._database.run(
                f"SELECT key, value FROM memory WHERE {_IN_TOPIC}", *session, topic
            )
            stored = {json.loads(key): json.loads(value) for key, value in rows}
            self._cache.setdefault((session, topic), stored)
            if len(self._cache) > _CACHED_TOPICS:
                self._cache.popitem(last=False)
        self._cache.move_to_end((session, topic))
        return self._cache[session, topic]
