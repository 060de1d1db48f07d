"""Finding records a page at a time, on connections that the gate does not wait for."""

import json
import sqlite3
from collections.abc import AsyncGenerator, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from bouncer.core.store.database import query_in_thread
from bouncer.core.store.filters import FIELDS, PROJECT_PATHS, TEXT, LogFilter
from bouncer.core.store.index import CUT, SLOT_SECONDS, facet, folded, latest_revision
from bouncer.core.store.records import COLUMNS, Record, from_row

END = 2**62
"""Beyond every record's number."""

_STREAMED = 500
_MOST_TRIGRAMS = 16
_MOST_SESSIONS = 1000
_RARE = 10_000


class SeqQuery(NamedTuple):
    """A query for the numbers of some records, as `seq`."""

    query: str
    values: tuple[object, ...] = ()


class Mark(NamedTuple):
    """How far the log had got: its latest record, and its latest change of an outcome."""

    latest: int
    revision: int


@dataclass(frozen=True)
class LogSearch:
    """The records that meet a filter. Cancelling one of its methods interrupts the query."""

    path: Path
    filter: LogFilter

    async def before(self, seq: int, limit: int) -> list[Record]:
        """Return a page of the records before a number, newest first."""
        return await query_in_thread(
            self.path, lambda db: self._page(db, 0, seq, limit, newest_first=True)
        )

    async def after(self, seq: int, limit: int, *, until: int = END) -> list[Record]:
        """Return a page of the records after a number, oldest first."""
        return await query_in_thread(self.path, lambda db: self._page(db, seq, until, limit))

    async def among(self, seqs: Collection[int]) -> list[Record]:
        """Return those of the numbered records that meet the filter, oldest first."""
        source = _listed(seqs)
        return await query_in_thread(
            self.path, lambda db: self._found(db, [source], 0, END, len(seqs))
        )

    async def stream(self, after: int = 0, until: int = END) -> AsyncGenerator[Record, None]:
        """Yield the records, oldest first. No query stays open between pages."""
        while page := await self.after(after, _STREAMED, until=until):
            for record in page:
                yield record
            after = page[-1].seq or END

    async def mark(self) -> Mark:
        return await query_in_thread(self.path, _mark)

    async def since(self, mark: Mark) -> tuple[list[Record], Mark]:
        """Return the records answered, amended or added since `mark`, and the next mark."""
        return await query_in_thread(self.path, lambda database: self._since(database, mark))

    def _since(self, database: sqlite3.Connection, mark: Mark) -> tuple[list[Record], Mark]:
        now = _mark(database)
        if now.latest < mark.latest:
            mark = Mark(0, 0)  # a new log has taken the place of the old one
        source = SeqQuery("SELECT DISTINCT seq FROM revisions WHERE number > ?", (mark.revision,))
        revised = self._found(database, [source], 0, mark.latest + 1, END)
        return revised + self._found(database, [_EVERYTHING], mark.latest, END, END), now

    def _page(
        self,
        database: sqlite3.Connection,
        after: int,
        before: int,
        limit: int,
        *,
        newest_first: bool = False,
    ) -> list[Record]:
        database.execute("BEGIN")  # so that no record is missed on its way into the index
        indexed = _candidates(database, self.filter)
        sources = [indexed, SeqQuery("SELECT seq FROM backlog")] if indexed else [_EVERYTHING]
        after = max(after, _first_in_time(database, self.filter) - 1)
        return self._found(database, sources, after, before, limit, newest_first=newest_first)

    def _found(
        self,
        database: sqlite3.Connection,
        sources: list[SeqQuery],
        after: int,
        before: int,
        limit: int,
        *,
        newest_first: bool = False,
    ) -> list[Record]:
        rows: list[Any] = []
        for source in sources:
            rows += database.execute(
                f"SELECT {', '.join(COLUMNS)} FROM ({source.query}) AS found"
                " CROSS JOIN records USING (seq)"
                f" WHERE found.seq > ? AND found.seq < ? AND {self.filter.condition}"
                f" ORDER BY found.seq {'DESC' if newest_first else 'ASC'} LIMIT ?",
                [*source.values, after, before, *self.filter.values, limit],
            )
        found = sorted(map(from_row, rows), key=lambda record: record.seq or 0)
        return (found[::-1] if newest_first else found)[:limit]


_EVERYTHING = SeqQuery("SELECT seq FROM records")


def _listed(seqs: Collection[int]) -> SeqQuery:
    query = "SELECT seq FROM records WHERE seq IN (SELECT value FROM json_each(?))"
    return SeqQuery(query, (json.dumps(list(seqs)),))


def _mark(database: sqlite3.Connection) -> Mark:
    database.execute("BEGIN")
    (latest,) = database.execute("SELECT coalesce(max(seq), 0) FROM sqlite_sequence").fetchone()
    return Mark(latest, latest_revision(database))


def _candidates(database: sqlite3.Connection, wanted: LogFilter) -> SeqQuery | None:
    """Return a query for the indexed records that may match, or None if the index is no help."""
    needs: list[str] = []
    for field, value in wanted.terms:
        if not isinstance(value, str) or (field == TEXT and not value):
            continue
        if field == "session":
            needs += _any_session(database, value)
        elif field == "project":
            needs += _any_session_in(database, json.dumps([f"/{value}/"]))
        elif field == PROJECT_PATHS:
            needs += _any_session_in(database, value)
        elif field != TEXT:
            needs.append(_quoted(facet(field, value)))
        elif len(value) >= 3:
            needs.append(f"({' AND '.join(_trigrams(folded(value)))} OR {_quoted(CUT)})")
        elif (rare := _records_holding(database, folded(value))) is not None:
            return _listed(rare)
    query = "SELECT rowid AS seq FROM search WHERE search MATCH ?"
    return SeqQuery(query, (" AND ".join(needs),)) if needs else None


def _trigrams(text: str) -> Iterator[str]:
    """Yield just enough trigrams to cover the text. More would cost time, and narrow little."""
    last = len(text) - 3
    starts = {*range(0, last, max(3, last // _MOST_TRIGRAMS)), last}
    return map(_quoted, {text[start : start + 3] for start in starts})


def _records_holding(database: sqlite3.Connection, short: str) -> list[int] | None:
    """Return the records that may hold a text of one or two characters.

    Return None if there are so many that a scan would soon find a page.
    """
    count, seqs = database.execute(
        "SELECT count(*), json_group_array(doc)"
        " FROM (SELECT doc FROM trigrams WHERE term >= ? AND term <= ?"
        " UNION ALL SELECT doc FROM trigrams WHERE term = ? LIMIT ?)",
        [short, short + "\U0010ffff" * 2, CUT, _RARE],
    ).fetchone()
    return json.loads(seqs) if count < _RARE else None


def _any_session(database: sqlite3.Connection, name: str) -> list[str]:
    query = f"SELECT session FROM last_heard WHERE {FIELDS['session']}"
    return _any_of(database, query, name, name)


def _any_session_in(database: sqlite3.Connection, parts: str) -> list[str]:
    """Narrow a search to the sessions with a folder that holds one of a JSON list of texts."""
    query = (
        "SELECT DISTINCT session FROM folders, json_each(?)"
        " WHERE instr(lower(folder) || '/', lower(value))"
    )
    return _any_of(database, query, parts)


def _any_of(database: sqlite3.Connection, query: str, *values: str) -> list[str]:
    """Narrow a search to the sessions that a query gives, unless they are too many to help."""
    sessions = [each for (each,) in database.execute(f"{query} LIMIT {_MOST_SESSIONS}", values)]
    if len(sessions) == _MOST_SESSIONS:
        return []
    return [f"({' OR '.join(_quoted(facet('session', each)) for each in sessions or [''])})"]


def _first_in_time(database: sqlite3.Connection, wanted: LogFilter) -> int:
    moments = [value for _, value in wanted.terms if isinstance(value, float)]
    return first_since(database, max(moments)) if moments else 0


def first_since(database: sqlite3.Connection, moment: float) -> int:
    """Return the first record that may be from this time or later, even if the clock has jumped."""
    (first,) = database.execute(
        "SELECT min(seq) FROM (SELECT first_seq AS seq FROM tallies WHERE slot >= ?"
        " UNION ALL SELECT min(seq) FROM backlog)",
        [moment // SLOT_SECONDS],
    ).fetchone()
    return int(first or END)


def _quoted(token: str) -> str:
    return '"' + token.replace('"', '""') + '"'
