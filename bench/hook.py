"""What one call costs. Every measure takes its turn in each round, so noise falls on all alike."""

import json
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator

from bench._shared import (
    EVERY_FEATURE,
    QUIET_COMMAND,
    commands,
    corpus,
    registered_hook,
    report,
    throwaway_world,
)
from bouncer.core import ruling
from bouncer.core.calls import Call, Kind, Session
from bouncer.core.observe import reading
from bouncer.core.policy.model import Policy
from bouncer.core.policy.settle import settle
from tests.support.world import World

ROUNDS = 400
PEER_EVERY = 10

Measure = Callable[[], list[float]]


def process(world: World, argv: list[str], *, is_ours: bool = True) -> Measure:
    tool = {"tool_name": "Bash", "tool_input": {"command": QUIET_COMMAND}}
    stdin = json.dumps(world.payload(hook_event_name="PreToolUse", **tool)).encode()

    def measure() -> list[float]:
        start = time.perf_counter()
        done = subprocess.run(
            argv, input=stdin, env=world.env, cwd=world.project, capture_output=True, check=True
        )
        seconds = time.perf_counter() - start
        if is_ours and done.stdout:
            sys.exit(f"the hook did not pass the call: {done.stdout!r}")
        return [seconds]

    return measure


def verdicts(world: World) -> Measure:
    lines, policy = commands(), Policy()
    shares = iter([lines[start::ROUNDS] for start in range(ROUNDS)])
    reading.warm_up()

    def time_one(command: str) -> float:
        call = Call(
            Session("", ""), str(world.project), "", Kind.SHELL, command, environment=world.env
        )
        start = time.perf_counter()
        settle(call, ruling.rule(call, world.folders, policy).matches)
        return time.perf_counter() - start

    return lambda: [time_one(command) for command in next(shares)]


def peers(world: World) -> Iterator[tuple[str, Measure]]:
    """Other guards that are on PATH, given the same payload in a home of their own."""
    if shutil.which("cc-safety-net"):
        argv = ["sh", "-c", "cc-safety-net hook --claude-code"]
        yield "cc-safety-net", process(world, argv, is_ours=False)
    if shutil.which("nah"):
        subprocess.run(["nah", "install", "claude"], env=world.env, capture_output=True, check=True)
        yield "nah", process(world, ["sh", "-c", registered_hook(world)], is_ours=False)


def run(world: World, featureful: World, others: dict[str, Measure]) -> dict[str, list[float]]:
    featureful.configure(EVERY_FEATURE)
    featureful.serve()
    featureful.run("install", "claude", "--yes")
    hook, bare = registered_hook(featureful), [sys.executable, "-I", "-S", "-c", "pass"]
    measures = {
        "bare": process(world, bare),
        "hook": process(featureful, shlex.split(hook.removesuffix(" || exit 2"))),
        "bare in sh": process(world, ["sh", "-c", shlex.join(bare)]),
        "hook in sh": process(featureful, ["sh", "-c", hook]),
        "verdict": verdicts(world),
    }
    times: dict[str, list[float]] = {name: [] for name in measures | others}
    for number in range(ROUNDS):
        for name, measure in (measures if number % PEER_EVERY else measures | others).items():
            times[name] += [seconds * 1000 for seconds in measure()]
    return times


def main() -> None:
    with throwaway_world() as world, throwaway_world() as featureful, throwaway_world() as theirs:
        others = dict(peers(theirs))
        times = run(world, featureful, others)
    median = {name: statistics.median(values) for name, values in times.items()}
    for how, label in (
        ("", "hook, every feature on / bare Python"),
        (" in sh", "the same, through sh"),
    ):
        hook, bare = median["hook" + how], median["bare" + how]
        report(label, hook / bare, "x", 1.15, f"{hook:.1f} ms / {bare:.1f} ms")
    for name in others:
        print(
            f"{name} / our hook: {median[name] / median['hook in sh']:.1f}x ({median[name]:.0f} ms)"
        )
    report(
        "verdict, median", median["verdict"], "ms", 1, f"{len(times['verdict'])} in {corpus().name}"
    )
    report("verdict, p99", statistics.quantiles(times["verdict"], n=100)[98], "ms", 5)


if __name__ == "__main__":
    main()
