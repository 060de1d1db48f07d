"""`make bench`. Every measure takes its turn in each round, so that noise falls on all alike.

Commands are only ruled on, never run.
"""

import json
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from bouncer.core import ruling
from bouncer.core.calls import Call, Kind, Session
from bouncer.core.config.policy import Policy
from bouncer.core.policy.settle import settle
from tests import DATA
from tests.world import World

ROUNDS = 400
QUIET_COMMAND = "git status --short && git diff --stat | tail -5"
REAL_COMMANDS = Path("../shared/corpus/real.jsonl")

Measure = Callable[[], list[float]]


def process(world: World, argv: list[str]) -> Measure:
    payload = world.payload(tool_name="Bash", tool_input={"command": QUIET_COMMAND})
    stdin = json.dumps(payload).encode()

    def measure() -> list[float]:
        start = time.perf_counter()
        done = subprocess.run(argv, input=stdin, env=world.env, capture_output=True, check=True)
        seconds = time.perf_counter() - start
        if done.stdout:
            sys.exit(f"the hook did not pass the call: {done.stdout!r}")
        return [seconds]

    return measure


def registered_hook(world: World) -> str:
    world.run("install", "claude", "--yes")
    settings = json.loads((world.home / ".claude/settings.json").read_text())
    return str(settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"])


def pi_round_trip(world: World) -> Measure:
    world.run("install", "pi", "--yes")
    extension = world.root / "extension.mjs"
    shutil.copy(world.home / ".pi/agent/extensions/bouncer.js", extension)
    argv = ["node", Path(__file__).with_name("pi_round_trip.mjs"), extension]
    node = world.spawn(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)

    def measure() -> list[float]:
        node.stdin.write(QUIET_COMMAND + "\n")
        return [float(node.stdout.readline())]

    return measure


def verdicts(world: World, commands: list[str]) -> Measure:
    shares = iter([commands[start::ROUNDS] for start in range(ROUNDS)])
    ruling.warm_up()
    policy = Policy()

    def time_one(command: str) -> float:
        call = Call(Session("", ""), str(world.project), "", Kind.SHELL, command, (), world.env)
        start = time.perf_counter()
        settle(call, ruling.rule(call, world.folders, policy).matches)
        return time.perf_counter() - start

    return lambda: [time_one(command) for command in next(shares)]


def run(world: World, commands: list[str]) -> dict[str, list[float]]:
    world.serve()
    hook, bare = registered_hook(world), [sys.executable, "-I", "-S", "-c", "pass"]
    measures = {
        "bare": process(world, bare),
        "hook": process(world, shlex.split(hook.removesuffix(" || exit 2"))),
        "bare in sh": process(world, ["sh", "-c", shlex.join(bare)]),
        "hook in sh": process(world, ["sh", "-c", hook]),
        **({"pi": pi_round_trip(world)} if shutil.which("node") else {}),
        "verdict": verdicts(world, commands),
    }
    times: dict[str, list[float]] = {name: [] for name in measures}
    for _ in range(ROUNDS):
        for name, measure in measures.items():
            times[name] += [seconds * 1000 for seconds in measure()]
    return times


def report(label: str, value: float, unit: str, goal: float, detail: str = "") -> None:
    result = "met" if value <= goal else "MISSED"
    print(f"{label:<34}{value:6.2f} {unit:<3} goal {goal:<4g}{result:<8}{detail}")


def main(corpus: Path) -> None:
    commands = [json.loads(line)["command"] for line in corpus.read_text().splitlines()]
    with tempfile.TemporaryDirectory() as root:
        world = World(Path(root))
        try:
            times = run(world, commands)
        finally:
            world.close()
    median = {name: statistics.median(values) for name, values in times.items()}
    for how, label in (("", "hook process / bare Python"), (" in sh", "the same, both through sh")):
        hook, bare = median["hook" + how], median["bare" + how]
        report(label, hook / bare, "x", 1.3, f"{hook:.1f} ms / {bare:.1f} ms")
    if "pi" in median:
        report("pi round trip, median", median["pi"], "ms", 2)
    else:
        print("pi round trip: not measured, since node is not on PATH")
    report("verdict, median", median["verdict"], "ms", 1, f"{len(commands)} in {corpus.name}")
    report("verdict, p99", statistics.quantiles(times["verdict"], n=100)[98], "ms", 5)


if __name__ == "__main__":
    default = REAL_COMMANDS if REAL_COMMANDS.exists() else DATA / "rules.jsonl"
    main(Path(sys.argv[1]) if sys.argv[1:] else default)
