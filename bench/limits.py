"""The gate's CPU time and memory at ten times a size, and its refusal past the limit. Linux only.

`python -m bench.limits`
"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bouncer.core.pipe.protocol import MAX_PAYLOAD
from tests.support.bulk_client import BulkClient
from tests.support.silent_gate import open_silent_gate, peak_megabytes
from tests.support.world import World

KB = 1024
LINE = "total = sum(line.amount for line in invoice.lines)\n"


def write(size: int, client: BulkClient) -> None:
    for _ in range(5):
        client.outcome(client.send("Write", file_path="a.py", content=LINE * (size // len(LINE))))


def wait(calls: int, client: BulkClient) -> None:
    for number in range(calls):
        client.outcome(client.send("Bash", command=f"git push --force origin topic-{number}"))


def cpu_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def cost(load: Callable[[BulkClient], None]) -> tuple[float, float]:
    """The CPU seconds and the megabytes that the load adds to a warm gate."""
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder))
        try:
            gate = open_silent_gate(world)
            with BulkClient(world) as client:
                client.outcome(client.send("Bash", command="ls && pwd"))
                write(KB, client)
                until_idle(gate.pid)
                seconds, megabytes = cpu_seconds(gate.pid), peak_megabytes(gate)
                load(client)
                return cpu_seconds(gate.pid) - seconds, peak_megabytes(gate) - megabytes
        finally:
            world.close()


def until_idle(pid: int) -> None:
    """A gate loads its second reader a second after it starts."""
    before = 0.0
    while (now := cpu_seconds(pid)) - before > 0.02:
        before = now
        time.sleep(1.5)


def main() -> None:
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
