"""The real console on a pseudo-terminal: how fast it shows and releases a call, and what it costs.

`python -m bench.console [CALLS [RECORDS]]`. Memory's goal is for 100,000 calls, which take some
minutes. Commands are only ruled on, never run.
"""

import asyncio
import fcntl
import json
import os
import pty
import re
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bench.log import fill
from bouncer.core.pipe import protocol
from tests.support.world import BOUNCER, World

ROUNDS = 5
SESSIONS = 50
IDLE_SECONDS = 35
"""Long enough to take in the board's redraw."""
HISTORY = "calls: "
"""The last part of the first screen to be painted."""
KEYS_OPEN = r"\[1;[\d;]*ma\x1b"
"""The `a` of the key bar, in bold."""
EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("all quiet")
Empty().run()
"""


class Terminal:
    def __init__(self, world: World, argv: list[str]) -> None:
        self._ours, self.theirs = pty.openpty()
        fcntl.ioctl(self.theirs, termios.TIOCSWINSZ, struct.pack("4H", 36, 120, 0, 0))
        self._painted, self._news = b"", threading.Condition()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.theirs)
        self.process = world.spawn(argv, {"TERM": "xterm-256color"}, **streams)
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        with suppress(OSError):
            while data := os.read(self._ours, 1 << 16):
                with self._news:
                    self._painted = self._painted[-(1 << 18) :] + data
                    self._news.notify()

    def wait_for(self, pattern: str) -> None:
        with self._news:
            if not self._news.wait_for(lambda: re.search(pattern.encode(), self._painted), 60):
                sys.exit(f"{pattern!r} was never painted")
            self._painted = b""

    def type(self, keys: str) -> None:
        os.write(self._ours, keys.encode())

    def close(self) -> None:
        self.process.terminate()
        self.process.wait()

    def usage(self) -> tuple[float, float]:
        """Seconds of CPU so far, and resident megabytes."""
        pid = str(self.process.pid)
        resident = int(subprocess.check_output(["ps", "-o", "rss=", "-p", pid])) / 1024
        with suppress(FileNotFoundError):
            ticks = Path("/proc", pid, "stat").read_text().rpartition(")")[2].split()[11:13]
            return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), resident
        minutes, seconds = subprocess.check_output(["ps", "-o", "time=", "-p", pid]).split(b":")
        return 60 * int(minutes) + float(seconds), resident


class Line:
    """Calls over the pipe with no process of their own, as an in-process agent makes them."""

    def __init__(self, world: World) -> None:
        self._world, self._pipe = world, world.folders.pipe
        os.mkfifo(self._pipe / "bench.reply")
        self._replies = os.open(self._pipe / "bench.reply", os.O_RDWR)

    def send(self, command: str, session: int = 1) -> None:
        self._id = uuid.uuid4().hex
        header = "version=1\0agent=claude\0event=PreToolUse\0deadline=600\0reply=bench\0\0"
        tool = {"tool_name": "Bash", "tool_input": {"command": command}}
        payload = self._world.payload(session_id=f"s{session}", **tool)
        (self._pipe / f"{self._id}.call").write_text(header + json.dumps(payload))
        (self._pipe / "bell").write_bytes(protocol.ring(self._id))

    def receive(self) -> None:
        heard = b""
        while f"{self._id} done".encode() not in heard:
            if not select.select([self._replies], [], [], 30)[0]:
                sys.exit("the console did not answer")
            heard += os.read(self._replies, 1 << 16)

    def latencies(self, count: int, pause: float = 0.01) -> list[float]:
        times: list[float] = []
        for number in range(count):
            with timed(times):
                self.send(f"grep -rn handler_{number} src | head", number % SESSIONS)
                self.receive()
            time.sleep(pause)
        return times


@contextmanager
def timed(milliseconds: list[float]) -> Iterator[None]:
    start = time.perf_counter()
    yield
    milliseconds.append((time.perf_counter() - start) * 1000)


def report(what: str, figure: float, unit: str, goal: str = "") -> None:
    print(f"{what:<46}{figure:8.1f} {unit:<3}" + (f" goal: {goal}" if goal else ""), flush=True)


def start_sessions(world: World) -> None:
    """Put sessions on the board, through a console that then closes."""
    console = Terminal(world, [BOUNCER])
    console.wait_for("all quiet")
    for number in range(SESSIONS):
        session = {"session_id": f"s{number}"}
        world.event("UserPromptSubmit", prompt=f"Ship release {number}.", **session).reply()
        world.bash("git status", **session).reply()
    console.close()


def first_paint(world: World) -> None:
    empty: list[float] = []
    opening: list[float] = []
    whole: list[float] = []
    for _ in range(ROUNDS):
        with timed(empty):
            terminal = Terminal(world, [sys.executable, "-c", EMPTY_APP])
            terminal.wait_for("all quiet")
        terminal.close()
        with timed(whole):
            with timed(opening):
                terminal = Terminal(world, [BOUNCER])
                terminal.wait_for("opening")
            terminal.wait_for(HISTORY)
        terminal.close()
    for what, times, goal in (
        ("the opening frame", opening, "1.5"),
        ("the whole screen, gate open", whole, "2"),
    ):
        report(f"first paint of {what}", min(times), "ms")
        report("  beside an empty Textual app", min(times) / min(empty), "x", goal)


def answering(world: World, console: Terminal, line: Line) -> None:
    shown: list[float] = []
    released: list[float] = []
    for _ in range(ROUNDS):
        with timed(shown):
            hook = world.bash("npm publish")
            console.wait_for("You asked")
        console.type("d")
        hook.reply()
        console.wait_for("all quiet")
        line.send("npm publish")
        console.wait_for(KEYS_OPEN)
        with timed(released):
            console.type("a")
            line.receive()
        console.wait_for("all quiet")
        time.sleep(0.5)
    report("hook start to call on screen, median", statistics.median(shown), "ms", "under 100")
    report("key to the agent's release, median", statistics.median(released), "ms", "under 30")


def undisturbed(world: World, console: Terminal, line: Line) -> None:
    def measure(when: str, goal: str = "") -> None:
        times = line.latencies(1_000)
        report(f"verdict {when}, median", statistics.median(times), "ms", goal)
        report("  p99", statistics.quantiles(times, n=100)[98], "ms", "under 20")

    measure("as usual")
    slow = line.latencies(300, pause=0.1)
    report("  p99 at ten calls a second", statistics.quantiles(slow, n=100)[98], "ms", "under 20")
    termios.tcflow(console.theirs, termios.TCOOFF)
    measure("with the terminal not reading", "unchanged")
    termios.tcflow(console.theirs, termios.TCOON)
    hook = world.bash("npm publish")
    console.wait_for(KEYS_OPEN)
    console.type("e")
    console.wait_for("EDITOR")
    console.type("\x07")
    console.wait_for("editing")
    measure("with $EDITOR open", "unchanged")
    console.type("\n")
    console.wait_for("your editor saved")
    console.type("\x1b")
    hook.process.kill()


def cost(console: Terminal, line: Line, calls: int) -> None:
    line.latencies(calls // 5, 0)
    _, before = console.usage()
    line.latencies(calls - calls // 5, 0)
    time.sleep(2)
    spent, after = console.usage()
    time.sleep(IDLE_SECONDS)
    report("idle CPU", (console.usage()[0] - spent) / IDLE_SECONDS * 100, "%", "under 1")
    report(f"memory after {calls // 5:,} calls", before, "MB")
    report(f"memory after {calls:,} calls", after, "MB", "under 120, and flat")


def main(calls: int = 3_000, records: int = 1_000_000) -> None:
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder))
        world.env["EDITOR"] = "sh -c 'echo editing; read -r line'"
        world.configure("[log]\nmax_mib = 100_000")
        try:
            asyncio.run(fill(world.folders.log, records))
            start_sessions(world)
            print(f"with {records:,} records in the log, and {SESSIONS} sessions", flush=True)
            first_paint(world)
            console = Terminal(world, [BOUNCER])
            console.wait_for("all quiet")
            line = Line(world)
            answering(world, console, line)
            undisturbed(world, console, line)
            cost(console, line, calls)
        finally:
            world.close()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
