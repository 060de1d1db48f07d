"""Gates that start, hand over, leave and fail, as real processes."""

import os
import shutil
import signal
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from bouncer.core.pipe.lock import holder
from tests.support.waiting import until, until_equal


def test_status_starts_no_gate(world):
    assert world.run("status").returncode == 1
    assert not world.folders.data.exists()


def test_many_hooks_at_once_start_one_gate_and_each_gets_its_own_answer(world):
    hooks = [world.bash(f"sudo echo {number}") for number in range(12)]
    assert all(f"`sudo echo {n}`" in hook.decision()[1] for n, hook in enumerate(hooks))
    assert len(world.records()) == 12
    assert "background" in world.run("status").stdout
    until_equal(lambda: {path.name for path in world.folders.pipe.iterdir()}, {"bell", "lock"})


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_started_gate_is_detached_and_inherits_nothing(world):
    world.send("Stop", world.payload(), env={"API_KEY": "secret"}).reply()
    pid = world.gate_pid()
    assert os.getsid(pid) == pid
    assert b"secret" not in Path(f"/proc/{pid}/environ").read_bytes()
    assert {os.readlink(f"/proc/{pid}/fd/{fd}") for fd in range(3)} == {"/dev/null"}


def test_serve_takes_over_under_load_and_a_second_one_says_who_holds_the_pipe(world):
    world.bash("ls").reply()
    hooks = []
    first = world.spawn([Path(sys.executable).with_name("bouncer"), "serve"])
    while world.gate_pid() != first.pid:
        hooks += [world.bash("ls") for _ in range(6)]
        assert [hook.reply() for hook in hooks[-6:]] == [None] * 6
    assert len(world.records()) == 1 + len(hooks)
    for command in (["serve"], []):
        second = world.run(*command)
        assert second.returncode == 1
        assert f"`bouncer serve` (process {first.pid}" in second.stderr


def test_a_started_gate_leaves_when_its_folder_is_removed(world):
    gate = world.spawn([sys.executable, "-m", "bouncer.core.background", *[world.folders.data] * 2])
    until(world.gate_pid)
    shutil.rmtree(world.folders.data)
    assert gate.wait(10) == 0
    assert not world.folders.data.exists()


def test_a_started_gate_leaves_when_idle(world):
    code = (
        "from bouncer.core import background; background.IDLE_SECONDS = 0.5;"
        "background.main(background.Folders.from_environment())"
    )
    assert world.spawn([sys.executable, "-c", code]).wait(20) == 0
    assert world.folders.log.exists()
    assert holder(world.folders.pipe) is None


@pytest.mark.parametrize("pattern", ["pipe/bell", "log.db*"])
def test_a_gate_that_loses_its_bell_or_its_log_makes_way_for_a_new_one(world, pattern):
    gate = world.serve()
    for path in world.folders.data.glob(pattern):
        path.unlink()
    assert gate.wait(10) == 1
    assert world.bash("ls").reply() is None
    assert len(world.records()) == 1


def test_a_gate_that_hangs_or_cannot_start_ends_in_a_deny_that_names_the_cause(world, tmp_path):
    broken = type(world)(tmp_path / "second")
    broken.folders.data.mkdir()
    with closing(sqlite3.connect(broken.folders.log)) as newer:
        newer.execute("PRAGMA user_version = 999")
    gate = world.serve()
    gate.send_signal(signal.SIGSTOP)
    hung, unstarted = world.bash("ls"), broken.bash("ls")
    prompt = world.event("UserPromptSubmit", prompt="hi")
    hurried = world.send("PreToolUse", world.payload(), deadline=3)
    assert "deadline" in hurried.decision()[1]
    assert hung.is_waiting
    assert "did not answer" in hung.decision()[1]
    assert "newer" in unstarted.decision()[1]
    assert prompt.reply() is None
    gate.send_signal(signal.SIGCONT)
    until_equal(lambda: world.outcomes("ls"), [("abandoned", "none")])


def test_a_prompt_that_got_past_a_hung_gate_is_not_logged_as_stopped(world):
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
    payload = world.payload(prompt=f"Use {token}")
    gate = world.serve()
    assert world.send("UserPromptSubmit", payload).reply()["decision"] == "block"
    gate.send_signal(signal.SIGSTOP)
    assert world.send("UserPromptSubmit", payload, deadline=3).reply() is None
    gate.send_signal(signal.SIGCONT)
    until_equal(lambda: len(world.records("type:prompt")), 2)
    assert world.outcomes("type:prompt") == [("blocked", "rule")]
    assert token not in str(world.records())


@pytest.mark.parametrize("how", ["open to others", "a symlink"])
def test_a_pipe_folder_that_is_not_private_is_refused(world, how):
    world.folders.data.mkdir()
    if how == "a symlink":
        world.folders.pipe.symlink_to(world.root)
    else:
        world.folders.pipe.mkdir()
        world.folders.pipe.chmod(0o777)
    assert "mode 700" in world.bash("ls").decision()[1]
    assert "mode 700" in world.run("serve").stderr
