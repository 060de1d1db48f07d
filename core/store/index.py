"""The search index and the tallies, which take in settled records a batch at a time.

The index only narrows a search down: the filter's own SQL has the last word. A record changes
only while it is in the backlog, so `rewrite` puts it back there.
"""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache

from bouncer.core.store.filters import SEARCHED

SLOT_SECONDS = 900
"""Every time zone's hours and days are made of whole slots."""
BATCH = 100
CUT = "\U00100000" * 3
"""The trigram of a record whose text is indexed only in part, and so may hold any other."""

_MOST_INDEXED_BYTES = 256 * 1024
"""Indexing holds the write lock, which every call waits for."""
_BATCH_BYTES = 32 * 1024
_PRIVATE_USE = range(0xF0000, 0xFFFFE)
_DOCUMENTS = f"""
    SELECT seq, CAST({SEARCHED} AS BLOB), type, outcome, decided_by, agent, session, matches
    FROM records WHERE seq IN (SELECT value FROM json_each(?)) ORDER BY seq
"""
_BATCH = "(SELECT value AS seq FROM json_each(:batch))"
_PAIRS = "json_extract(value, '$[0]'), json_extract(value, '$[1]') FROM json_each(:documents)"


def tallies_of(source: str, sign: int = 1) -> str:
    """Return a query that gives rows for `tallies`, from the records that `source` numbers."""
    return f"""
        SELECT CAST(time / {SLOT_SECONDS} AS INTEGER), type, coalesce(outcome, ''),
            coalesce(decided_by, ''), {sign} * count(*), min(seq), {sign} * sum(coalesce(asked, 0))
        FROM {source} CROSS JOIN records USING (seq) GROUP BY 1, 2, 3, 4
    """


def rule_tallies_of(source: str, sign: int = 1) -> str:
    """Return the same kind of query for `rule_tallies`.

    It counts each record's first answer. An amendment does not answer the record's rules.
    """
    return f"""
        SELECT rule, outcome, decided_by, {sign} * count(*), {sign} * sum(asked) FROM (
            SELECT DISTINCT seq, json_extract(value, '$.rule') AS rule,
                {_first("outcome")}, {_first("decided_by")}, coalesce(asked, 0) AS asked
            FROM {source} CROSS JOIN records USING (seq), json_each(matches)
        ) GROUP BY 1, 2, 3
    """


def _first(column: str) -> str:
    return f"coalesce(json_extract(details, '$.amended_from.{column}'), {column}, '') AS {column}"


def _counting(sign: int) -> list[str]:
    add = (
        "ON CONFLICT DO UPDATE"
        " SET records = records + excluded.records, asked = asked + excluded.asked"
    )
    return [
        f"INSERT INTO tallies {tallies_of(_BATCH, sign)} {add},"
        " first_seq = min(first_seq, excluded.first_seq)",
        f"INSERT INTO rule_tallies {rule_tallies_of(_BATCH, sign)} {add}",
    ]


_TAKE_IN = [
    f"INSERT INTO search (rowid, text) SELECT {_PAIRS}",
    *_counting(+1),
    f"""
    INSERT INTO last_heard SELECT agent, session, max(seq), time
    FROM {_BATCH} CROSS JOIN records USING (seq) WHERE session IS NOT NULL GROUP BY 1, 2
    ON CONFLICT DO UPDATE SET seq = excluded.seq, time = excluded.time WHERE excluded.seq > seq
    """,
    f"""
    INSERT OR IGNORE INTO folders SELECT agent, session, coalesce(project, cwd)
    FROM {_BATCH} CROSS JOIN records USING (seq)
    """,
]
_DELETE = [f"INSERT INTO search (search, rowid, text) SELECT 'delete', {_PAIRS}", *_counting(-1)]
# A batch is read before its transaction begins, and a record can be amended in between.
_REVISED = f"SELECT 1 FROM revisions WHERE number > :revision AND seq IN {_BATCH}"
_IS_OUTDATED = {
    "backlog": _REVISED,
    "records": f"{_REVISED} UNION ALL SELECT 1 FROM backlog WHERE seq IN {_BATCH}",
}


def take_in(database: sqlite3.Connection, count: int = BATCH) -> int:
    """Index some of the backlog, and return how many. Waiting records stay, since they change."""
    rows = database.execute(
        "SELECT seq FROM backlog CROSS JOIN records USING (seq)"
        " WHERE outcome IS NOT 'waiting' ORDER BY backlog.seq LIMIT ?",
        [count],
    )
    return _move(database, [seq for (seq,) in rows], _TAKE_IN, "backlog", count // BATCH)


def delete(database: sqlite3.Connection, seqs: Sequence[int]) -> int:
    """Delete one batch of these indexed records, and return how many."""
    return _move(database, seqs, _DELETE, "records", 1)


def rewrite(
    database: sqlite3.Connection, record_id: str, statement: str, values: Sequence[object]
) -> None:
    """Put a record back in the backlog and run a statement that changes it, as one transaction."""
    with _transaction(database):
        query = "SELECT seq FROM records WHERE id = ? AND seq NOT IN backlog"
        seqs = [seq for (seq,) in database.execute(query, [record_id])]
        batch = _bound(dict(_documents(database, seqs, _BATCH_BYTES, "records")))
        for step in (*_DELETE, f"INSERT INTO backlog SELECT seq FROM {_BATCH}"):
            database.execute(step, batch)
        database.execute(statement, values).fetchall()


def latest_revision(database: sqlite3.Connection) -> int:
    """Return the number of the latest change of any record's outcome."""
    return int(database.execute("SELECT coalesce(max(number), 0) FROM revisions").fetchone()[0])


def _move(
    database: sqlite3.Connection, seqs: Sequence[int], statements: list[str], table: str, size: int
) -> int:
    """Run the statements on one batch, delete it from `table`, and return its size."""
    revision = latest_revision(database)
    documents = dict(_documents(database, seqs, _BATCH_BYTES * max(size, 1), table))
    if not documents:
        return 0
    values = _bound(documents) | {"revision": revision}
    with _transaction(database):
        if database.execute(_IS_OUTDATED[table], values).fetchone():
            return len(documents)  # so that the caller comes back for them
        for statement in statements:
            database.execute(statement, values)
        moved = database.execute(f"DELETE FROM {table} WHERE seq IN {_BATCH}", values).rowcount
        if moved != len(documents):  # the gate before this one was still at it
            database.rollback()
    return len(documents)


def _bound(documents: dict[int, str]) -> dict[str, object]:
    """Return a batch as two values, so that the write lock is not held while Python has a turn."""
    return {
        "batch": json.dumps(list(documents)),
        "documents": json.dumps(list(documents.items()), ensure_ascii=False),
    }


@contextmanager
def _transaction(database: sqlite3.Connection) -> Iterator[None]:
    database.execute("BEGIN IMMEDIATE")
    with database:
        yield


def _documents(
    database: sqlite3.Connection, seqs: Sequence[int], room: int, table: str
) -> Iterable[tuple[int, str]]:
    """Yield each record's number and its text for the index, until `room` bytes are used.

    `table` is the one that they leave. To delete an entry is to repeat its text, so a change here
    needs a migration to reindex.
    """
    for seq, whole, *columns, matches in database.execute(_DOCUMENTS, [json.dumps(seqs)]):
        fields = zip(("type", "outcome", "by", "agent", "session"), columns, strict=True)
        rules = (("rule", match["rule"]) for match in json.loads(matches or "[]"))
        facets = "".join(facet(*pair) for pair in (*fields, *rules) if pair[1] is not None)
        text = whole or b""
        if len(text) > _MOST_INDEXED_BYTES and (table == "backlog" or _was_cut(database, seq)):
            text = text[:_MOST_INDEXED_BYTES]
            facets += CUT
        yield seq, folded(text.decode(errors="replace")) + facets
        if (room := room - len(text)) <= 0:
            return


def _was_cut(database: sqlite3.Connection, seq: int) -> bool:
    """Return whether a long record was indexed in part. Earlier releases indexed all of it."""
    query = "SELECT 1 FROM search WHERE search MATCH ? AND rowid = ?"
    return bool(database.execute(query, [f'"{CUT}"', seq]).fetchone())


@lru_cache(maxsize=1024)
def facet(field: str, value: str) -> str:
    """Encode a field's value as a trigram that no text holds, so one index serves every filter."""
    digest = zlib.crc32(f"{field}:{value}".encode(errors="replace"))
    return chr(_PRIVATE_USE[digest % len(_PRIVATE_USE)]) * 3


def folded(text: str) -> str:
    """Return the text in SQLite's lower case, without what its tokenizer cuts at or replaces."""
    lowered = text.encode().lower().decode()
    return lowered.replace("\0", " ").replace("\ufffe", " ").replace("\uffff", " ")
