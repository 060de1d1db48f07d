"""Past each stated limit comes a quick refusal that is on record, and memory stays capped."""

import subprocess
import sys

import pytest

from bouncer.core.pipe import protocol
from bouncer.core.pipe.hook import hook_argv
from tests.support.bulk_client import BulkClient
from tests.support.silent_gate import open_silent_gate, peak_megabytes
from tests.support.waiting import until_equal
from tests.support.world import Hook

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads memory from /proc")
MB = 1024**2


def test_a_payload_that_never_ends_is_refused_in_little_memory_and_disk(world):
    gate = open_silent_gate(world)
    world.bash("ls").reply()
    before = peak_megabytes(gate)
    endless = world.spawn(["yes"], stdout=subprocess.PIPE)
    capped = f'ulimit -v {100 * 1024}; ulimit -f {33 * MB // 512}; exec "$@"'
    argv = ["sh", "-c", capped, "sh", *hook_argv("claude", "PreToolUse", 600, world.folders)]
    hook = Hook(world.spawn(argv, stdin=endless.stdout, stdout=subprocess.PIPE))
    assert "larger than 32 MB" in hook.decision()[1]
    with BulkClient(world) as client:
        calls = [client.send("Write", file_path="a", content="x" * 33 * MB) for _ in range(4)]
        assert {client.outcome(call) for call in calls} == {("fault", protocol.TOO_LARGE)}
    assert peak_megabytes(gate) < before + 50
    assert len(world.records("rule:gate-fault")) == 5


def test_a_payload_that_stalls_is_denied_before_the_agents_deadline(world):
    argv = hook_argv("claude", "PreToolUse", 3, world.folders)
    open_silent_gate(world)
    hook = world.spawn(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with hook.stdin:
        assert b"deadline" in hook.stdout.read()


def test_the_call_after_a_thousand_waiting_is_refused_until_one_leaves(world):
    gate = open_silent_gate(world, "-S -n 256")
    with BulkClient(world) as client:
        for number in range(protocol.MAX_CALLS):
            last = client.send("Bash", command=f"git push --force origin {number}")
            assert client.outcome(last) is None
        assert client.outcome(client.send("Bash", command="ls")) == (
            "fault",
            "1000 calls are waiting already",
        )
        (client.folder / f"{last}.call").unlink()
        until_equal(lambda: client.outcome(client.send("Bash", command="ls")), ("done", ""))
    assert peak_megabytes(gate) < 200
    assert world.records("rule:gate-fault")[0]["outcome"] == "blocked"


def test_large_waiting_calls_are_capped_and_leave_room_for_small_ones(world):
    gate = open_silent_gate(world)
    with BulkClient(world) as client:
        sent = (client.send("mcp__files__put", content="x" * 30 * MB) for _ in range(6))
        refusal = "fault", "the waiting calls would hold more than 128 MB"
        assert [client.outcome(call) for call in sent] == [None] * 4 + [refusal] * 2
        assert client.outcome(client.send("Bash", command="ls")) == ("done", "")
    assert peak_megabytes(gate) < 600
