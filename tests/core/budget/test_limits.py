"""The limits themselves, on jobs that no cure of the reader can make cheap."""

import asyncio
import os
import re
import signal
import sys
import time
from functools import partial

import psutil
import pytest

from bouncer.core.budget.cpu_timer import OutOfTime, run_within
from bouncer.core.budget.jobs import run_job
from bouncer.core.budget.limits import CHECKING, MASKING, OverBudget
from bouncer.core.budget.workers import WORKERS
from bouncer.core.calls import Call, Kind, Session
from bouncer.core.errors import Problem
from bouncer.core.ruling import within_budget
from tests.support.waiting import eventually, until

SESSION = Session("claude", "s")
ENDLESS_REGEX = partial(re.search, "(a*)*b", "a" * 60)
ENDLESS_SUM = partial(sum, range(10**15))  # which hears no signal
run = partial(WORKERS.run, limits=CHECKING, owner=SESSION)


async def test_endless_jobs_are_ended_and_hold_up_no_other():
    endless = [asyncio.ensure_future(run(job)) for job in (ENDLESS_REGEX, ENDLESS_SUM)]
    await asyncio.sleep(0)
    assert await run(partial(len, "abc"), owner="another") == 3
    assert not any(job.done() for job in endless)
    ends = await asyncio.gather(*endless, return_exceptions=True)
    assert [type(end) for end in ends] == [OverBudget, OverBudget]


async def test_one_owner_cannot_take_every_worker_and_a_closing_gate_waits_for_none():
    sleep = partial(time.sleep, 1000)
    flood = [asyncio.ensure_future(run(sleep, limits=MASKING)) for _ in range(40)]
    await asyncio.sleep(0)
    forker = psutil.Process(await run(os.getppid, owner="another"))
    await eventually(lambda: len(WORKERS._busy) == 2)
    for waiting in flood[2:]:
        waiting.cancel()
    WORKERS.abandon_jobs()
    ends = await asyncio.gather(*flood, return_exceptions=True)
    assert [type(end) for end in ends[:2]] == [OverBudget, OverBudget]
    assert not forker.is_running()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux is known to enforce it")
async def test_a_job_gets_only_so_much_memory():
    with pytest.raises(OverBudget):
        await run(partial(eval, "len(bytes(600 << 20))", {}))
    assert await run(partial(eval, "len(bytes(300 << 20))", {})) == 300 << 20


async def test_a_fault_in_a_job_is_named():
    with pytest.raises(Problem, match="ValueError: invalid literal"):
        await run(partial(int, "x"))


async def test_workers_that_were_killed_while_idle_cost_no_call():
    forker = psutil.Process(await run(os.getppid))
    for process in (*forker.children(), forker):
        process.send_signal(signal.SIGKILL)
    until(lambda: forker.status() == psutil.STATUS_ZOMBIE)
    assert await run(os.getppid) != forker.pid


async def test_a_small_job_leaves_the_loop_once_it_proves_slow():
    assert await run_job(os.getpid, 10, CHECKING, SESSION) == os.getpid()
    assert await run_job(os.getpid, 10**6, CHECKING, SESSION) != os.getpid()
    with pytest.raises(OverBudget, match=r"0\.1 s of CPU time"):
        await run_job(ENDLESS_REGEX, 60, CHECKING._replace(cpu_seconds=0.1), SESSION)


def test_work_in_this_process_is_interrupted_inside_a_regex():
    with pytest.raises(OutOfTime):
        run_within(0.02, ENDLESS_REGEX)
    assert run_within(0.02, partial(len, "abc")) == 3


def test_an_import_is_not_cut_short(tmp_path, monkeypatch):
    spin = "import time\nend = time.thread_time() + 0.1\nwhile time.thread_time() < end: pass\n"
    (tmp_path / "slow_to_load.py").write_text(spin + "IS_WHOLE = True")
    monkeypatch.syspath_prepend(tmp_path)
    assert run_within(0.05, partial(__import__, "slow_to_load")).IS_WHOLE


def test_explain_and_replay_refuse_what_a_gate_would():
    call = Call(SESSION, "/", "Bash", Kind.SHELL, "ls")
    assert [match.rule for match in within_budget(call, ENDLESS_REGEX).matches] == ["too-large"]
