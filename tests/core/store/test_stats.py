import time

import pytest

from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.store.stats import RuleStats, Waits, gather
from bouncer.core.store.upkeep import tidy
from tests.support.records import call


@pytest.mark.parametrize("is_indexed", [False, True])
async def test_the_figures_are_those_of_the_records(log, path, is_indexed):
    then = time.time() - 2 * 86400
    for outcome, by, rules, waited in [
        ("allowed", "none", [], None),
        ("blocked", "rule", ["sudo", "sudo"], None),
        ("allowed", "person", ["push"], 2),
        ("allowed", "person", ["push"], -5),  # the clock was put back
        ("stopped", "person", ["push"], 4),
        ("blocked", "timeout", ["push"], 300),
        ("allowed", "judge", ["push"], 1),
    ]:
        answered = waited and then + waited
        await log.commit(
            call("x", outcome, by, rules=rules, time=then, answered=answered), SECRETS_ONLY
        )
    await log.commit(call("x", "waiting"), SECRETS_ONLY)
    if is_indexed:
        await tidy(log, None)

    stats = await gather(path)
    assert (stats.calls, stats.outcomes) == (
        8,
        {"allowed": 4, "blocked": 2, "stopped": 1, "waiting": 1},
    )
    assert stats.decided_by == {"person": 3, "none": 2, "rule": 1, "timeout": 1, "judge": 1}
    assert stats.rules == [RuleStats("push", 5, 4, 2, 1, 0.667, missed=1), RuleStats("sudo", 1)]
    assert stats.waits == Waits(4, 306, 3, 300, 300)
    assert stats.calls_by_day[time.strftime("%Y-%m-%d", time.localtime(then))] == 7
    assert (sum(stats.calls_by_hour.values()), len(stats.calls_by_day)) == (1, 30)


async def test_each_interruption_is_counted_by_how_it_ended(log, path):
    for outcome, by, waited in [
        ("allowed", "person", 10),
        ("blocked", "phone", 30),
        ("blocked", "away", 0),
        ("blocked", "no-console", None),
        ("deferred", "no-console", None),
        ("allowed", "yolo", 20),
    ]:
        answered = None if waited is None else 100.0 + waited
        made = call("x", outcome, by, rules=["push"], time=100.0, answered=answered, asked=1)
        await log.commit(made, SECRETS_ONLY)
    stats = await gather(path)
    assert stats.interruptions == {"console": 1, "phone": 1, "missed": 2, "agent": 1, "other": 1}
    assert (stats.asked, stats.waits.median_seconds) == (6, 20)
    assert stats.rules == [RuleStats("push", 6, 6, 1, 1, 0.5, missed=2)]
