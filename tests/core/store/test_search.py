import asyncio
import random
import sqlite3
import threading
import time

import pytest

from bouncer.core.calls import Call, Decider, Kind, Outcome, Session, UserPrompt, Verdict
from bouncer.core.errors import Problem
from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.store import index, records
from bouncer.core.store.database import query_in_thread
from bouncer.core.store.filters import LogFilter
from bouncer.core.store.search import END, LogSearch
from bouncer.core.store.upkeep import tidy
from tests.support.records import SESSION, call, commands, query

PI = Session("pi", "0199aa-bb-c0ffee")
PUSH, SUDO, OLD, ODD = "git push --force", "sudo Make", "make old", 'echo "a*" OR 100% 日本語'
EXPECTED = {
    "push": [PUSH],
    "ush --fo": [PUSH],
    "MAKE": [OLD, SUDO],
    "ce": [PUSH],
    "e": [OLD, PUSH, SUDO, ODD],
    "日本": [ODD],
    '"a*" OR': [ODD],
    "%": [ODD],
    "_": [],
    "NEAR(git push)": [],
    "'; DROP TABLE records; --": [],
    "blocked": [],
    "other:field": [],
    "rule:force-push": [PUSH],
    "rule:force": [],
    "outcome:blocked": [SUDO],
    "by:person": [PUSH],
    "agent:pi": [PUSH],
    "session:0199": [PUSH],
    "session:c0ffee": [PUSH],
    "session:bb": [],
    "since:2h": [PUSH, SUDO, ODD],
    "since:2w": [OLD, PUSH, SUDO, ODD],
    "since:2001-02-03T04:05Z": [OLD, PUSH, SUDO, ODD],
    "since:9999-01-01": [],
    "type:prompt": [],
}


@pytest.mark.parametrize("is_indexed", [False, True])
async def test_filters_find_the_same_with_the_index_and_without(log, is_indexed):
    await log.commit(call(OLD, time=time.time() - 3 * 86400), SECRETS_ONLY)
    await log.commit(call(PUSH, by="person", rules=["force-push"], session=PI), SECRETS_ONLY)
    await log.commit(call(SUDO, "blocked", "rule", rules=["sudo"]), SECRETS_ONLY)
    await log.commit(call(ODD), SECRETS_ONLY)
    if is_indexed:
        await tidy(log, None)
    assert query(log.database.path, "SELECT count(*) FROM backlog") == [(0 if is_indexed else 4,)]
    assert {word: await commands(log, word) for word in EXPECTED} == EXPECTED
    assert await commands(log, "make", "since:yesterday", "agent:claude", "su") == [SUDO]


LONG = "echo " + "é" * 200_000 + " at the end 日本"


async def test_a_record_too_long_to_index_whole_is_found_by_its_end(log):
    for command in (LONG, PUSH):
        await log.commit(call(command), SECRETS_ONLY)
    await tidy(log, None)
    assert query(log.database.path, "SELECT doc FROM trigrams WHERE term = 'end'") == []
    for word, found in {"the end": [LONG], "日本": [LONG], "push": [PUSH], "zq": []}.items():
        assert await commands(log, word) == found
    assert await commands(log, "the end", "outcome:blocked") == []


@pytest.mark.parametrize("was_indexed_whole", [False, True])
async def test_a_long_record_leaves_nothing_in_the_index(log, monkeypatch, was_indexed_whole):
    await log.commit(call(LONG), SECRETS_ONLY)
    with monkeypatch.context() as earlier_release:
        if was_indexed_whole:
            earlier_release.setattr(index, "_MOST_INDEXED_BYTES", 1 << 30)
        await tidy(log, None)
    assert await query_in_thread(log.database.path, lambda db: index.delete(db, [1])) == 1
    assert query(log.database.path, "SELECT count(*) FROM trigrams") == [(0,)]


async def test_the_index_never_loses_a_match(log):
    chance = random.Random(5)
    letters = "aAb \"'*%\\\n\0-:(é\u00c9İ日😀\uffff\U000f0001"
    texts = ["".join(chance.choices(letters, k=chance.randrange(12))) for _ in range(60)]
    for text in texts:
        await log.commit(call(text), SECRETS_ONLY)
    await tidy(log, None)
    for text in texts:
        start = chance.randrange(len(text) + 1)
        part = text[start : start + chance.randint(1, 5)]
        holding = [each for each in texts if part.encode().lower() in each.encode().lower()]
        assert await commands(log, part) == holding, ascii(part)


async def test_prompts_and_the_names_of_mcp_tools_are_found(log):
    await log.commit(
        records.of_prompt("p", UserPrompt(SESSION, "/", "Deploy it \ud800")), SECRETS_ONLY
    )
    tool = Call(SESSION, "/", "mcp__cloud__deploy", Kind.MCP, "{}")
    await log.commit(
        records.of_call("m", "call", tool, []).settled(Verdict(Outcome.ALLOWED)), SECRETS_ONLY
    )
    await tidy(log, None)
    assert [record.id async for record in log.records(["deploy"])] == ["p", "m"]
    assert await commands(log, "\udc80") == []


async def test_an_ask_is_found_by_its_answer_and_pages_keep_their_order(log, path):
    ask = call("job 1", "waiting")
    for record in (call("job 0"), ask, call("job 2"), call("other")):
        await log.commit(record, SECRETS_ONLY)
    await tidy(log, None)
    await log.commit(call("job 3"), SECRETS_ONLY)
    search = LogSearch(path, LogFilter.of(["job"]))
    assert [record.seq for record in await search.before(END, 3)] == [5, 3, 2]
    assert [record.seq for record in await search.after(1, 2)] == [2, 3]
    assert await search.mark() == (5, 0)
    await log.commit(ask.settled(Verdict(Outcome.BLOCKED, Decider.PERSON)), SECRETS_ONLY)
    await tidy(log, None)
    assert await commands(log, "by:person") == ["job 1"]
    assert await commands(log, "outcome:waiting") == []


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("git  push", ["git", "push"]),
        ('"git push" by:person', ["git push", "by:person"]),
        ('rule: "still typ', ["still typ"]),
        ("it's", ["it's"]),
    ],
)
def test_a_typed_line_becomes_terms(line, words):
    assert LogFilter.typed(line) == LogFilter.of(words)


@pytest.mark.parametrize("words", [["since:soon"], ["since:0001-01-01"], map(str, range(200))])
def test_a_filter_that_cannot_be_used_says_why(words):
    with pytest.raises(Problem, match=r"since: takes|at most 100"):
        LogFilter.of(words)


async def test_a_search_holds_up_no_verdict_and_is_interrupted_when_dropped(log, path):
    started, interrupted = threading.Event(), threading.Event()

    def endless(database):
        started.set()
        try:
            database.execute(
                "WITH RECURSIVE n(i) AS (SELECT count(*) FROM records UNION ALL SELECT i FROM n)"
                " SELECT count(*) FROM n"
            )
        except sqlite3.OperationalError:
            interrupted.set()

    search = asyncio.create_task(query_in_thread(path, endless))
    await asyncio.to_thread(started.wait)
    await log.commit(call(), SECRETS_ONLY)
    assert not search.done()
    search.cancel()
    assert await asyncio.to_thread(interrupted.wait, 20)


@pytest.mark.parametrize("is_indexed", [False, True])
async def test_a_project_is_found_by_its_name_or_path(log, world, monkeypatch, is_indexed):
    root, tree = world.project, world.home / "topic"
    world.commit({"src/a.py": ""})
    world.git("worktree", "add", "-q", tree)
    monkeypatch.setenv("HOME", str(world.home))
    monkeypatch.chdir(tree / "src")
    places = {
        "main": (root, root),
        "in a work tree": (tree, root),
        "elsewhere for now": ("/tmp", root),
        "old": (root / "src", None),
        "old, in a work tree": (tree, None),
        "another": (root, f"{root}-2"),
        "removed": ("/gone/lib", "/gone/lib"),
    }
    for name, (cwd, project) in places.items():
        where = {"cwd": str(cwd), "project": project and str(project)}
        await log.commit(call(name, session=Session("pi", name), **where), SECRETS_ONLY)
    if is_indexed:
        await tidy(log, None)
    names = list(places)
    expected = {
        **dict.fromkeys([".", "..", "~/topic", f"{root}/", f"{root}/src"], names[:5]),
        root.name.upper(): names[:4],
        **dict.fromkeys(["lib", "/gone/lib", "/gone"], names[-1:]),
        **{name: [] for name in ("gone", "ib", "%", "/gone/li", "~nobody/x")},
    }
    assert {name: await commands(log, f"project:{name}") for name in expected} == expected


async def test_a_project_is_stored_without_confidential_terms(log):
    record = call(cwd="/code/zorblax", project="/code/zorblax")
    await log.commit(record, SECRETS_ONLY.with_terms(["Zorblax"]))
    stored = await log.get(record.id)
    assert stored.project == stored.cwd != record.project
