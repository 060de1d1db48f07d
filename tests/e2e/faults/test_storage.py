"""A disk, a log or a pipe folder that fails under a real gate."""

import os
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest

from bouncer.core.store.database import BUSY_SECONDS
from tests.support.mounts import fill, mount_small_disk, with_own_mounts
from tests.support.silent_gate import open_silent_gate
from tests.support.waiting import until, until_equal
from tests.support.world import BOUNCER


def denial(hook):
    decision, reason = hook.decision()
    assert decision == "deny"
    return reason


@with_own_mounts
def test_a_full_disk_denies_and_the_gate_goes_on_once_there_is_room(world):
    mount_small_disk(world.folders.data)
    world.serve()
    assert world.bash("ls").reply() is None
    fill(filler := world.folders.data / "filler")
    assert "No space left" in denial(world.bash("echo 1"))
    assert world.event("UserPromptSubmit", prompt="hi").reply() is None
    assert "is full" in world.run("doctor").stdout
    assert {path.name for path in world.folders.pipe.iterdir()} == {"bell", "lock"}

    os.truncate(filler, filler.stat().st_size - 4096)  # room for the call, but not for its record
    assert "the disk is full" in denial(world.bash("echo 2"))
    filler.unlink()
    assert world.bash("echo 3").reply() is None
    until_equal(lambda: world.outcomes("echo 2"), [("blocked", "rule")])


@with_own_mounts
def test_a_read_only_home_denies_tool_calls_and_lets_prompts_through(world):
    mount_small_disk(world.folders.data)
    for is_used_before in (False, True):
        if is_used_before:
            gate = world.serve()
            gate.terminate()
            gate.wait()
        subprocess.run(["mount", "-o", "remount,ro,bind", world.folders.data], check=True)
        reason = denial(world.bash("ls"))
        assert "Read-only file system" in reason and str(world.folders.pipe) in reason
        assert world.event("UserPromptSubmit", prompt="hi").reply() is None
        assert "Read-only file system" in world.run("serve").stderr
        assert "can write to" in world.run("doctor").stdout
        subprocess.run(["mount", "-o", "remount,rw,bind", world.folders.data], check=True)


def test_a_locked_log_denies_all_calls_together_and_records_them_later(world):
    world.serve()
    with closing(sqlite3.connect(world.folders.log, timeout=30)) as other:
        other.execute("BEGIN IMMEDIATE")
        started, hooks = time.monotonic(), [world.bash(f"echo {n}") for n in range(20)]
        assert all("another program has locked it" in denial(hook) for hook in hooks)
        assert time.monotonic() - started < len(hooks) * BUSY_SECONDS, "they waited in turn"
    until_equal(world.outcomes, [("blocked", "rule")] * 20)
    assert world.bash("ls").reply() is None


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_a_denial_outlasts_a_gate_that_ends_while_the_log_is_locked(world, ending):
    gate = world.spawn([BOUNCER, "serve"], stderr=subprocess.PIPE, text=True)
    until(world.gate_pid)
    with closing(sqlite3.connect(world.folders.log, timeout=30)) as other:
        assert world.bash("ls").reply() is None
        other.execute("BEGIN IMMEDIATE")
        assert "locked" in denial(world.bash("P=hunter2; nice mysql -p$P"))
        getattr(gate, ending)()
        assert ("keeps 1 record" in gate.communicate()[1]) is (ending == "terminate")
    kept = world.folders.data / "unlogged.jsonl"
    assert (kept.stat().st_mode & 0o777, "hunter2" in kept.read_text()) == (0o600, False)
    assert world.bash("pwd").reply() is None
    assert world.outcomes("mysql") == [("blocked", "rule")]
    assert not kept.exists()


def test_a_record_that_was_kept_back_is_not_masked_again(world):
    line = "TOKEN=data2024; rm -rf $TOKEN"
    world.serve()
    assert world.bash("ls").reply() is None
    with closing(sqlite3.connect(world.folders.log, timeout=30)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "locked" in denial(world.bash(line))
    (record,) = until(lambda: world.records("outcome:blocked"))
    assert record["command"] == line


def test_a_fault_after_the_commit_corrects_the_record(world):
    assert world.bash("ls").reply() is None
    with closing(sqlite3.connect(world.folders.log, timeout=30)) as other:
        other.execute(
            "CREATE TRIGGER full BEFORE INSERT ON memory BEGIN SELECT raise(FAIL, 'no room'); END"
        )
    assert "no room" in denial(world.bash("echo a > out.txt"))
    (record,) = world.records("out.txt")
    assert (record["outcome"], record["amended_from"]["outcome"]) == ("blocked", "allowed")
    assert "no room" in record["reason"]


@with_own_mounts
def test_records_that_a_full_disk_has_no_room_for_are_counted(world):
    mount_small_disk(world.folders.data)
    gate = world.spawn([BOUNCER, "serve"], stderr=subprocess.PIPE, text=True)
    until(world.gate_pid)
    assert world.bash("ls").reply() is None
    fill(filler := world.folders.data / "filler")
    os.truncate(filler, filler.stat().st_size - 4096)  # room for the call, but not for its record
    assert "the disk is full" in denial(world.bash("echo 1"))
    fill(more := world.folders.data / "more")
    gate.terminate()
    assert "dropped 1 record" in gate.communicate()[1]
    filler.unlink()
    more.unlink()
    assert world.bash("ls").reply() is None
    (fault,) = world.records("type:fault")
    assert "dropped 1 record" in fault["cause"]
    assert not list(world.folders.data.glob("unlogged*"))


def test_a_corrupt_log_is_set_aside_whole_and_doctor_says_where(world):
    world.folders.data.mkdir()
    world.folders.log.write_bytes(garbage := b"not a database " * 999)
    assert "privilege" in denial(world.bash("sudo ls"))
    (kept,) = world.folders.data.glob("log.db.corrupt-*")
    assert kept.read_bytes() == garbage
    assert world.outcomes() == [("blocked", "rule")]
    assert f"set aside as {kept}" in world.run("doctor").stdout


def test_a_newer_log_is_not_touched_and_its_denied_call_is_recorded_later(world):
    world.folders.data.mkdir()
    with closing(sqlite3.connect(world.folders.log)) as newer:
        newer.execute("PRAGMA user_version = 999")
    before = world.folders.log.read_bytes()
    assert "newer bouncer" in denial(world.bash("ls"))
    assert all("newer bouncer" in world.run(name).stderr for name in ("serve", "log", "stats"))
    assert world.folders.log.read_bytes() == before
    world.folders.log.unlink()
    world.serve()
    until_equal(world.outcomes, [("abandoned", "none")])


def test_a_removed_pipe_folder_denies_the_waiting_call_and_is_made_again(world):
    gate = open_silent_gate(world)
    hook = world.bash("git push --force")
    until_equal(world.outcomes, [("waiting", "none")])
    shutil.rmtree(world.folders.pipe)
    assert "bouncer" in denial(hook)
    gate.wait(60)
    assert world.bash("ls").reply() is None
    assert [outcome for outcome, _ in world.outcomes()] == ["abandoned", "allowed"]


@pytest.mark.parametrize("make_bell", [os.mkfifo, Path.touch, lambda p: p.symlink_to("lock")])
def test_what_killed_processes_left_in_the_pipe_folder_stops_no_call(world, make_bell):
    pipe = world.folders.pipe
    pipe.mkdir(0o700, parents=True)
    make_bell(pipe / "bell")
    (pipe / "lock").write_text("a console (process 0)")
    (pipe / "fault").write_text("an old cause")
    (pipe / "empty.call").touch()
    (pipe / "cut.part").write_bytes(b"version=1\0age")
    for name in ("unread.reply", "fifo.call"):
        os.mkfifo(pipe / name)
    os.utime(pipe / "cut.part", (0, 0))
    os.utime(pipe / "unread.reply", (2**32, 2**32))  # from before the clock was set back
    assert world.bash("ls").reply() is None
    until_equal(lambda: {path.name for path in pipe.iterdir()}, {"bell", "lock", "fifo.call"})


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")
def test_a_pipe_folder_of_someone_elses_gets_no_payload(world):
    world.folders.pipe.mkdir(0o700, parents=True)
    os.chown(world.folders.pipe, 65534, 65534)
    assert "a folder of your own" in denial(world.bash("ls"))
    assert "a folder of your own" in world.run("serve").stderr
    assert list(world.folders.pipe.iterdir()) == []
