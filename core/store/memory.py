"""What a session must remember across gates: small JSON values, by topic and key."""

import json
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from bouncer.core.calls import Session
from bouncer.core.redaction.redactor import Redactor
from bouncer.core.store.database import Database

_CACHED_SESSIONS = 256
_IN_TOPIC = "agent = ? AND session = ? AND topic = ?"


class Memory:
    """Every session's memory. Only the gate writes it, so a topic is read from SQLite only once."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._topics_of = lru_cache(_CACHED_SESSIONS)(_no_topics)
        """Gives the topics that have been read of a session. A call looks up a dozen."""

    async def recall(self, session: Session, topic: str) -> Mapping[str, Any]:
        """Return a live view of a topic. Copy it before a thread iterates over it."""
        return await self._entries(session, topic)

    async def remember(
        self,
        session: Session,
        topic: str,
        entries: Mapping[str, Any],
        redactor: Redactor | None = None,
    ) -> None:
        """Add entries to a topic, or replace those with the same keys.

        Give a redactor with any outside text. Only this gate then knows the entries whole.
        """
        if not entries:
            return
        (await self._entries(session, topic)).update(entries)
        if redactor:
            entries = dict(redactor.redact_all(list(entries.items())))
        await self._database.run(
            "INSERT OR REPLACE INTO memory SELECT ?, ?, ?, key, value FROM json_each(?)",
            *session,
            topic,
            {json.dumps(key): json.dumps(value) for key, value in entries.items()},
        )

    async def forget(self, session: Session, topic: str, keys: Iterable[str] | None = None) -> None:
        """Remove these keys from a topic, or with None the whole topic."""
        entries = await self._entries(session, topic)
        gone = list(entries) if keys is None else list(entries.keys() & keys)
        for key in gone:
            del entries[key]
        if gone and not entries:  # which takes the keys that were stored masked too
            await self._database.run(f"DELETE FROM memory WHERE {_IN_TOPIC}", *session, topic)
        elif gone:
            await self._database.run(
                f"DELETE FROM memory WHERE {_IN_TOPIC} AND key IN (SELECT value FROM json_each(?))",
                *session,
                topic,
                [json.dumps(key) for key in gone],
            )

    async def forget_session(self, session: Session) -> None:
        await self._database.run("DELETE FROM memory WHERE agent = ? AND session = ?", *session)
        for entries in self._topics_of(session).values():
            entries.clear()

    async def _entries(self, session: Session, topic: str) -> dict[str, Any]:
        entries = self._topics_of(session).get(topic)
        if entries is not None:
            return entries
        query = f"SELECT key, value FROM memory WHERE {_IN_TOPIC}"
        rows = await self._database.run(query, *session, topic)
        stored = {json.loads(key): json.loads(value) for key, value in rows}
        return self._topics_of(session).setdefault(topic, stored)  # another task may have read it


def _no_topics(session: Session) -> dict[str, dict[str, Any]]:
    return {}
