"""The program itself, on real terminals."""

import os
import pty
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.world import BOUNCER, until

REPOSITORY = Path(__file__).parents[2]


def test_the_console_takes_over_and_hands_back(world, tmux):
    world.bash("ls").reply()
    console = tmux.console()
    assert "a console (process" in world.run("serve").stderr
    hook = world.bash("git push --force")
    console.answer("git-push-force", "a")
    assert hook.decision()[0] == "allow"
    console.keys("q")
    until(lambda: not world.gate_pid())
    assert world.bash("git push --force").decision()[0] == "ask"


def test_a_new_console_picks_up_the_calls_of_a_killed_one(world, tmux):
    console = tmux.console()
    waits, leaves = world.bash("git push --force"), world.bash("npm publish")
    console.wait_for("2 waiting")
    os.kill(world.gate_pid(), signal.SIGKILL)
    leaves.process.kill()
    tmux.console().answer("1 waiting", "a")
    assert waits.decision()[0] == "allow"
    assert sorted(world.outcomes()) == [("abandoned", "none"), ("allowed", "person")]


def test_a_terminal_that_stops_reading_holds_up_no_call(world):
    ours, theirs = pty.openpty()
    console = world.spawn([BOUNCER], {"TERM": "xterm"}, stdin=theirs, stdout=theirs, stderr=theirs)
    until(lambda: world.gate_pid() == console.pid)
    for number in range(60):
        os.write(ours, b"?" if number % 2 else b"z")  # each redraws the whole screen
        assert "privilege" in world.bash(f"sudo echo {number}").decision()[1]
    os.close(ours)
    os.close(theirs)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from a copy, so that nothing is written into the checkout."""
    folder = tmp_path_factory.mktemp("wheel")
    ignored = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build")
    shutil.copytree(REPOSITORY, folder / "source", ignore=ignored)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "-w", folder, folder / "source"], check=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "a venv"], check=True)
    python = folder / "a venv/bin/python"
    subprocess.run([*pip, "--python", python, "install", *folder.glob("*.whl")], check=True)
    shutil.rmtree(folder / "source")
    return folder / "a venv"


def test_the_wheel_works_outside_the_checkout(wheel, world, tmux):
    (installed,) = wheel.glob("lib/*/site-packages/bouncer")
    for package in ("core", "console", "tcss"):
        files = [f for f in (REPOSITORY / package).rglob("*.*") if "__pycache__" not in f.parts]
        assert [f for f in files if not (installed / f.relative_to(REPOSITORY)).exists()] == []
    (world.project / "core.py").write_text("raise SystemExit('a user module shadowed the guard')")
    tmux.console("demo", bouncer=wheel / "bin/bouncer").wait_for("2 waiting")


def test_a_started_gate_leaves_when_the_package_is_upgraded(wheel, world):
    folders = [world.folders.data, world.folders.config]
    gate = world.spawn([wheel / "bin/python", "-m", "bouncer.core.background", *folders])
    until(world.gate_pid)
    (marker,) = wheel.glob("lib/*/site-packages/bouncer/core/__init__.py")
    marker.write_text(marker.read_text())
    assert gate.wait(10) == 0
