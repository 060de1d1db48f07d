"""The log at 1,000,000 records: filters, statistics, and verdicts while it is being searched.

`python -m bench.log [RECORDS]`. Most of its time goes into building the index.
"""

import asyncio
import itertools
import sqlite3
import statistics
import sys
import tempfile
import time
import uuid
from collections.abc import Awaitable
from contextlib import closing
from pathlib import Path

from bouncer.core.calls import NO_OPINION, Call, Kind, Session
from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.store import index, records, stats
from bouncer.core.store.filters import LogFilter
from bouncer.core.store.log import Log, open_log
from bouncer.core.store.search import END, LogSearch
from tests.support.console import Person, open_console
from tests.support.world import World

FILTERS = (
    *("", "git", "e", "zq", "needle", "nowhere", '"git status"', "module_4242.py", "git pytest"),
    *("rule:force-push", "rule:rare", "rule:none", "outcome:allowed", "outcome:stopped"),
    *("by:person", "agent:pi", "session:0000", "session:000007", "session:none", "since:1h"),
    *("since:1s", "since:1d needle", "outcome:blocked by:none", "agent:pi rule:sudo status"),
    *("project:shop", "project:app7", "project:/home/me", "project:none", "project:app7 git"),
)
CALL = Call(Session("claude", "live"), "/work", "Bash", Kind.SHELL, "git status --short")
_FILL = """
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < :count)
    INSERT INTO records (
        id, type, time, answered, agent, session, cwd, tool, command, matches, outcome,
        decided_by, reason, details, asked
    )
    SELECT printf('%032x', i), 'call', :now - 5 * (:count - i) - 60,
        iif(i % 50 = 1, :now - 5 * (:count - i) - 60 + i % 37, NULL),
        iif(i / 500 % 3, 'claude', 'pi'), printf('%08x-session-%06d', i / 500, i / 500),
        iif(i / 500 % 4, '/home/me/shop', '/home/me/app' || (i / 2000)), 'Bash',
        CASE
            WHEN i = 9 THEN 'echo needle zq'
            WHEN i % 50 = 0 THEN 'sudo make install'
            WHEN i % 50 = 1 THEN 'git push --force origin topic-' || (i % 997)
            WHEN i % 3 = 0 THEN 'git status --short && git diff --stat'
            WHEN i % 3 = 1 THEN 'pytest -q tests/test_module_' || (i % 9973) || '.py'
            ELSE 'grep -rn handler_' || (i % 7919) || ' src'
        END,
        iif(i % 50 > 1 AND i != 9, '[]', json_array(json_object(
            'rule', iif(i = 9, 'rare', iif(i % 50, 'force-push', 'sudo')),
            'level', iif(i % 50, 'ask', 'deny'), 'source', 'a part', 'summary', 'Why it matters.'
        ))),
        iif(i % 50 = 0 OR i % 350 = 1, 'blocked', 'allowed'),
        CASE i % 50 WHEN 0 THEN 'rule' WHEN 1 THEN 'person' ELSE 'none' END,
        '', '{"kind": "shell"}', iif(i % 50 = 1, 1, NULL)
    FROM n
"""


async def fill(path: Path, count: int) -> None:
    async with open_log(path):
        pass
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        database.execute(_FILL, {"count": count, "now": time.time()})
        while index.take_in(database, 100 * index.BATCH):
            pass


async def cost(work: Awaitable[object]) -> float:
    """In milliseconds of CPU, which a busy machine does not stretch."""
    start = time.process_time()
    await work
    return (time.process_time() - start) * 1000


async def commit(log: Log) -> float:
    start = time.perf_counter()
    await log.commit(
        records.of_call(uuid.uuid4().hex, "call", CALL, []).settled(NO_OPINION), SECRETS_ONLY
    )
    return (time.perf_counter() - start) * 1000


async def p99_of_commits(log: Log) -> float:
    times = []
    for _ in range(600):
        times.append(await commit(log))
        await asyncio.sleep(0.005)
    return statistics.quantiles(times, n=100)[98]


async def search_and_scroll(person: Person) -> None:
    await person.press("l")
    for line in itertools.cycle(filter(None, FILTERS)):
        await person.press("slash", *line, "enter", *["j"] * 5, *["pagedown"] * 5, "escape")


async def measure(world: World) -> None:
    path = world.folders.log
    for line in FILTERS:
        spent = await cost(
            LogSearch(path, LogFilter.typed(line).with_each_call_once()).before(END, 100)
        )
        print(f"first page of {line or 'everything':<28}{spent:7.1f} ms   goal: under 100")
    print(f"{'statistics':<42}{await cost(stats.gather(path)):7.1f} ms")
    async with open_console(world) as person:
        log = person.gate.log
        alone = await p99_of_commits(log)
        searching = asyncio.create_task(search_and_scroll(person))
        beside = await p99_of_commits(log)
        searching.cancel()
        print(f"{'recording a verdict, p99':<42}{alone:7.1f} ms")
        print(f"{'the same while searching and scrolling':<42}{beside:7.1f} ms   goal: under 20")
        rate = 1000 / statistics.fmean([await commit(log) for _ in range(8000)])
        print(f"{'calls recorded in a second':<42}{rate:7.0f}      goal: over 1,000")


def main(count: int = 1_000_000) -> None:
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder))
        world.configure("[log]\nmax_mib = 100_000")
        path = world.folders.log
        asyncio.run(fill(path, count))
        print(f"{count:,} records, {path.stat().st_size / 2**20:.0f} MiB")
        asyncio.run(measure(world))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
