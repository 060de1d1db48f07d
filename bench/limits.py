"""The gate's CPU time and memory at ten times a size, its refusal past the limit, and what a call
that is over the budget costs another session. Linux only.
"""

import sys
import time
from collections.abc import Callable
from functools import partial

from bench._shared import cpu_seconds, report, throwaway_world
from bouncer.core.pipe.protocol import MAX_PAYLOAD
from tests.support.bulk_client import BulkClient
from tests.support.silent_gate import open_silent_gate, peak_megabytes

KB = 1024
COSTLY_LINE = "git push --force-with-lease; " * 4000
LINE = "total = sum(line.amount for line in invoice.lines)\n"


def write(size: int, client: BulkClient) -> None:
    for _ in range(5):
        client.outcome(client.send("Write", file_path="a.py", content=LINE * (size // len(LINE))))


def wait(calls: int, client: BulkClient) -> None:
    for number in range(calls):
        client.outcome(client.send("Bash", command=f"git push --force origin topic-{number}"))


def cost(load: Callable[[BulkClient], None]) -> tuple[float, float]:
    """The CPU seconds and the megabytes that the load adds to a warm gate."""
    with throwaway_world() as world:
        gate = open_silent_gate(world)
        with BulkClient(world) as client:
            client.outcome(client.send("Bash", command="ls && pwd"))
            write(KB, client)
            until_idle(gate.pid)
            seconds, megabytes = cpu_seconds(gate.pid), peak_megabytes(gate)
            load(client)
            return cpu_seconds(gate.pid) - seconds, peak_megabytes(gate) - megabytes


def until_idle(pid: int) -> None:
    """A gate loads its second reader a second after it starts."""
    before = 0.0
    while (now := cpu_seconds(pid)) - before > 0.02:
        before = now
        time.sleep(1.5)


def beside_a_costly_call() -> None:
    with throwaway_world() as world:
        world.commit({"README.md": "A project.\n"})
        until_idle(world.serve().pid)
        with BulkClient(world) as client:
            client.outcome(client.send("Bash", command="ls"))
            began, waits = time.perf_counter(), []
            costly = world.bash(COSTLY_LINE, session_id="other")
            while costly.is_waiting:
                sent = time.perf_counter()
                client.outcome(client.send("Bash", command="ls"))
                waits.append(time.perf_counter() - sent)
                time.sleep(0.005)
            seconds = time.perf_counter() - began
        if "of CPU time" not in (costly.decision()[1] or ""):
            sys.exit("the costly line was within the budget, so nothing was measured")
    report("a call over the budget is denied in", seconds, "s", 2)
    report("another session's longest wait meanwhile", max(waits) * 1000, "ms", 250)


def main() -> None:
    beside_a_costly_call()
    for name, load, size in (("5 writes, bytes", write, 300 * KB), ("waiting calls", wait, 90)):
        (seconds, megabytes), (more_seconds, more) = (
            cost(partial(load, size * n)) for n in (1, 10)
        )
        print(
            f"{name}: {size:,} take {seconds:.3f} s and {megabytes:.1f} MB;"
            f" ten times that, {more_seconds:.3f} s and {more:.1f} MB"
            f" ({more_seconds / seconds:.1f}x the time; goal: about 10x or less)"
        )
    seconds, megabytes = cost(partial(write, MAX_PAYLOAD + 128 * KB))
    print(f"5 refused payloads: {seconds:.3f} s and {megabytes:.1f} MB (goal: next to nothing)")


if __name__ == "__main__":
    main()
