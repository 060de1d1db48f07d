"""A call that costs too much, or that a gate died of, harms no other."""

import os
import subprocess
import time
from contextlib import closing

import psutil
import pytest

from bouncer.core.gate.suspect import Suspect
from bouncer.core.pipe.lock import holder
from tests.support.bulk_client import BulkClient
from tests.support.spools import spool
from tests.support.waiting import until
from tests.support.world import BOUNCER

PROSE = "The parser reads each line, and it was measured at 12 ms on version 3.4.1 — twice.\n"
RISKY = "git push --force origin main"


def workers_of(gate):
    return [worker for child in psutil.Process(gate.pid).children() for worker in child.children()]


def test_a_call_over_the_budget_is_denied_while_other_sessions_are_answered(world):
    world.configure("[guards]\nai-tell = true\nepistemic = true\nascii-punctuation = true")
    world.commit({"build/kept.txt": "x"})
    gate = world.serve()
    arguments = {"file_path": str(world.project / "notes.md"), "content": PROSE * 250_000}
    costly = world.event("PreToolUse", tool_name="Write", tool_input=arguments)
    until(lambda: workers_of(gate))
    on_the_loop = world.bash("ls", session_id="s2")
    in_a_worker = world.bash("rm -r /tmp/nothing-here", session_id="s2")
    assert (on_the_loop.reply(), in_a_worker.reply()) == (None, None)
    decision, reason = costly.decision()
    assert decision == "deny"
    assert "1 s of CPU time or 512 MB" in reason
    assert [record["tool"] for record in world.records("rule:too-large")] == ["Write"]


def test_thousands_of_matches_are_settled_within_the_budget(world):
    world.configure('[[rules]]\ncommand = "ack"\naction = "allow"')
    world.serve()
    line = "\n".join(f"sudo x{number}" for number in range(1500))
    assert "Rule privilege" in world.bash(line).decision()[1]


def test_no_worker_outlives_a_killed_gate(world):
    gate = world.serve()
    assert world.bash("rm -r /tmp/nothing-here").reply() is None
    started = psutil.Process(gate.pid).children(recursive=True)
    assert len(started) >= 2
    gate.kill()

    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    until(lambda: all(map(has_ended, started)))


@pytest.fixture
def pipe(world):
    world.folders.pipe.mkdir(0o700, parents=True)
    return world.folders.pipe


def test_a_call_whose_client_has_gone_is_logged_and_not_ruled_on(world, pipe):
    payload = world.payload(tool_name="Bash", tool_input={"command": RISKY})
    (pipe / "left.call").write_bytes(spool("claude", "PreToolUse", payload))
    world.serve()
    (record,) = until(world.records)
    assert (record["command"], record["outcome"], record["matches"]) == (RISKY, "abandoned", [])


def test_the_call_that_a_gate_died_on_is_ruled_on_only_in_a_worker(world, pipe):
    (pipe / "bell").touch()
    with BulkClient(world) as client:
        in_hand = client.send("Bash", command="ls")
        with closing(Suspect(world.folders.data)) as suspect:
            suspect.note(in_hand)
        gate = world.serve()
        assert client.outcome(in_hand) == ("done", "")
        assert workers_of(gate), "`ls` by itself needs none"


def test_a_second_gate_does_not_start_once_the_lock_is_removed(world):
    first = world.serve()
    (world.folders.pipe / "lock").unlink()
    second = world.run("serve")
    assert second.returncode != 0
    assert "whose lock file was removed already holds" in second.stderr
    assert world.bash("ls").reply() is None
    first.kill()
    first.wait()


def test_a_background_gate_makes_way_though_its_lock_is_removed(world):
    assert world.bash("ls").reply() is None
    (world.folders.pipe / "lock").unlink()
    gate = world.spawn([BOUNCER, "serve"], stderr=subprocess.DEVNULL)
    until(lambda: f"process {gate.pid}" in (holder(world.folders.pipe) or ""))


def test_a_running_gate_removes_what_a_killed_hook_left(world):
    world.serve()
    left = world.folders.pipe / "cut.part"
    left.write_text("TOKEN=secret")
    os.utime(left, (time.time() - 61,) * 2)
    until(lambda: not left.exists(), 30)
