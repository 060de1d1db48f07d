"""A SQLite database that a server has open, with its newest rows only in the `-wal` file."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.turns import rewind
from tests.support.waiting import until

SERVER = """
import sqlite3, sys, time
database = sqlite3.connect("dev.db", isolation_level=None)
database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
    f"PRAGMA wal_autocheckpoint = {sys.argv[1]}; CREATE TABLE a(x); CREATE TABLE b(x)")
def add_row():
    database.executescript("BEGIN; INSERT INTO a VALUES (randomblob(200));"
        "INSERT INTO b VALUES (randomblob(200)); COMMIT")
for _ in range(300):
    add_row()
print("ready", flush=True)
while sys.argv[1] != "0":
    add_row()
    time.sleep(0.001)
sys.stdin.read()
"""


def start_server(world, *, is_busy):
    """Start a server that adds 300 rows. A busy one goes on, and often empties its `-wal`."""
    world.commit({".gitignore": "dev.db*\n"})
    argv = [sys.executable, "-c", SERVER, "20" if is_busy else "0"]
    server = world.spawn(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert server.stdout.readline() == b"ready\n"
    return server


def stop(server):
    server.kill()
    server.communicate()


def count_rows(world):
    """Return how many rows each table has, which must be as many in one as in the other."""
    with closing(sqlite3.connect(world.project / "dev.db", timeout=60)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        query = "SELECT (SELECT count(*) FROM a), (SELECT count(*) FROM b)"
        in_a, in_b = database.execute(query).fetchone()
    assert in_a == in_b
    return in_a


@pytest.mark.parametrize("is_stopped_first", [True, False])
@pytest.mark.parametrize(
    "command",
    [
        "rm dev.db*",
        "sqlite3 dev.db 'DELETE FROM a; DELETE FROM b'",
        "sqlite3 dev.db 'DROP TABLE a; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)'",
    ],
)
def test_the_rows_in_the_wal_come_back(served, agent, command, is_stopped_first):
    server = start_server(served, is_busy=False)
    with agent.turn():
        agent.run(command)
    if is_stopped_first:
        server.communicate()  # closing moves the `-wal` into the database
    rewind(served)
    assert count_rows(served) == 300
    if not is_stopped_first:
        server.communicate()
        assert count_rows(served) == 300


def test_a_database_that_is_written_during_the_checkpoint_comes_back_sound(served, agent):
    server = start_server(served, is_busy=True)
    until(lambda: count_rows(served) > 400)
    with agent.turn():
        committed = count_rows(served)
        with agent.opaque():
            stop(server)
            for path in served.project.glob("dev.db*"):
                path.unlink()
    rewind(served)
    assert count_rows(served) >= committed
