import asyncio
import random
import time
from collections import Counter

import pytest

from bouncer.core.calls import Level, Match, Mode, Session
from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.settings.log import LogSettings
from bouncer.core.store import records, stats
from bouncer.core.store import upkeep as upkeep_module
from bouncer.core.store.log import open_log
from bouncer.core.store.schema import MIGRATIONS
from bouncer.core.store.upkeep import tidy, upkeep
from tests.support.records import call, commands, query
from tests.support.waiting import eventually

DAY = 86400


async def fill(log, sessions, calls):
    chance = random.Random(1)
    for name in sessions:
        for _ in range(calls):
            text = f"job-{name} {chance.randbytes(1000).hex()}"
            await log.commit(call(text, rules=["r"], session=Session("claude", name)), SECRETS_ONLY)


async def sessions_in(log):
    return Counter([record.session async for record in log.records()])


def size(path):
    return sum(
        file.stat().st_size for file in path.parent.glob("log.db*") if "shm" not in file.name
    )


@pytest.mark.parametrize("can_shrink", [True, False], ids=["new file", "file of schema 1"])
async def test_whole_sessions_go_oldest_first_until_the_file_is_small_enough(path, can_shrink):
    if not can_shrink:
        query(path, "PRAGMA user_version = 0")
    first, last = Session("claude", "a"), Session("claude", "h")
    async with open_log(path) as log:
        assert query(path, "PRAGMA auto_vacuum") == [(2 if can_shrink else 0,)]
        await log.commit(records.of_mode(None, Mode.YOLO, "long ago"), SECRETS_ONLY)
        await fill(log, "abcdefgh", 25)
        await log.commit(call("back again", session=Session("claude", "b")), SECRETS_ONLY)
        for session in (first, last):
            await log.memory.remember(session, "made", {"/x": 1})
            await log.remember_allow(
                "x", call(session=session).call, [Match("r", Level.ASK, "", "")]
            )
        await tidy(log, LogSettings(max_mib=1))

        kept = await sessions_in(log)
        assert 0.6 * 2**20 < size(path) <= 2**20
        assert kept.pop("b") == 26
        assert "abcdefgh".endswith("".join(kept)) and set(kept.values()) == {25}
        assert (await log.memory.recall(first, "made"), await log.allows(first)) == ({}, [])
        assert await log.memory.recall(last, "made") and await log.allows(last)
        assert (await stats.gather(path)).calls == kept.total() + 26
        assert len(await commands(log, "job-h")) == 25
    assert query(path, "SELECT session FROM memory") == [("h",)]
    assert query(path, "SELECT doc FROM trigrams EXCEPT SELECT seq FROM records") == []
    assert query(path, "PRAGMA user_version") == [(len(MIGRATIONS),)]


async def test_one_session_that_is_too_large_loses_only_its_oldest_records(log, path):
    await log.commit(call("asking", "waiting", session=Session("claude", "a")), SECRETS_ONLY)
    await fill(log, "a", 100)
    await log.commit(call("newest", session=Session("claude", "a")), SECRETS_ONLY)
    await log.memory.remember(Session("claude", "a"), "made", {"/x": 1})
    await tidy(log, LogSettings(max_mib=0.5))
    kept = await commands(log)
    assert (kept[0], kept[-1], size(path) <= 2**19) == ("asking", "newest", True)
    assert await log.memory.recall(Session("claude", "a"), "made")


async def test_a_session_expires_by_its_last_record_unless_it_is_waiting(log):
    now = time.time()
    for name, days, outcome in [
        ("silent", 9, "allowed"),
        ("asking", 9, "allowed"),
        ("asking", 8, "waiting"),
        ("resumed", 9, "allowed"),
        ("resumed", 1, "allowed"),
    ]:
        await log.commit(
            call("ls", outcome, session=Session("pi", name), time=now - days * DAY), SECRETS_ONLY
        )
    await tidy(log, LogSettings())
    assert len(await sessions_in(log)) == 3
    await tidy(log, LogSettings(max_age_days=7))
    assert await sessions_in(log) == {"asking": 2, "resumed": 2}


async def test_upkeep_follows_new_records_and_outlives_a_fault(log, path, monkeypatch):
    monkeypatch.setattr(upkeep_module, "_REST_SECONDS", 0)
    problems = asyncio.Queue()
    limits = [LogSettings(max_age_days=1)]

    def has_failed():
        log.has_news.set()
        return not problems.empty()

    async def is_pruned():
        return not await commands(log)

    async with upkeep(log, limits.pop, problems.put_nowait):
        await log.commit(call(time=1.0), SECRETS_ONLY)
        await eventually(has_failed)
        assert "was not indexed or pruned" in problems.get_nowait()
        limits += [LogSettings(max_age_days=1)] * 5
        await log.commit(call(time=1.0), SECRETS_ONLY)
        await eventually(is_pruned)
