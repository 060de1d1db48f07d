"""Run a job on the loop if it is quick, and in a worker if not."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import TypeVar

from bouncer.core.budget.cpu_timer import OutOfTime, run_within
from bouncer.core.budget.limits import LARGE_INPUT, SECONDS_ON_LOOP, Limits
from bouncer.core.budget.workers import WORKERS

T = TypeVar("T")


async def run_job(job: Callable[[], T], size: int, limits: Limits, owner: Hashable) -> T:
    """Return what a job gives for an input of this size, or raise `OverBudget`.

    It may run twice, so it must change nothing. It and its result must pickle.
    """
    if size <= LARGE_INPUT:
        with suppress(OutOfTime):
            return run_within(SECONDS_ON_LOOP, job)
    return await WORKERS.run(job, limits, owner)
