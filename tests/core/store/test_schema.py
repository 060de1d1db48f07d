import json

import aiosqlite
import pytest

from bouncer.core.store import stats
from bouncer.core.store.log import open_log
from bouncer.core.store.schema import MIGRATIONS, migrate
from bouncer.core.store.upkeep import tidy
from tests.support.records import SESSION, commands

# Each has its type, command, outcome, decider, whether it waited, mode, and the asks to infer.
OLD_RECORDS = [
    ("call", "quiet", "allowed", "none", False, "normal", None),
    ("permission", "quiet", "deferred", "none", False, "normal", 1),
    ("call", "answered", "allowed", "person", True, "normal", 1),
    ("permission", "answered", "blocked", "person", True, "normal", 1),
    ("call", "judged", "allowed", "judge", True, "auto", None),
    ("call", "with the judge", "abandoned", "none", True, "auto", None),
    ("call", "released", "allowed", "yolo", True, "yolo", 1),
    ("call", "unanswered", "blocked", "timeout", True, "normal", 1),
    ("call", "in the dialog", "deferred", "no-console", False, "normal", 1),
    ("permission", "in the dialog", "deferred", "none", False, "normal", None),
    ("call", "left waiting", "waiting", "none", False, "normal", 1),
]


@pytest.mark.parametrize("schema", [1, 2, 3])
async def test_the_asks_of_an_earlier_schema_are_worked_out(path, schema):
    async with aiosqlite.connect(path, isolation_level=None) as database:
        await migrate(database, MIGRATIONS[:schema])
        for number, (kind, command, outcome, by, waited, mode, _) in enumerate(OLD_RECORDS):
            await database.execute(
                "INSERT INTO records (id, type, command, outcome, decided_by, details, time,"
                " agent, session, cwd, matches)"
                " VALUES (?, ?, ?, ?, ?, ?, 1, ?, ?, '/code/shop/api', '[{\"rule\": \"r\"}]')",
                [number, kind, command, outcome, by, json.dumps({"mode": mode}), *SESSION],
            )
            if waited and schema > 1:
                await database.execute("UPDATE records SET answered = 2 WHERE id = ?", [number])
    expected = {(kind, command): asked for kind, command, *_, asked in OLD_RECORDS}
    if schema == 1:  # which did not record that a call had waited
        expected["call", "released"] = None
    total = sum(filter(None, expected.values()))

    async with open_log(path) as log:
        assert {(r.type, r.command): r.asked async for r in log.records()} == expected
        await tidy(log, None)
        figures, history = await stats.gather(path), await log.history(SESSION, 100)
        assert (history.asked, figures.asked, figures.rules[0].asked) == (total, total, total)
        assert len(history.latest) == len(await commands(log, "project:shop")) == len(OLD_RECORDS)
