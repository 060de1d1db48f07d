"""The gate's own cost, in bare Python starts, so that a goal means the same on any machine.

Checkpoints are off, since the `rewind` topic measures them. Every measure takes its turn in each
round, and a round's result is its ratio to the starts that were timed in that round.
"""

import resource
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from itertools import cycle, islice

from bench._shared import (
    EVERY_FEATURE,
    QUIET_COMMAND,
    commands,
    corpus,
    cpu_seconds,
    pi_client,
    report,
    throwaway_world,
)
from tests.support.bulk_client import BulkClient
from tests.support.world import World

ROUNDS, CALLS, CLIENTS, STARTS = 5, 1000, 50, 20
NO_CHECKPOINTS = "\n[undo]\ncheckpoints = false\n"
INDEXING_SECONDS = 1.5

Measure = Callable[[], float]


def bare_start() -> tuple[float, float]:
    """The median seconds that `python -I -S -c pass` takes: on the clock, and of CPU."""
    on_clock, of_cpu = [], []
    for _ in range(STARTS):
        began, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([sys.executable, "-I", "-S", "-c", "pass"], check=True)
        on_clock.append(time.perf_counter() - began)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        of_cpu.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return statistics.median(on_clock), statistics.median(of_cpu)


def serve(world: World, config: str) -> int:
    world.commit({"README.md": "A project.\n"})
    world.configure(config + NO_CHECKPOINTS)
    return world.serve().pid


def cpu_for_a_call(world: World, lines: list[str], stack: ExitStack) -> Measure:
    """One call at a time, from reading its spool file to indexing its record."""
    gate, client, coming = serve(world, ""), stack.enter_context(BulkClient(world)), cycle(lines)

    def measure() -> float:
        before = cpu_seconds(gate)
        for command in islice(coming, CALLS):
            client.outcome(client.send("Bash", command=command))
        time.sleep(INDEXING_SECONDS)
        return (cpu_seconds(gate) - before) / CALLS

    return measure


def time_for_a_call(world: World, config: str, clients: int, command: str) -> Measure:
    """Through the extension that pi loads. Each call must get its own answer."""
    serve(world, config)
    node = pi_client(world)

    def measure() -> float:
        node.stdin.write(f"{clients} {CALLS // clients} {command}\n")
        seconds = float(node.stdout.readline())
        time.sleep(INDEXING_SECONDS)  # or else the next measure would share a core with that
        return seconds / CALLS

    return measure


def main() -> None:
    if not shutil.which("node"):
        sys.exit("The `cost` topic needs node on PATH.")
    with ExitStack() as stack:
        worlds = [stack.enter_context(throwaway_world()) for _ in range(4)]
        of_cpu = {
            f"gate CPU, a call of {corpus().name}": cpu_for_a_call(worlds[0], commands(), stack),
            "gate CPU, a line that it has read before": cpu_for_a_call(
                worlds[1], [QUIET_COMMAND], stack
            ),
        }
        round_trip = time_for_a_call(worlds[2], "", 1, QUIET_COMMAND)
        under_load = time_for_a_call(worlds[3], EVERY_FEATURE, CLIENTS, f"{QUIET_COMMAND} #N")
        measures = [*of_cpu.values(), round_trip, under_load]
        seconds: dict[Measure, list[float]] = {measure: [] for measure in measures}
        starts = []
        for _ in range(1 + ROUNDS):
            for measure in measures:
                seconds[measure].append(measure())
            starts.append(bare_start())
        if len(worlds[3].outcomes()) != (1 + ROUNDS) * CALLS:
            sys.exit("some calls are missing from the log")
    on_clock, in_cpu = zip(*starts, strict=True)

    def in_starts(measure: Measure, bare: tuple[float, ...]) -> tuple[float, float]:
        """The median ratio and the median seconds. The first round only warms the gate."""
        ratios = [ours / theirs for ours, theirs in zip(seconds[measure], bare, strict=True)]
        return statistics.median(ratios[1:]), statistics.median(seconds[measure][1:])

    print(f"a bare Python start: {statistics.median(on_clock) * 1000:.1f} ms")
    for label, measure in of_cpu.items():
        ratio, each = in_starts(measure, in_cpu)
        report(label, ratio, "x", 0.1, f"{each * 1000:.2f} ms")
    ratio, each = in_starts(round_trip, on_clock)
    report("pi's round trip", ratio, "x", 0.125, f"{each * 1000:.2f} ms")
    ratio, each = in_starts(under_load, on_clock)
    label = f"calls from {CLIENTS} clients, every feature on"
    report(label, 1 / ratio, "/start", 14.4, f"{1 / each:.0f} a second")


if __name__ == "__main__":
    main()
