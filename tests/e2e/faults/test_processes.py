"""Crowds, takeovers, terminals that go away, upgrades and clocks that jump."""

import shlex
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from bouncer.core.pipe.lock import holder
from bouncer.core.util.folders import CORE
from tests.support.waiting import until, until_equal
from tests.support.world import BOUNCER

JUMPING_CLOCK = """
import os, time
real = time.time
time.time = lambda: real() + float(os.readlink({offset!r}))
"""


def test_fifty_clients_at_once_share_one_gate_and_each_gets_its_own_answer(world):
    with ThreadPoolExecutor(50) as pool:
        hooks = list(pool.map(world.bash, [f"sudo echo {number}" for number in range(50)]))
    assert all(f"`sudo echo {n}`" in hook.decision()[1] for n, hook in enumerate(hooks))
    assert world.outcomes() == [("blocked", "rule")] * 50
    until_equal(lambda: {path.name for path in world.folders.pipe.iterdir()}, {"bell", "lock"})


def test_the_pipe_changes_hands_under_load_and_no_call_is_lost_or_doubled(world, tmux):
    is_over = False

    def keep_calling(lane):
        commands = []
        while not is_over:
            commands.append(command := f"sudo echo {lane}-{len(commands)}")
            assert f"`{command}`" in world.bash(command).decision()[1]
        return commands

    def until_held_by(role):
        until(lambda: role in (holder(world.folders.pipe) or ""), 60)

    with ThreadPoolExecutor(4) as pool:
        lanes = pool.map(keep_calling, range(4))
        try:
            until_held_by("background")
            console = tmux.console()
            until_held_by("console")
            console.keys("q")
            until_held_by("background")
            serve = world.spawn([BOUNCER, "serve"])
            until_held_by("serve")
            serve.terminate()
            until_held_by("background")
        finally:
            is_over = True
        sent = sorted(command for lane in lanes for command in lane)
    assert sorted(record["command"] for record in world.records("type:call")) == sent


def test_of_two_consoles_that_start_at_once_one_says_who_holds_the_pipe(world, tmux):
    panes = [tmux.open(["sh", "-c", f'{shlex.quote(BOUNCER)}; echo "ended $?"; cat']) for _ in "ab"]
    (loser,) = until(lambda: [pane for pane in panes if "ended 1" in pane.text()], 60)
    (winner,) = set(panes) - {loser}
    winner.wait_for("quit")
    assert f"a console (process {world.gate_pid()}" in loser.text()
    hook = world.bash("git push --force")
    winner.answer("1 waiting", "d")
    assert "The user denied" in hook.decision()[1]


def test_ctrl_z_with_nothing_waiting_hands_the_pipe_over_until_fg(world, tmux):
    shell = tmux.open(["bash", "--norc", "-i"])
    shell.keys(shlex.quote(BOUNCER), "Enter")
    shell.wait_for("quit")
    shell.keys("C-z")
    shell.wait_for("Stopped")
    assert world.bash("ls").reply() is None
    assert "no console" in world.bash("npm publish", permission_mode="dontAsk").decision()[1]
    shell.keys("fg", "Enter")
    until(lambda: "console" in (holder(world.folders.pipe) or ""), 60)
    hook = world.bash("git push --force")
    shell.answer("1 waiting", "a")
    assert hook.decision()[0] == "allow"


def test_closing_the_terminal_denies_the_waiting_call(world, tmux):
    console = tmux.console()
    hook = world.bash("git push --force")
    console.wait_for("1 waiting")
    tmux("kill-session", "-t", console.name)
    assert "no console is open" in hook.decision()[1]
    assert world.outcomes() == [("blocked", "no-console")]


@pytest.mark.parametrize("role", ["background", "serve"])
def test_an_upgrade_ends_a_started_gate_and_is_announced_by_any_other(world, role):
    package = world.root / "site/bouncer"
    for name in ("core", "console"):
        shutil.copytree(CORE.with_name(name), package / name)
    (package / "__init__.py").touch()
    start = {
        "background": ["-m", "bouncer.core.background", world.folders.data, world.folders.config],
        "serve": ["-c", "from bouncer.console.cli import main; main(['serve'])"],
    }
    with (told := world.root / "told").open("w") as stderr:
        env = {"PYTHONPATH": str(package.parent)}
        gate = world.spawn([sys.executable, *start[role]], env, stderr=stderr)
    until(world.gate_pid, 60)
    (package / "core/__init__.py").write_text('"""Another version."""')
    calls = 0
    while not (gate.poll() == 0 if role == "background" else "upgraded" in told.read_text()):
        assert "privilege" in world.bash("sudo ls").decision()[1]
        assert (calls := calls + 1) < 2000
    assert "privilege" in world.bash("sudo ls").decision()[1]
    assert len(world.records("type:call")) == calls + 1


def test_a_clock_that_jumps_neither_ends_nor_prolongs_a_wait(world, tmux):
    def set_clock(days):
        (draft := world.root / "draft").symlink_to(str(days * 86400))
        draft.replace(world.root / "offset")

    set_clock(0)
    clock = JUMPING_CLOCK.format(offset=str(world.root / "offset"))
    (world.root / "sitecustomize.py").write_text(clock)
    world.env["PYTHONPATH"] = str(world.root)
    console = tmux.console()
    patient = world.bash("git push --force")
    console.wait_for("1 waiting")
    set_clock(400)
    assert world.bash("echo later").reply() is None
    console.answer("1 waiting", "a")
    assert patient.decision()[0] == "allow"

    world.configure("ask_timeout = 2")
    unanswered = world.bash("npm publish")
    until(lambda: world.outcomes("npm publish"))
    set_clock(-400)
    assert "within 2 s" in unanswered.decision()[1]
    assert world.bash("echo earlier").reply() is None
    commands = [record["command"] for record in world.records("type:call")]
    assert commands == ["git push --force", "echo later", "npm publish", "echo earlier"]
    assert world.run("stats").returncode == 0
