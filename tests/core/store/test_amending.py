import pytest

from bouncer.core.calls import ABANDONED, LEFT_TO_DIALOG, Decider, Outcome, Session, Verdict
from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.settings.log import LogSettings
from bouncer.core.store import index, stats
from bouncer.core.store.database import query_in_thread
from bouncer.core.store.filters import LogFilter
from bouncer.core.store.search import LogSearch
from bouncer.core.store.upkeep import tidy
from tests.support.records import SESSION, call, commands, query

DENIED = Verdict(Outcome.BLOCKED, Decider.PERSON, "No.", details={"prompted": True})


async def assert_pruning_leaves_nothing(log):
    await tidy(log, LogSettings(max_age_days=1))
    for table in ("records", "backlog", "trigrams", "tallies", "rule_tallies", "folders"):
        assert query(log.database.path, f"SELECT * FROM {table}") == [], table


@pytest.mark.parametrize("is_indexed", [False, True])
async def test_an_amended_record_is_found_counted_followed_and_pruned(log, path, is_indexed):
    record = call("make", by="session", rules=["r"], time=1.0)
    await log.commit(record, SECRETS_ONLY)
    search = LogSearch(path, LogFilter())
    mark = await search.mark()
    for verdict in (LEFT_TO_DIALOG, DENIED):
        if is_indexed:
            await tidy(log, None)
        await log.amend(record.id, verdict, SECRETS_ONLY)
        news, mark = await search.since(mark)
        assert [each.outcome for each in news] == [verdict.outcome]
    await log.amend("pruned meanwhile", DENIED, SECRETS_ONLY)

    for _ in ("in the backlog", "in the index"):
        assert await commands(log, "make", "outcome:blocked", "by:person", "rule:r") == ["make"]
        assert await commands(log, "by:session") == []
        figures = await stats.gather(path)
        assert (figures.outcomes, figures.decided_by) == ({"blocked": 1}, {"person": 1})
        assert (figures.asked, figures.rules) == (0, [stats.RuleStats("r", matched=1)])
        await tidy(log, None)
    stored = await log.get(record.id)
    first = stored.as_first_settled
    assert (stored.reason, stored.details["prompted"]) == ("No.", True)
    assert (first.outcome, first.decided_by) == ("allowed", "session")
    assert await search.since(mark) == ([], mark)
    await assert_pruning_leaves_nothing(log)


@pytest.mark.parametrize("is_being_pruned", [False, True])
async def test_a_batch_that_is_amended_while_it_is_read_is_read_again(
    log, path, monkeypatch, is_being_pruned
):
    record = call("make", time=1.0)
    await log.commit(record, SECRETS_ONLY)
    if is_being_pruned:
        await tidy(log, None)
    bound = index._bound

    def amend_meanwhile(database):
        def amend_once(documents):
            monkeypatch.setattr(index, "_bound", bound)
            index.rewrite(database, record.id, "UPDATE records SET outcome = ?", ["blocked"])
            return bound(documents)

        monkeypatch.setattr(index, "_bound", amend_once)
        return index.delete(database, [1]) if is_being_pruned else index.take_in(database)

    await query_in_thread(path, amend_meanwhile)
    await tidy(log, None)
    assert await commands(log, "outcome:blocked") == ["make"]
    await assert_pruning_leaves_nothing(log)


async def test_every_count_of_asks_is_the_same_and_a_call_is_one_row(log, path):
    prompted = call("npm test")
    prompt = call("npm test", "waiting", rules=["agent-prompt"] * 2, type="permission")
    prompt.details["call"] = prompted.id
    judged, handed_over = (call("push", "waiting", rules=["r"], asked=None) for _ in range(2))
    demo = Session("demo", "d")
    for record in (
        prompted,
        prompt,
        prompt.settled(LEFT_TO_DIALOG),
        unseen := call("unseen", "waiting", rules=["agent-prompt"], type="permission"),
        unseen.settled(ABANDONED),
        judged,
        judged.settled(Verdict(Outcome.ALLOWED, Decider.JUDGE)),
        handed_over,
        handed_over.settled(Verdict(Outcome.ALLOWED, Decider.PERSON, asked=2)),
        call("rm", "stopped", "person", rules=["only-demo"], session=demo, answered=1.0),
    ):
        await log.commit(record, SECRETS_ONLY)

    for _ in ("in the backlog", "in the index"):
        figures, history = await stats.gather(path), await log.history(SESSION, 10)
        assert (history.asked, figures.asked, figures.waits.count) == (4, 4, 4)
        assert {rule.rule: rule.asked for rule in figures.rules} == {"r": 2, "agent-prompt": 2}
        assert (history.calls, figures.outcomes) == (3, {"allowed": 3})
        await tidy(log, None)
    assert ((await log.history(demo, 0)).calls, (await log.history(demo, 0)).asked) == (0, 0)
    assert [record.command for record in history.latest] == ["push", "push", "unseen", "npm test"]
    for line, types in {
        "npm": ["call"],
        "npm type:permission": ["permission"],
        "npm rule:agent-prompt": ["permission"],
    }.items():
        found = await LogSearch(path, LogFilter.typed(line).with_each_call_once()).after(0, 10)
        assert [record.type for record in found] == types
    assert await commands(log, "npm") == ["npm test"] * 2
