"""Writing and reading the log. Each write is atomic, and committed when it returns."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cachetools import LRUCache

from bouncer.core.agent_profiles import DEMO_AGENT
from bouncer.core.budget.jobs import run_job
from bouncer.core.budget.limits import MASKING
from bouncer.core.calls import ABANDONED, Call, CallFinished, Kind, Match, Session, Verdict
from bouncer.core.errors import Problem
from bouncer.core.redaction.redactor import SECRETS_ONLY, Redactor
from bouncer.core.store import index
from bouncer.core.store.allows import Allow, AllowedRules, covered_by
from bouncer.core.store.board import Board
from bouncer.core.store.commits import Commits
from bouncer.core.store.database import Database, bindable, query_in_thread
from bouncer.core.store.filters import IS_BOOKKEEPING, LogFilter
from bouncer.core.store.memory import Memory
from bouncer.core.store.missed import MissedTable
from bouncer.core.store.records import (
    REPEATS_A_CALL,
    SELECT,
    Record,
    command_as_stored,
    from_row,
    storable,
)
from bouncer.core.store.search import LogSearch

_MAX_SESSIONS = 200
_AMEND = """
    UPDATE records SET outcome = ?, decided_by = ?, reason = ?, details = json_insert(
        json_patch(details, ?),
        '$.amended_from', json_object('outcome', outcome, 'decided_by', decided_by)
    )
    WHERE id = ? AND seq IN backlog RETURNING seq
"""
# An ask that was made before its session started afresh leaves no allow behind.
_REMEMBER_ALLOW = """
    INSERT OR IGNORE INTO allows SELECT ?, ?, ?, value, ? FROM json_each(?)
    WHERE NOT EXISTS (
        SELECT 1 FROM records JOIN sessions USING (agent, session) WHERE id = ? AND seq < first_seq
    )
"""
_ALLOWS = """
    SELECT call_digest, tool, command, json_extract(details, '$.kind'), json_group_array(rule)
    FROM allows LEFT JOIN records ON id = record_id
    WHERE allows.agent = ? AND allows.session = ? GROUP BY call_digest ORDER BY min(seq)
"""
_LAST_HEARD = """
    SELECT agent, max(time) FROM (
        SELECT agent, session, time FROM last_heard
        UNION ALL SELECT agent, session, time FROM backlog CROSS JOIN records USING (seq)
    ) WHERE session != ? GROUP BY agent
"""
_IN_SESSION = "agent = ? AND session = ?"
_IS_HISTORY = f"type != 'canary' AND NOT {IS_BOOKKEEPING} AND NOT {REPEATS_A_CALL}"
_HISTORY = f"{SELECT} WHERE {_IN_SESSION} AND seq >= ? AND {_IS_HISTORY} ORDER BY seq DESC LIMIT ?"
_MERGED_HISTORY = f"{SELECT} WHERE {_IS_HISTORY} ORDER BY seq DESC LIMIT ?"
# No index has subagents, so it looks only so far back.
_SUBAGENT_HISTORY = f"""
    {SELECT} WHERE seq IN (SELECT seq FROM records WHERE {_IN_SESSION} ORDER BY seq DESC LIMIT 2000)
    AND ? = json_extract(details, '$.subagent_id')
    AND {_IS_HISTORY} ORDER BY seq DESC LIMIT ?
"""
_RELEASED = "outcome IN ('allowed', 'deferred')"
_ADD_RESULT_BY_ID = f"""
    UPDATE records INDEXED BY records_by_tool_call SET result = ?
    WHERE {_IN_SESSION} AND tool_call_id = ? AND {_RELEASED}
"""
# For an agent that gives its calls no id: the latest like it that has no result yet.
_ADD_RESULT_BY_COMMAND = f"""
    UPDATE records SET result = ? WHERE seq = (
        SELECT seq FROM (SELECT * FROM records WHERE {_IN_SESSION} ORDER BY seq DESC LIMIT 200)
        WHERE type = 'call' AND result IS NULL AND {_RELEASED}
        AND tool = ? AND ? IN (command, json_extract(details, '$.rewritten'))
        ORDER BY seq DESC LIMIT 1
    )
"""


@dataclass(frozen=True)
class History:
    """The counts and latest records of a session, since it last started afresh."""

    calls: int
    asked: int
    """How many times a person was needed."""
    latest: list[Record]
    """Newest first, with one record for each call."""


@asynccontextmanager
async def open_log(
    path: Path, *, on_damage: Callable[[str], object] | None = None
) -> AsyncIterator["Log"]:
    """Open the log, creating or migrating it if need be.

    Given `on_damage`, a corrupt file is set aside for a new one, and `on_damage` is told so.
    """
    database = Database(path, on_damage)
    await database.open()
    try:
        yield Log(database)
    finally:
        await database.close()


async def redacted_for_log(record: Record, redactor: Redactor) -> Record:
    """Return a record as it may be stored. A large one is redacted in a worker."""
    session = record.agent, record.session
    return await run_job(partial(record.redacted, redactor), record.size, MASKING, session)


class Log:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.memory = Memory(database)
        self.board = Board(database)
        self.missed = MissedTable(database)
        self.has_news = asyncio.Event()
        self._run = database.run
        self._commits = Commits(database)
        self._has_allows: LRUCache[Session, bool] = LRUCache(_MAX_SESSIONS)
        """Spares most calls a query. Only the gate adds allows, so it knows when that changes."""

    async def commit(self, record: Record, redactor: Redactor) -> Record:
        """Redact and store a record, or settle the one that waits under its id.

        Return the record that stands: the one given, unless its id was answered before.
        """
        return await self.commit_redacted(await redacted_for_log(record, redactor)) or record

    async def commit_redacted(self, record: Record) -> Record | None:
        """Commit a record as it is. If its id was answered before, return that record instead."""
        if await self._commits.write(record):
            self.has_news.set()
            return None
        return await self.get(record.id)

    async def add_details(
        self, record_id: str, details: Mapping[str, object], redactor: Redactor
    ) -> None:
        """Redact more details and merge them into a record, whether it is settled or not."""
        statement = "UPDATE records SET details = json_patch(details, ?) WHERE id = ?"
        await self._run(statement, redactor.redact_all(storable(details)), record_id)

    async def count_as_asked(self, record_id: str) -> None:
        """Note that a waiting record has come to need a person."""
        statement = "UPDATE records SET asked = 1 WHERE id = ? AND outcome = 'waiting'"
        await self._run(statement, record_id)

    async def amend(self, record_id: str, verdict: Verdict, redactor: Redactor) -> None:
        """Give a settled record the outcome, decider and reason that later turned out to be true.

        The verdict's details are merged in, and the first answer is kept as `amended_from`. How
        often the record asked does not change.
        """
        reason = redactor.redact(verdict.reason)
        details = redactor.redact_all(storable(verdict.details))
        values = bindable([verdict.outcome, verdict.decided_by, reason, details, record_id])
        if not await self._run(_AMEND, *values):  # it has been indexed
            await query_in_thread(
                self.database.path, lambda db: index.rewrite(db, record_id, _AMEND, values)
            )
        self.has_news.set()

    async def get(self, name: str) -> Record:
        """Return a record by its id, its short number or the start of its id, in that order."""
        number = name.removeprefix("#")
        is_number = number.isascii() and number.isdigit() and len(number) < 19
        rows = (
            await self._run(f"{SELECT} WHERE id = ?", name)
            or await self._run(f"{SELECT} WHERE seq = ?", int(number) if is_number else None)
            or await self._run(f"{SELECT} WHERE id > ? AND id < ? LIMIT 2", name, name + "\uffff")
        )
        if not (name and rows):
            raise Problem(f"the log has no record {name!r}")
        if len(rows) > 1:
            raise Problem(f"several records have an id that starts with {name!r}; give more of it")
        return from_row(rows[0])

    async def waiting(self) -> list[Record]:
        return [from_row(row) for row in await self._run(f"{SELECT} WHERE outcome = 'waiting'")]

    async def abandon_waiting(self, *, keep: Collection[str]) -> None:
        """Close the asks that a killed gate left open, and whose clients have left since."""
        for record in await self.waiting():
            if record.id not in keep:
                await self.commit(record.settled(ABANDONED), SECRETS_ONLY)

    async def add_result(self, finished: CallFinished, redactor: Redactor) -> None:
        """Add to a call's record that it ran, or failed."""
        call, result = finished.call, "failed" if finished.failed else "ran"
        if call.tool_call_id:
            await self._run(_ADD_RESULT_BY_ID, result, *call.session, call.tool_call_id)
        else:
            tool = redactor.redact(call.tool)
            as_stored = partial(command_as_stored, call.command, call.kind, redactor)
            command = await run_job(as_stored, len(call.command), MASKING, call.session)
            await self._run(_ADD_RESULT_BY_COMMAND, result, *call.session, tool, command)

    async def remember_allow(self, record_id: str, call: Call, matches: Sequence[Match]) -> None:
        """Allow this call past these matches' rules for the rest of its session."""
        rules = [match.rule for match in matches]
        self._has_allows[call.session] = True
        await self._run(
            _REMEMBER_ALLOW, *call.session, covered_by(call), record_id, rules, record_id
        )

    async def allowed_rules(self, session: Session) -> AllowedRules:
        """Return the rules that the person has allowed for each call in a session."""
        if not self._has_allows.get(session, True):
            return AllowedRules()
        query = f"SELECT call_digest, rule FROM allows WHERE {_IN_SESSION}"
        allowed = AllowedRules(frozenset(map(tuple, await self._run(query, *session))))
        self._has_allows.setdefault(session, bool(allowed))
        return allowed

    async def allows(self, session: Session) -> list[Allow]:
        """Return a session's allows, oldest first."""
        allows = []
        for digest, tool, command, kind, rules in await self._run(_ALLOWS, *session):
            is_whole_tool = kind == Kind.MCP and digest.startswith("mcp__")
            shown = "" if is_whole_tool else command
            names = tuple(sorted(json.loads(rules)))
            allows.append(Allow(session, digest, tool=tool or "", command=shown or "", rules=names))
        return allows

    async def all_allows(self) -> list[Allow]:
        sessions = await self._run("SELECT DISTINCT agent, session FROM allows")
        return [allow for row in sessions for allow in await self.allows(Session(*row))]

    async def revoke(self, allow: Allow) -> None:
        statement = f"DELETE FROM allows WHERE {_IN_SESSION} AND call_digest = ?"
        await self._run(statement, *allow.session, allow.digest)

    async def forget_allows(self, session: Session) -> None:
        await self._run(f"DELETE FROM allows WHERE {_IN_SESSION}", *session)

    async def get_those_left(self, record_ids: Sequence[str]) -> list[Record]:
        """Return those of these records that have not been pruned, oldest first."""
        query = f"{SELECT} WHERE id IN (SELECT value FROM json_each(?)) ORDER BY seq"
        return [from_row(row) for row in await self._run(query, list(record_ids))]

    async def history(self, session: Session, limit: int) -> History:
        query = f"SELECT first_seq, calls, asked FROM sessions WHERE {_IN_SESSION}"
        first_seq, calls, asked = next(iter(await self._run(query, *session)), (0, 0, 0))
        if session.agent == DEMO_AGENT:
            calls = asked = 0
        rows = await self._run(_HISTORY, *session, first_seq, limit)
        return History(calls, asked, [from_row(row) for row in rows])

    async def merged_history(self, limit: int) -> list[Record]:
        """Return the latest records of all sessions, newest first, with one for each call."""
        return [from_row(row) for row in await self._run(_MERGED_HISTORY, limit)]

    async def subagent_history(self, session: Session, subagent: str, limit: int) -> list[Record]:
        """Return the latest calls of one subagent, newest first."""
        rows = await self._run(_SUBAGENT_HISTORY, *session, subagent, limit)
        return [from_row(row) for row in rows]

    async def last_heard(self, *, ignoring_session: str) -> dict[str, float]:
        """Return the time of each agent's latest record."""
        return dict(await self._run(_LAST_HEARD, ignoring_session))

    def records(self, filters: Sequence[str] = ()) -> AsyncGenerator[Record, None]:
        """Yield the records that meet the filters, oldest first."""
        return LogSearch(self.database.path, LogFilter.of(filters)).stream()
