import asyncio
import sqlite3
import stat
from contextlib import closing
from dataclasses import replace

import aiosqlite
import pytest

from bouncer.core.calls import (
    WAITING,
    CallFinished,
    Decider,
    FileChange,
    Kind,
    Level,
    Match,
    Mode,
    Outcome,
    SessionStarted,
    UserPrompt,
    Verdict,
)
from bouncer.core.errors import Problem
from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.store import database as database_module
from bouncer.core.store import records, stats
from bouncer.core.store.log import open_log
from bouncer.core.store.schema import MIGRATIONS, migrate
from bouncer.core.store.upkeep import tidy
from tests import DATA
from tests.support.records import CALL, SESSION, call, commands, query

TOKEN = "ghp_" + "a1" * 18
ASK = Match("force-push", Level.ASK, "It rewrites history.", "git push -f")
BY_PERSON = Verdict(Outcome.ALLOWED, Decider.PERSON)


def pragma(path, name):
    return query(path, f"PRAGMA {name}")[0][0]


async def test_a_new_log_is_private_versioned_and_in_wal_mode(path):
    async with open_log(path) as log:
        await log.commit(records.of_call("a", "call", CALL, []).settled(WAITING), SECRETS_ONLY)
        modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in path.parent.iterdir()}
    assert modes == {"log.db": 0o600, "log.db-wal": 0o600, "log.db-shm": 0o600}
    assert (pragma(path, "user_version"), pragma(path, "journal_mode")) == (len(MIGRATIONS), "wal")


async def test_records_that_arrive_together_keep_their_order_and_their_first_answers(path):
    denied = Verdict(Outcome.BLOCKED, Decider.PERSON, "no")
    arrivals = [(f"id{n // 2}", (denied, BY_PERSON)[n % 2]) for n in range(10)]
    arrivals += [(f"id{n}", denied) for n in range(5, 100)]
    async with open_log(path) as log:
        drafts = [records.of_call(id, "call", CALL, []).settled(v) for id, v in arrivals]
        standing = await asyncio.gather(*(log.commit(each, SECRETS_ONLY) for each in drafts))
        assert (await log.history(SESSION, 1)).calls == 100
    assert {record.verdict.reason for record in standing} == {"no"}
    assert query(path, "SELECT id FROM records ORDER BY seq") == [(f"id{n}",) for n in range(100)]


async def test_a_record_that_the_log_refuses_fails_none_that_came_with_it(path):
    async with open_log(path) as log:
        drafts = [records.of_call(id, "call", CALL, []).settled(BY_PERSON) for id in "abcd"]
        drafts[2] = replace(drafts[2], time=None)
        commits = (log.commit(each, SECRETS_ONLY) for each in drafts)
        results = await asyncio.gather(*commits, return_exceptions=True)
    assert [isinstance(result, Problem) for result in results] == [False, False, True, False]
    assert query(path, "SELECT id FROM records ORDER BY id") == [("a",), ("b",), ("d",)]


async def test_the_first_final_answer_to_an_id_stands(path):
    record = records.of_call("a", "call", CALL, [])
    denied = Verdict(Outcome.BLOCKED, Decider.PERSON, "no")
    async with open_log(path) as log:
        for verdict in (WAITING, WAITING, denied):
            asked = replace(record.settled(verdict), asked=1)
            assert (await log.commit(asked, SECRETS_ONLY)).verdict == verdict
        again = await log.commit(
            record.settled(Verdict(Outcome.ALLOWED, Decider.YOLO)), SECRETS_ONLY
        )
        history = await log.history(CALL.session, 10)
    assert again.verdict == denied
    assert (history.calls, history.asked, len(history.latest)) == (1, 1, 1)


async def test_a_migration_keeps_the_records_and_a_failed_one_changes_nothing(path):
    async with open_log(path) as log:
        await log.commit(records.of_call("a", "call", CALL, []).settled(WAITING), SECRETS_ONLY)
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
        async with open_log(path, on_damage=pytest.fail):
            pass
    assert path.read_bytes() == before


async def test_a_log_of_schema_1_opens_whole(path):
    with closing(sqlite3.connect(path)) as database:
        database.executescript((DATA / "log-schema-1.sql").read_text())
    async with open_log(path) as log:
        before = [record.as_json() async for record in log.records()]
        await tidy(log, None)
        assert [record.as_json() async for record in log.records()] == before
        assert [record["type"] for record in before] == ["session", "call", "call"]
        assert await commands(log, "push", "rule:force-push", "by:person") == ["git push -f"]
        assert await is_allowed(log, replace(CALL, command="git push -f"))
        await log.commit(call(), SECRETS_ONLY)
        assert (await log.history(SESSION, 0)).calls == (await stats.gather(path)).calls == 3
        assert (await stats.gather(path)).interruptions == {"console": 1}


async def test_an_answer_adds_its_details_masked_and_is_timed(log):
    match = replace(ASK, notes=(f"not {TOKEN}",), irreversible=True, origin="config.toml:3")
    record = records.of_call("a", "call", CALL, [match, ASK])
    await log.commit(
        record.settled(replace(WAITING, details={"judge": {"verdict": "ask"}})), SECRETS_ONLY
    )
    assert (await log.get("a")).answered is None
    more = {"note": "careful", "details": {"reason": "mine", "deep": [{"x": TOKEN}, float("nan")]}}
    answer = replace(
        BY_PERSON, rewritten=replace(CALL, command="ls -l"), leaves_to_agent=True, **more
    )
    await log.commit(record.settled(answer, Mode.AUTO), SECRETS_ONLY)
    await log.add_details("a", {"judge": {"late": TOKEN}}, SECRETS_ONLY)

    stored = await log.get("a")
    shown = stored.as_json()
    assert (stored.answered >= stored.time, shown["answered"][-6:]) == (True, "+00:00")
    assert shown["judge"] == {"verdict": "ask", "late": "[masked]"}
    assert shown["deep"] == [{"x": "[masked]"}, "nan"]
    assert (shown["mode"], shown["rewritten"], shown["reason"]) == ("auto", "ls -l", "")
    plain = records.match_as_json(ASK)
    extras = {"notes": ["not [masked]"], "irreversible": True, "origin": "config.toml:3"}
    assert (shown["matches"], len(plain)) == ([plain | extras, plain], 4)
    assert (await log.commit(record.settled(WAITING), SECRETS_ONLY)).verdict == replace(
        answer, details={}
    )


@pytest.mark.parametrize(
    ("original", "edit"),
    [(CALL, {"command": f"curl -H {TOKEN}"}), (replace(CALL, kind=Kind.WRITE), {"changes": ()})],
)
async def test_an_edit_that_the_log_cannot_hold_never_releases_the_original(log, original, edit):
    record = records.of_call("a", "call", original, [])
    await log.commit(
        record.settled(replace(BY_PERSON, rewritten=replace(original, **edit))), SECRETS_ONLY
    )
    again = (await log.commit(record.settled(WAITING), SECRETS_ONLY)).verdict
    assert (again.outcome, "Make the call again" in again.reason) == ("blocked", True)


async def test_prompts_can_be_blocked_and_configs_are_recorded(log):
    prompt = records.of_prompt("p", UserPrompt(SESSION, "/", f"use {TOKEN}"))
    await log.commit(
        prompt.settled(Verdict(Outcome.BLOCKED, Decider.RULE, "A secret.")), SECRETS_ONLY
    )
    await log.commit(
        records.of_config(SESSION, "/", {"url": [f"https://{TOKEN}@x"]}, "reload"), SECRETS_ONLY
    )
    blocked, config = [record.as_json() async for record in log.records()]
    assert (blocked["text"], blocked["reason"]) == ("use [masked]", "A secret.")
    assert (config["type"], config["config"]) == ("config", {"url": ["https://[masked]@x"]})
    assert (await log.history(SESSION, 0)).calls == 0


async def test_a_record_is_found_by_id_number_or_prefix(log):
    for record_id in ("3", "abc1", "abd2", "2f"):
        await log.commit(call(id=record_id), SECRETS_ONLY)
    names = {"3": "3", "#3": "abd2", "2": "abc1", "abc": "abc1", "2f": "2f"}
    assert {name: (await log.get(name)).id for name in names} == names
    for name, cause in {
        "ab": "several",
        "": "no record",
        "9" * 30: "no rec",
        "²": "no rec",
    }.items():
        with pytest.raises(Problem, match=cause):
            await log.get(name)


async def test_a_call_comes_back_as_far_as_ruling_needs_it(log):
    changes = (FileChange("/a", moved_to="/b"), FileChange("/c", is_deletion=True))
    more = {"searched": ("/x",), "started_in": "/", "is_remote": True, "subagent": "helper"}
    made = replace(CALL, kind=Kind.PATCH, changes=changes, **more)
    await log.commit(records.of_call("a", "call", made, []).settled(BY_PERSON), SECRETS_ONLY)
    assert (await log.get("a")).call == made


async def test_a_result_finds_its_call_without_an_id(log):
    for record in (call(), call(), call("other"), call("ls", "blocked")):
        await log.commit(record, SECRETS_ONLY)
    await log.add_result(CallFinished(CALL, failed=True), SECRETS_ONLY)
    await log.add_result(CallFinished(CALL, failed=False), SECRETS_ONLY)
    assert [record.result async for record in log.records()] == ["ran", "failed", None, None]


async def allow(log, record_id, made):
    await log.commit(
        records.of_call(record_id, "call", made, [ASK]).settled(BY_PERSON), SECRETS_ONLY
    )
    await log.remember_allow(record_id, made, [ASK])


async def test_allows_are_exact_but_for_mcp_and_can_be_revoked(log):
    tool = replace(CALL, tool="mcp__db__query", kind=Kind.MCP, command='{"sql": 1}')
    await allow(log, "a", CALL)
    await allow(log, "b", tool)
    assert await is_allowed(log, replace(tool, command="{}", cwd="/"))
    for other in (replace(tool, tool="mcp__db__drop"), replace(CALL, command="ls -l")):
        assert not await is_allowed(log, other)
    first, second = await log.allows(SESSION)
    assert (first.command, first.rules, second.command) == ("ls", ("force-push",), "")
    assert (await log.all_allows(), first.id != second.id) == ([first, second], True)
    await log.revoke(first)
    assert (await is_allowed(log, CALL), await log.allows(SESSION)) == (False, [second])


@pytest.mark.parametrize("is_new_context", [True, False])
async def test_allows_end_with_a_fresh_start_even_if_given_after_it(log, is_new_context):
    late = replace(CALL, command="late")
    await allow(log, "a", CALL)
    await log.commit(records.of_call("b", "call", late, [ASK]).settled(WAITING), SECRETS_ONLY)
    await log.commit(
        records.of_session("s", SessionStarted(SESSION, "/", "x", is_new_context), None),
        SECRETS_ONLY,
    )
    await log.remember_allow("b", late, [ASK])
    assert len(await log.allows(SESSION)) == (0 if is_new_context else 2)


async def test_a_corrupt_log_is_set_aside_by_the_gate_and_by_nobody_else(path):
    path.write_text(junk := "not a database, but long enough to be read as one " * 3)
    with pytest.raises(Problem, match="it is corrupt"):
        async with open_log(path):
            pass
    told = []
    async with open_log(path, on_damage=told.append) as log:
        await log.commit(call(), SECRETS_ONLY)
        assert await commands(log) == ["ls"]
    (kept,) = path.parent.glob("log.db.corrupt-*")
    assert (kept.read_text(), str(kept) in told[0]) == (junk, True)


async def test_damage_met_while_running_loses_no_call(path):
    async with open_log(path) as log:
        await log.commit(call("before"), SECRETS_ONLY)
    ((page,),) = query(path, "SELECT rootpage FROM sqlite_schema WHERE name = 'records'")
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    told = []
    async with open_log(path, on_damage=told.append) as log:
        assert not told
        await asyncio.gather(
            log.commit(call("one"), SECRETS_ONLY), log.commit(call("two"), SECRETS_ONLY)
        )
        assert (await commands(log), len(told)) == (["one", "two"], 1)
        assert await log.database.is_in_place()
        path.unlink()
        assert not await log.database.is_in_place()


async def test_a_locked_log_and_a_full_disk_are_named_and_pass(path, monkeypatch):
    monkeypatch.setattr(database_module, "BUSY_SECONDS", 0)
    async with open_log(path, on_damage=pytest.fail) as log:
        with closing(sqlite3.connect(path)) as other:
            other.execute("BEGIN IMMEDIATE")
            with pytest.raises(Problem, match="another program has locked it"):
                await log.commit(call(), SECRETS_ONLY)
        await log.database.run("PRAGMA max_page_count = 1")
        with pytest.raises(Problem, match="the disk is full"):
            await log.commit(call("x " * 50_000), SECRETS_ONLY)
        await log.commit(call(), SECRETS_ONLY)
        assert await commands(log) == ["ls"]


async def is_allowed(log, call):
    return (await log.allowed_rules(call.session)).has(call, "force-push")
