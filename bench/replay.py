"""How fast `bouncer replay` rules on transcripts, and whether its memory stays flat."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from bench import _shared
from bouncer.core.replay.workers import worker_count

_GOAL = 2000
_SMALL, _LARGE = 3_000, 15_000
_CALLS_IN_A_SESSION = 500
_RESULT = "a line of output\n" * 60


class _Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak of its largest process."""


def _entries(command: str, number: int, cwd: str) -> Iterator[str]:
    use = {"type": "tool_use", "id": str(number), "name": "Bash", "input": {"command": command}}
    result = {"type": "tool_result", "tool_use_id": str(number), "content": _RESULT}
    for role, block in (("assistant", use), ("user", result)):
        entry = {"type": role, "sessionId": "s", "cwd": cwd, "message": {"content": [block]}}
        yield json.dumps(entry) + "\n"


def _replayed(commands: Sequence[str], calls: int, *, are_distinct: bool) -> _Run:
    with tempfile.TemporaryDirectory() as home:
        for number, command in enumerate(islice(cycle(commands), calls)):
            with open(f"{home}/{number // _CALLS_IN_A_SESSION}.jsonl", "a") as transcript:
                line = f"{command}\n# {number}" if are_distinct else command
                transcript.writelines(_entries(line, number, f"{home}/project"))
        argv = [str(Path(sys.executable).with_name("bouncer")), "replay", "--json", home]
        environment = {"HOME": home, "BOUNCER_HOME": f"{home}/bouncer", "PATH": os.environ["PATH"]}
        start = time.perf_counter()
        with open(f"{home}/report", "w+") as report:
            _, _, used = os.wait4(subprocess.Popen(argv, env=environment, stdout=report).pid, 0)
            seconds = time.perf_counter() - start
            report.seek(0)
            if json.load(report)["calls"] != calls:
                sys.exit("Some calls were not replayed.")
    unit = 1 << 20 if sys.platform == "darwin" else 1 << 10
    return _Run(seconds, used.ru_utime + used.ru_stime, used.ru_maxrss / unit)


def _print_speed(name: str, run: _Run) -> None:
    speed = f"{_LARGE / run.seconds:,.0f} calls a second (goal: {_GOAL:,})"
    print(f"Replay, {name}: {speed}; {_LARGE / run.cpu_seconds:,.0f} a CPU second")


def main() -> None:
    commands = _shared.commands()
    small = _replayed(commands, _SMALL, are_distinct=True)
    large = _replayed(commands, _LARGE, are_distinct=True)
    _print_speed(f"no command twice, {worker_count()} workers", large)
    _print_speed(
        "500 commands again and again", _replayed(commands[:500], _LARGE, are_distinct=False)
    )
    sizes = f"{small.megabytes:.0f} MB at {_SMALL:,} calls, {large.megabytes:.0f} MB at {_LARGE:,}"
    print(f"Replay's largest process: {sizes} (goal: flat)")


if __name__ == "__main__":
    main()
