"""A console or `serve` when it is killed or suspended, or its terminal closes or stalls."""

import os
import pty
import re
import signal
import sys
import termios
import time
from contextlib import suppress

import pytest

from bouncer.console.keys.stray import WAIT
from bouncer.console.terminal.splash import ENTER_SCREEN
from tests.support.waiting import SECONDS, until, until_equal
from tests.support.world import BOUNCER

SERVE_WITH_A_FAILING_TASK = """
from bouncer.console.cli import main
from bouncer.core.gate import running
import asyncio

async def warm_up():
    asyncio.get_running_loop().call_soon(int, "no number")

running._warm_up = warm_up
main(["serve"])
"""


class Terminal:
    """A bare pseudo-terminal, which a test can stop as Ctrl-S does."""

    def __init__(self, world):
        self.world = world
        self.ours, self.theirs = pty.openpty()
        os.set_blocking(self.ours, False)
        self.seen = b""

    def start(self, *args):
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.theirs)
        return self.world.spawn([BOUNCER, *args], {"TERM": "xterm"}, **streams)

    def has_shown(self, text):
        with suppress(BlockingIOError):
            while chunk := os.read(self.ours, 1 << 16):
                self.seen += chunk
        return text.encode() in self.seen

    def press(self, key):
        os.write(self.ours, key.encode())

    def stop(self):
        termios.tcflow(self.theirs, termios.TCOOFF)

    def resume(self):
        termios.tcflow(self.theirs, termios.TCOON)


@pytest.fixture
def terminal(world):
    terminal = Terminal(world)
    yield terminal
    os.close(terminal.ours)
    os.close(terminal.theirs)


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
    mirror = world.bash("ls", "PermissionRequest", permission_mode="plan")  # which YOLO leaves
    console.wait_for("bouncer  1 waiting")
    tmux("kill-session", "-t", console.name)
    assert mirror.reply() is None
    until_equal(
        lambda: [record["mode"] for record in world.records("type:mode")], ["yolo", "normal"]
    )


def test_ctrl_z_with_a_call_waiting_denies_it_once_confirmed(world, tmux):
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
    shell.wait_for("1 agent needs you · 1 missed")
    hook = world.bash("npm publish")
    shell.answer("bouncer  1 waiting", "a")
    assert hook.decision()[0] == "allow"


def test_a_stopped_terminal_holds_up_no_call_and_no_exit(world, terminal):
    console = terminal.start()
    until(lambda: terminal.has_shown("quit"))
    terminal.stop()
    unseen = world.bash("git push --force")
    for number in range(40):
        assert "privilege" in world.bash(f"sudo echo {number}").decision()[1]
    console.terminate()
    assert unseen.decision()[0] == "deny"
    assert console.wait(SECONDS) == 0


def test_a_key_approves_no_call_that_a_stopped_terminal_never_showed(world, terminal):
    terminal.start()
    until(lambda: terminal.has_shown("quit"))
    terminal.stop()
    unseen = world.bash("git push --force")
    until_equal(world.outcomes, [("waiting", "none")])
    time.sleep(3 * WAIT)  # a call that had been in view for this long could be approved
    terminal.press("a")
    terminal.resume()
    # Which refusal it gets depends on whether the call was laid out before painting stopped.
    until(lambda: terminal.has_shown("was ignored") or terminal.has_shown("still being read"))
    assert world.outcomes() == [("waiting", "none")]
    terminal.press("d")
    assert "The user denied" in unseen.decision()[1]


def test_a_console_that_opens_on_a_stopped_terminal_answers_calls(world, terminal):
    terminal.stop()
    console = terminal.start()
    until_equal(world.gate_pid, console.pid)
    assert "privilege" in world.bash("sudo ls").decision()[1]
    terminal.resume()
    until(lambda: terminal.has_shown("quit"))
    assert terminal.seen.count(ENTER_SCREEN.encode()) == 1


def test_serve_answers_calls_on_a_stopped_terminal_and_loses_no_message(world, terminal):
    world.configure("ask_timeout = 'soon'")
    terminal.stop()
    gate = terminal.start("serve")
    until_equal(world.gate_pid, gate.pid)
    assert "privilege" in world.bash("sudo ls").decision()[1]
    gate.terminate()
    until(lambda: not world.gate_pid())
    terminal.resume()
    until(lambda: terminal.has_shown("ask_timeout"))
    assert terminal.seen.startswith(b"bouncer: listening in ")
    assert gate.wait(SECONDS) == 0


def test_serve_ends_when_told_though_its_terminal_stays_stopped(world, terminal):
    terminal.stop()
    gate = terminal.start("serve")
    until_equal(world.gate_pid, gate.pid)
    gate.terminate()
    assert gate.wait(SECONDS) == 0


def test_the_loops_own_error_report_does_not_stall_serve(world, terminal):
    terminal.stop()
    gate = world.spawn([sys.executable, "-c", SERVE_WITH_A_FAILING_TASK], stderr=terminal.theirs)
    until_equal(world.gate_pid, gate.pid)
    assert "privilege" in world.bash("sudo ls").decision()[1]
    terminal.resume()
    until(lambda: terminal.has_shown("no number"))


def test_serve_without_standard_error_writes_its_messages_into_no_file(world):
    gate = world.spawn(["sh", "-c", 'exec "$0" serve 2>&-', BOUNCER])
    until_equal(world.gate_pid, gate.pid)
    assert "privilege" in world.bash("sudo ls").decision()[1]
    gate.terminate()
    assert gate.wait(SECONDS) == 0
    assert "listening" not in (world.folders.pipe / "lock").read_text()
