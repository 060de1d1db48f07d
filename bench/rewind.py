"""What checkpoints cost at 2,000 and 50,000 files, through real hooks.

Two gates serve one project, one of them with checkpoints switched off. They take turns in each
round, so that noise falls on both alike. `REWIND_CALLS` shortens the run that fills the store.
"""

import os
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from bench._shared import report, throwaway_world
from tests.support.turns import OPAQUE, Session, listed_turns, rewind
from tests.support.world import World

SIZES = (2_000, 50_000)
ROUNDS = 40
CALLS = int(os.environ.get("REWIND_CALLS", "1000"))
CALLS_A_TURN = 10
READ_ONLY = "cat README.md | wc -l"
PAUSE = 0.2
"""Seconds for what one gate does after its reply, which must not count against the other."""
NOISE = 1.1
"""The ratio up to which two medians count as the same."""


def _file(project: Path, number: int) -> Path:
    return project / f"src/{number // 1000}/{number // 20}/{number}.py"


def _fill(world: World, files: int) -> None:
    """Commit and pack that many files of 2 kB, 20 to a folder, as in a fresh clone."""
    for number in range(files):
        path = _file(world.project, number)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(os.urandom(1000).hex("\n", 25))
    world.git("init", "-q")
    world.git("add", "-A")
    world.git("-c", "gc.auto=0", "commit", "-qm", "Add files")
    world.git("gc", "-q")
    world.git("status")


def _edit(project: Path, files: int) -> None:
    with _file(project, random.randrange(files)).open("a") as file:
        file.write(f"\n{random.random()}")


def _ms(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def _time_call(
    session: Session, command: str, work: Callable[[], object] = lambda: None
) -> tuple[float, float]:
    """Return the milliseconds that the hooks before and after a call took."""
    start = time.perf_counter()
    with session.call("Bash", command=command):
        released = time.perf_counter()
        work()
        finished = time.perf_counter()
    return 1000 * (released - start), 1000 * (time.perf_counter() - finished)


def _store_mb(world: World) -> float:
    """Return the room that the store takes on disk, in whole blocks."""
    blocks = 0
    for folder, subfolders, files in os.walk(world.folders.data / "undo"):
        for name in subfolders + files:
            with suppress(FileNotFoundError):
                blocks += os.lstat(f"{folder}/{name}").st_blocks
    return blocks * 512 / 1e6


def _await_rest(world: World) -> None:
    """Wait until the store has stopped changing."""
    size = None
    while size != (size := _store_mb(world)):
        time.sleep(3)


def _time_bystander(world: World, work: Callable[[], object]) -> list[float]:
    """Return the times of another session's read-only calls, made for as long as `work` runs."""
    bystander, times = Session(world, "bystander"), []
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        while not (times and running.done()):
            times.append(_ms(partial(bystander.begin, "Bash", command=READ_ONLY)))
        running.result()
    return times


def _compare(label: str, with_them: list[float], without: list[float]) -> None:
    on, off = statistics.median(with_them), statistics.median(without)
    report(label, on / off, "x", NOISE, f"{on:.1f} ms / {off:.1f} ms")


def _measure_first_call(on: Session) -> None:
    held = [_ms(partial(on.send, "SessionStart"))]
    held.append(_ms(partial(on.send, "UserPromptSubmit", prompt="First")))
    held.append(_time_call(on, OPAQUE)[0])
    detail = "session start {:.0f} ms, prompt {:.0f} ms, call {:.0f} ms".format(*held)
    report("the longest hold in a new project", max(held) / 1000, "s", 1, detail)


def _measure_calls(on: Session, off: Session, files: int) -> None:
    edit, times = partial(_edit, on.world.project, files), defaultdict(list)
    for _ in range(ROUNDS):
        times["status"].append(_ms(partial(on.world.git, "status")))
        for session in (on, off):
            times["read", session].append(sum(_time_call(session, READ_ONLY)))
            before, after = _time_call(session, OPAQUE, edit)
            time.sleep(PAUSE)
            times["before", session].append(before)
            times["after", session].append(after)
    median = {key: statistics.median(values) for key, values in times.items()}
    before, after = (median[key, on] - median[key, off] for key in ("before", "after"))
    _compare("a read-only call / checkpoints off", times["read", on], times["read", off])
    detail = f"{before / median['status']:.1f}x git status ({median['status']:.0f} ms)"
    goal = round(2 * median["status"] + 25)
    report("added before any other call", before, "ms", goal, f"{detail}; {after:.0f} ms after it")


def _measure_bystander(on: Session, off: Session, files: int) -> None:
    edit, times = partial(_edit, on.world.project, files), defaultdict(list)
    for _ in range(ROUNDS):
        for session in (on, off):
            call = partial(_time_call, session, OPAQUE, edit)
            times[session] += _time_bystander(session.world, call)
            time.sleep(PAUSE)
    _compare("another session's verdict / the same, off", times[on], times[off])


def _measure_growth(on: Session, files: int) -> None:
    on.send("Stop")
    _await_rest(on.world)
    start, turns = _store_mb(on.world), CALLS // CALLS_A_TURN
    for number in range(turns):
        with on.turn(f"Turn {number}"):
            for _ in range(CALLS_A_TURN):
                _time_call(on, OPAQUE, partial(_edit, on.world.project, files))
    _await_rest(on.world)
    growth = _store_mb(on.world) - start
    report(f"the store's growth in {CALLS:,} calls", growth, "MB", 20, f"from {start:.0f} MB")

    # Figures from a gate that saved nothing would be worthless.
    assert len(listed_turns(on.world)[f"Turn {turns - 1}"]["calls"]) == CALLS_A_TURN
    print(f"`bouncer rewind --yes` of the last turn: {_ms(partial(rewind, on.world)):.0f} ms")


def _measure(files: int) -> None:
    print(f"{files:,} files", flush=True)
    with throwaway_world() as world, throwaway_world() as plain_world:
        plain_world.configure("[undo]\ncheckpoints = false")
        for each in (world, plain_world):
            each.serve()
            Session(each, "warm-up").begin("Bash", command=READ_ONLY)
        world.project = plain_world.project = world.home / "measured"
        _fill(world, files)
        on, off = Session(world), Session(plain_world)

        _measure_first_call(on)
        copying = _time_bystander(world, partial(_await_rest, world))
        idle = _time_bystander(plain_world, partial(time.sleep, 3))
        _compare("another session's verdict just after / off", copying, idle)
        _measure_calls(on, off, files)
        _measure_bystander(on, off, files)
        _measure_growth(on, files)


if __name__ == "__main__":
    for size in SIZES:
        _measure(size)
