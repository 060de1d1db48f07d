"""What the topics have in common."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests import DATA
from tests.support.world import World

QUIET_COMMAND = "git status --short && git diff --stat | tail -5"
EVERY_FEATURE = """
[guards]
epistemic = true
ai-tell = true
ascii-punctuation = true
confidential = true
git-gate = true
agents-file = true
[prompts]
mode = "balanced"
[[rules]]
command = "ack"
instead = "Use rg."
"""


def corpus() -> Path:
    """Return the file of JSON lines with `command`. They are only ruled on, never run."""
    return Path(os.environ.get("COMMANDS") or DATA / "rules.jsonl")


def commands() -> list[str]:
    return [json.loads(line)["command"] for line in corpus().read_text().splitlines()]


@contextmanager
def throwaway_world() -> Iterator[World]:
    with tempfile.TemporaryDirectory() as root:
        world = World(Path(root))
        try:
            yield world
        finally:
            world.close()


def registered_hook(world: World) -> str:
    """The command that Claude Code would run before a tool."""
    settings = json.loads((world.home / ".claude/settings.json").read_text())
    return str(settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"])


def pi_client(world: World) -> subprocess.Popen[str]:
    """Give it a line of `CLIENTS CALLS COMMAND`, and it answers with the seconds that took."""
    world.run("install", "pi", "--yes")
    extension = world.root / "extension.mjs"
    shutil.copy(world.home / ".pi/agent/extensions/bouncer.js", extension)
    argv = ["node", Path(__file__).with_name("pi_client.mjs"), extension]
    return world.spawn(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)


def cpu_seconds(pid: int) -> float:
    """The CPU time of a gate, its workers, and the programs that they have run."""
    gate, seconds = psutil.Process(pid), 0.0
    for process in (gate, *gate.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[:4])
    return seconds


def report(label: str, value: float, unit: str, goal: float, detail: str = "") -> None:
    """A goal is a ceiling, or a floor if the unit is a rate."""
    is_met = value >= goal if unit.startswith("/") else value <= goal
    result = "met" if is_met else "MISSED"
    print(f"{label:<42}{value:8.2f} {unit:<6} goal {goal:<6g}{result:<8}{detail}")
