"""Preview, snapshot and restore at 1,000 and 10,000 files."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from bouncer.core import ruling
from bouncer.core.calls import Call, Kind, Session
from bouncer.core.effects import Step
from bouncer.core.policy.model import Policy
from bouncer.core.settings.undo import UndoSettings
from bouncer.core.undo.losses.inventory import take_inventory
from bouncer.core.undo.plan import plan
from bouncer.core.undo.preview import Preview
from bouncer.core.undo.restore import restore
from bouncer.core.undo.restore_plan import compare
from bouncer.core.undo.save import NO_HURRY, save
from bouncer.core.undo.snapshot import Snapshot
from bouncer.core.undo.store import SnapshotStore
from bouncer.core.util.folders import Folders

FILE_SIZE = 4000


def _cpu_ms(work: Callable[[], object]) -> float:
    """With that of the git processes."""

    def spent() -> float:
        return time.process_time() + sum(os.times()[2:4])

    start = spent()
    work()
    return 1000 * (spent() - start)


def _read(home: Path, command: str) -> tuple[Call, list[Step]]:
    call = Call(
        Session("a", "s"),
        f"{home}/project",
        "Bash",
        Kind.SHELL,
        command,
        environment={"HOME": str(home)},
    )
    return call, list(ruling.rule(call, Folders(home / "data", home / "data"), Policy()).steps)


def _fill(project: Path, files: int) -> None:
    """Half of the files are committed."""
    for number in range(files):
        path = project / f"src/{'new' if number % 2 else 'old'}/{number // 100}/{number}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(os.urandom(FILE_SIZE))
    git = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.org", "-c", "gc.auto=0"]
    variables = {"PATH": os.environ["PATH"]}
    for args in (["init", "-q"], ["add", "src/old"], ["commit", "-qm", "Add files"]):
        subprocess.run([*git, *args], cwd=project, env=variables, check=True)


def _measure(files: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        home, settings = Path(folder).resolve(), UndoSettings()
        _fill(home / "project", files)
        (call, steps), store = (
            _read(home, "rm -r src"),
            SnapshotStore(Folders(home / "data", home / "data")),
        )
        snapshot = Snapshot("1", call.cwd, call.command, "")

        def look() -> None:
            shown = Preview.of(take_inventory(call, steps, NO_HURRY), call, settings)
            assert f"{files:,} files" in shown.lines()[0]

        def take() -> None:
            save(store, snapshot, plan(take_inventory(call, steps, NO_HURRY), settings).scope)

        spent = {"preview": _cpu_ms(look), "snapshot": _cpu_ms(take)}
        shutil.rmtree(home / "project/src")
        return spent | {"restore": _cpu_ms(lambda: restore(store, compare(store, snapshot)))}


def main() -> None:
    one, small, large = _measure(2), _measure(1_000), _measure(10_000)
    for name in small:
        print(
            f"{name}: {one[name]:.0f} ms of CPU for 2 files, {small[name]:.0f} for 1,000 and"
            f" {large[name]:.0f} for 10,000: {large[name] / small[name]:.1f}x (goal: about 10x)"
        )


if __name__ == "__main__":
    main()
