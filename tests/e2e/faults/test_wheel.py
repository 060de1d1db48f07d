"""The built wheel, with only its declared dependencies, and an upgrade under a running gate."""

import shutil
import subprocess
import sys

import pytest

from tests import ROOT
from tests.support.waiting import until


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from a copy, so that nothing is written into the checkout."""
    folder = tmp_path_factory.mktemp("wheel")
    ignored = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build")
    shutil.copytree(ROOT, folder / "source", ignore=ignored)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "-w", folder, folder / "source"], check=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "a venv"], check=True)
    python = folder / "a venv/bin/python"
    subprocess.run([*pip, "--python", python, "install", *folder.glob("*.whl")], check=True)
    shutil.rmtree(folder / "source")
    return folder / "a venv"


def test_the_wheel_works_outside_the_checkout(wheel, world):
    (installed,) = wheel.glob("lib/*/site-packages/bouncer")
    for package in ("core", "console", "tcss"):
        files = [f for f in (ROOT / package).rglob("*.*") if "__pycache__" not in f.parts]
        assert [f for f in files if not (installed / f.relative_to(ROOT)).exists()] == []
    (world.project / "core.py").write_text("raise SystemExit('a user module shadowed the guard')")
    explain = world.spawn([wheel / "bin/bouncer", "explain", "sudo ls"], stdout=subprocess.PIPE)
    assert b"privilege" in explain.communicate()[0]


def test_the_wheels_console_plays_the_demo(wheel, world, tmux):
    world.env["TMPDIR"] = str(world.root)
    tmux.console("demo", bouncer=wheel / "bin/bouncer").wait_for("bouncer  2 waiting")


def test_a_started_gate_leaves_when_the_package_is_upgraded(wheel, world):
    folders = [world.folders.data, world.folders.config]
    gate = world.spawn([wheel / "bin/python", "-m", "bouncer.core.background", *folders])
    until(world.gate_pid)
    (marker,) = wheel.glob("lib/*/site-packages/bouncer/core/__init__.py")
    marker.write_text(marker.read_text())
    assert gate.wait(10) == 0
