"""The console when it is killed or suspended, or its terminal closes or stalls."""

import os
import pty
import re
import signal
import termios
import time

from bouncer.console.keys.stray import WAIT
from tests.support.waiting import until
from tests.support.world import BOUNCER


def test_a_console_that_cannot_open_leaves_its_reason_in_view(world, tmux):
    world.folders.log.mkdir(parents=True)
    shell = tmux.open(["sh", "-c", '"$0"; echo "status $?"; read -r line', BOUNCER])
    shell.wait_for("status 1")
    assert re.search("^bouncer: ", shell.text(), re.MULTILINE)
    assert tmux("display", "-p", "-t", shell.name, "#{alternate_on}").strip() == "0"


def test_a_new_console_picks_up_the_calls_of_a_killed_one(world, tmux):
    console = tmux.console()
    waits, leaves = world.bash("git push --force"), world.bash("npm publish")
    console.wait_for("bouncer  2 waiting")
    waits.process.send_signal(signal.SIGSTOP)  # or on a slow machine it would start a gate itself
    os.kill(world.gate_pid(), signal.SIGKILL)
    leaves.process.kill()
    console = tmux.console()
    waits.process.send_signal(signal.SIGCONT)
    console.answer("bouncer  1 waiting", "a")
    assert waits.decision()[0] == "allow"
    assert sorted(world.outcomes()) == [("abandoned", "none"), ("allowed", "person")]


def test_closing_the_pane_ends_yolo_on_record(world, tmux):
    console = tmux.console("--yolo")
    mirror = world.bash("ls", "PermissionRequest")
    console.wait_for("bouncer  1 waiting")
    tmux("kill-session", "-t", console.name)
    assert mirror.reply() is None
    until(lambda: [record["mode"] for record in world.records("type:mode")] == ["yolo", "normal"])


def test_ctrl_z_hands_the_pipe_over_and_fg_takes_it_back(world, tmux):
    shell = tmux.open(["sh", "-i"])
    shell.keys(BOUNCER, "Enter")
    shell.wait_for("all quiet")
    hook = world.bash("npm publish")
    shell.wait_for("1 waiting")
    assert tmux("display", "-p", "-t", shell.name, "#T").strip() == "(1) bouncer"
    shell.keys("C-z")
    shell.answer("Suspending denies them", "y")
    assert hook.decision()[0] == "deny"
    shell.wait_for("Stopped")
    assert world.bash("npm publish").decision()[0] == "ask"
    shell.keys("fg", "Enter")
    shell.wait_for("all quiet")
    hook = world.bash("npm publish")
    shell.answer("1 waiting", "a")
    assert hook.decision()[0] == "allow"


def test_a_terminal_that_stops_reading_holds_up_no_call_and_approves_none(world):
    ours, theirs = pty.openpty()
    console = world.spawn([BOUNCER], {"TERM": "xterm"}, stdin=theirs, stdout=theirs, stderr=theirs)
    seen = b""
    while b"quit" not in seen:
        seen += os.read(ours, 1 << 16)
    termios.tcflow(theirs, termios.TCOOFF)
    unseen = world.bash("git push --force")
    for number in range(40):
        assert "privilege" in world.bash(f"sudo echo {number}").decision()[1]
    time.sleep(2 * WAIT)
    os.write(ours, b"a")
    time.sleep(0.3)
    assert unseen.is_waiting
    console.terminate()
    assert unseen.decision()[0] == "deny"
    until(lambda: not world.gate_pid())
    os.close(ours)
    os.close(theirs)
