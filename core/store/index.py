"""The search index and the tallies, which take in settled records a batch at a time.

The index only narrows a search down: the filter's own SQL has the last word.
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
            coalesce(decided_by, ''), {sign} * count(*), min(seq)
        FROM {source} CROSS JOIN records USING (seq) GROUP BY 1, 2, 3, 4
    """


def rule_tallies_of(source: str, sign: int = 1) -> str:
    """Return the same kind of query for `rule_tallies`."""
    return f"""
        SELECT json_extract(value, '$.rule'), coalesce(outcome, ''), coalesce(decided_by, ''),
            {sign} * count(DISTINCT seq)
        FROM {source} CROSS JOIN records USING (seq), json_each(matches) GROUP BY 1, 2, 3
    """


def _counting(sign: int) -> list[str]:
    add = "ON CONFLICT DO UPDATE SET records = records + excluded.records"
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
]
_DELETE = [f"INSERT INTO search (search, rowid, text) SELECT 'delete', {_PAIRS}", *_counting(-1)]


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


def _move(
    database: sqlite3.Connection, seqs: Sequence[int], statements: list[str], table: str, size: int
) -> int:
    """Run the statements on one batch, delete it from `table`, and return its size."""
    documents = dict(_documents(database, seqs, _BATCH_BYTES * max(size, 1)))
    if not documents:
        return 0
    # Bound as two values, so that the write lock is not held while Python has its turn.
    values = {
        "batch": json.dumps(list(documents)),
        "documents": json.dumps(list(documents.items()), ensure_ascii=False),
    }
    with _transaction(database):
        for statement in statements:
            database.execute(statement, values)
        moved = database.execute(f"DELETE FROM {table} WHERE seq IN {_BATCH}", values).rowcount
        if moved != len(documents):  # the gate before this one was still at it
            database.rollback()
    return len(documents)


@contextmanager
def _transaction(database: sqlite3.Connection) -> Iterator[None]:
    database.execute("BEGIN IMMEDIATE")
    with database:
        yield


def _documents(
    database: sqlite3.Connection, seqs: Sequence[int], room: int
) -> Iterable[tuple[int, str]]:
    """Yield each record's number and its text for the index, until `room` bytes are used.

    To delete an entry is to repeat its text, so a change here needs a migration to reindex.
    """
    for seq, text, *columns, matches in database.execute(_DOCUMENTS, [json.dumps(seqs)]):
        fields = zip(("type", "outcome", "by", "agent", "session"), columns, strict=True)
        rules = (("rule", match["rule"]) for match in json.loads(matches or "[]"))
        facets = "".join(facet(*pair) for pair in (*fields, *rules) if pair[1] is not None)
        yield seq, folded((text or b"").decode(errors="replace")) + facets
        if (room := room - len(text or b"")) <= 0:
            return


@lru_cache(maxsize=1024)
def facet(field: str, value: str) -> str:
    """Encode a field's value as a trigram that no text holds, so one index serves every filter."""
    digest = zlib.crc32(f"{field}:{value}".encode(errors="replace"))
    return chr(_PRIVATE_USE[digest % len(_PRIVATE_USE)]) * 3


def folded(text: str) -> str:
    """Return the text in SQLite's lower case, without what its tokenizer cuts at or replaces."""
    lowered = text.encode().lower().decode()
    return lowered.replace("\0", " ").replace("\ufffe", " ").replace("\uffff", " ")
