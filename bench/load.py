"""The first call of all, with every feature on, and the start of some commands."""

import statistics
import subprocess
import sys
import time

from bench._shared import EVERY_FEATURE, QUIET_COMMAND, report, throwaway_world

ROUNDS = 5
START_UPS = (["--help"], ["status"], ["explain", "ls"])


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
    cold = statistics.median(cold_call_ms() for _ in range(2 * ROUNDS))
    report("a cold call, which starts the gate", cold, "ms", 600)
    for args in START_UPS:
        report_start_up(args)


if __name__ == "__main__":
    main()
