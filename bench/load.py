"""Many calls at once, and the first call of all, with every feature on."""

import shutil
import statistics
import subprocess
import sys
import time

from bench._shared import EVERY_FEATURE, QUIET_COMMAND, pi_client, report, throwaway_world

CLIENTS, CALLS_EACH, ROUNDS = 50, 20, 5
START_UPS = (["--help"], ["status"], ["explain", "ls"])


def calls_a_second(config: str, command: str) -> float:
    """Through the extension that pi loads. Each call must get its own answer and its record."""
    with throwaway_world() as world:
        world.configure(config)
        world.serve()
        node, rates = pi_client(world), []
        for _ in range(ROUNDS):
            node.stdin.write(f"{CLIENTS} {CALLS_EACH} {command}\n")
            rates.append(CLIENTS * CALLS_EACH / float(node.stdout.readline()))
        if len(world.outcomes()) != ROUNDS * CLIENTS * CALLS_EACH:
            sys.exit("some calls are missing from the log")
    return statistics.median(rates)


def cold_call_ms() -> float:
    with throwaway_world() as world:
        world.configure(EVERY_FEATURE)
        start = time.perf_counter()
        if reply := world.bash(QUIET_COMMAND).reply():
            sys.exit(f"the hook did not pass the call: {reply}")
        return (time.perf_counter() - start) * 1000


def report_start_up(args: list[str]) -> None:
    with throwaway_world() as world:
        spent = []
        for _ in range(ROUNDS):
            start = time.perf_counter()
            world.run(*args)
            spent.append(time.perf_counter() - start)
        trace: subprocess.CompletedProcess[str] = world.run(
            *args, env={"PYTHONPROFILEIMPORTTIME": "1"}
        )
    loaded = {line.rpartition("|")[2].strip() for line in trace.stderr.splitlines()}
    heavy = sorted(
        loaded & {"aiosqlite", "asyncio", "bashlex", "httpx", "pydantic", "rich", "textual"}
    )
    ms = statistics.median(spent) * 1000
    print(
        f"bouncer {' '.join(args):<32}{ms:8.0f} ms  imports {', '.join(heavy) or 'nothing heavy'}"
    )


def main() -> None:
    if shutil.which("node"):
        for label, config, command in (
            ("every feature, no line twice", EVERY_FEATURE, f"{QUIET_COMMAND} #N"),
            ("every feature, one line", EVERY_FEATURE, QUIET_COMMAND),
            ("no config, one line", "", QUIET_COMMAND),
        ):
            report(f"{CLIENTS} clients, {label}", calls_a_second(config, command), "/s", 1000)
    else:
        print("calls a second: not measured, since node is not on PATH")
    cold = statistics.median(cold_call_ms() for _ in range(2 * ROUNDS))
    report("a cold call, which starts the gate", cold, "ms", 600)
    for args in START_UPS:
        report_start_up(args)


if __name__ == "__main__":
    main()
