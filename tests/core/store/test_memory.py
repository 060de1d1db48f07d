import asyncio

from bouncer.core.calls import Session
from bouncer.core.store import memory
from bouncer.core.store.log import open_log
from tests.support.records import SESSION

ENTRIES = {"/a": 1, "nul\0 \udc80 '\"": {"deep": [None, 1.5, "\ud800"]}, "": "null", "1": None}


async def test_any_key_and_value_outlives_the_gate(path):
    odd = Session("pi", "\udc80")
    async with open_log(path) as log:
        await log.memory.remember(odd, "made", {"/a": 0})
        await log.memory.remember(odd, "made", ENTRIES)
    async with open_log(path) as log:
        assert await log.memory.recall(odd, "made") == ENTRIES
        assert await log.memory.recall(odd, "other") == {}
        assert await log.memory.recall(Session("claude", odd.id), "made") == {}


async def test_forgetting_takes_keys_a_topic_or_a_session(path):
    other = Session("claude", "other")
    places = [(SESSION, "keys"), (SESSION, "none"), (SESSION, "topic"), (other, "keys")]
    left = [{"/a": 1}, ENTRIES, {}, {}]
    async with open_log(path) as log:
        for place in places:
            await log.memory.remember(*place, ENTRIES)
        views = [await log.memory.recall(*place) for place in places]
        await log.memory.forget(SESSION, "keys", [*list(ENTRIES)[1:], "unknown", ""])
        await log.memory.forget(SESSION, "none", [])
        await log.memory.forget(SESSION, "topic")
        await log.memory.forget_session(other)
        assert views == left
    async with open_log(path) as log:
        assert [await log.memory.recall(*place) for place in places] == left


async def test_writes_at_once_all_stay_when_the_cache_overflows(log, monkeypatch):
    monkeypatch.setattr(memory, "_CACHED_SESSIONS", 2)
    small, sessions = memory.Memory(log.database), [SESSION._replace(id=id) for id in "abcde"]
    await asyncio.gather(*(small.remember(s, "t", {key: 1}) for s in sessions for key in "xy"))
    for session in sessions:
        assert await small.recall(session, "t") == {"x": 1, "y": 1}
