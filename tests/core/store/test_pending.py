from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.store.pending import PendingRecords
from tests.support.records import call, commands

REFUSE = "CREATE TRIGGER full BEFORE INSERT ON records BEGIN SELECT raise(FAIL, 'full'); END"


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
