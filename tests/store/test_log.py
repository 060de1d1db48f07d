import sqlite3
import stat
from contextlib import closing

import aiosqlite
import pytest

from bouncer.core.calls import WAITING, Call, Decider, Kind, Outcome, Session, Verdict
from bouncer.core.errors import Problem
from bouncer.core.store import records
from bouncer.core.store.log import open_log
from bouncer.core.store.schema import MIGRATIONS, migrate

CALL = Call(Session("claude", "s"), "/work", "Bash", Kind.SHELL, "ls")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "log.db"


def pragma(path, name):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(f"PRAGMA {name}").fetchone()[0]


async def test_a_new_log_is_private_versioned_and_in_wal_mode(path):
    async with open_log(path) as log:
        await log.commit(records.of_call("a", "call", CALL, []).settled(WAITING))
        modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in path.parent.iterdir()}
    assert modes == {"log.db": 0o600, "log.db-wal": 0o600, "log.db-shm": 0o600}
    assert (pragma(path, "user_version"), pragma(path, "journal_mode")) == (len(MIGRATIONS), "wal")


async def test_the_first_final_answer_to_an_id_stands(path):
    record = records.of_call("a", "call", CALL, [])
    denied = Verdict(Outcome.BLOCKED, Decider.PERSON, "no")
    async with open_log(path) as log:
        for verdict in (WAITING, WAITING, denied):
            assert (await log.commit(record.settled(verdict))).verdict == verdict
        again = await log.commit(record.settled(Verdict(Outcome.ALLOWED, Decider.YOLO)))
        history = await log.history(CALL.session, 10)
    assert again.verdict == denied
    assert (history.calls, history.asked, len(history.latest)) == (1, 1, 1)


async def test_a_migration_keeps_the_records_and_a_failed_one_changes_nothing(path):
    async with open_log(path) as log:
        await log.commit(records.of_call("a", "call", CALL, []).settled(WAITING))
    addition = "ALTER TABLE records ADD COLUMN extra TEXT;\n"
    async with aiosqlite.connect(path, isolation_level=None) as database:
        with pytest.raises(sqlite3.OperationalError):
            await migrate(database, (*MIGRATIONS, addition + "DROP TABLE missing;\n"))
        assert pragma(path, "user_version") == len(MIGRATIONS)
        await migrate(database, (*MIGRATIONS, addition))
        assert await database.execute_fetchall("SELECT id, extra FROM records") == [("a", None)]
    assert pragma(path, "user_version") == len(MIGRATIONS) + 1


async def test_a_log_from_a_newer_version_is_left_alone(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 999")
    before = path.read_bytes()
    with pytest.raises(Problem, match="newer bouncer"):
        async with open_log(path):
            pass
    assert path.read_bytes() == before
