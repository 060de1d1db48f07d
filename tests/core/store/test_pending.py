from dataclasses import replace

from bouncer.core.budget.workers import WORKERS
from bouncer.core.errors import Problem
from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.store.pending import PendingRecords
from tests.support.records import call, commands

REFUSE = "CREATE TRIGGER full BEFORE INSERT ON records BEGIN SELECT raise(FAIL, 'full'); END"


async def test_a_fault_on_a_later_try_leaves_the_first_answer_standing(log):
    await log.commit(passed := call("ls"), SECRETS_ONLY)
    await PendingRecords(log, print).commit(replace(passed, outcome="blocked"), SECRETS_ONLY)
    assert (await log.get(passed.id)).outcome == "allowed"


async def test_a_large_record_is_logged_though_no_worker_starts(log, monkeypatch):
    async def no_worker(*_):
        raise Problem("a worker process did not start")

    monkeypatch.setattr(WORKERS, "run", no_worker)
    words = "a " * 100_000
    await PendingRecords(log, print).commit(call(f"TOKEN=ab12 {words}", "blocked"), SECRETS_ONLY)
    assert await commands(log) == [f"TOKEN=[masked] {words}"]


async def test_half_a_line_does_not_take_the_next_record_with_it(log, path):
    await log.database.run(REFUSE)
    await PendingRecords(log, print).commit(call("first", "blocked"), SECRETS_ONLY)
    with path.with_name("unlogged.jsonl").open("a") as kept:
        kept.write('{"id": "cut sh')
    second_gate = PendingRecords(log, print)
    await second_gate.load()
    await second_gate.commit(call("second", "blocked"), SECRETS_ONLY)
    await second_gate.close()

    await log.database.run("DROP TRIGGER full")
    reports = []
    await PendingRecords(log, reports.append).load()
    assert await commands(log, "type:call") == ["first", "second"]
    assert reports == ["bouncer dropped 1 record while the log could not be written."]
