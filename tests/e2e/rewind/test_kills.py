"""SIGKILL of the gate while it takes checkpoints, and of a rewind while it restores."""

import random
import signal
import subprocess
import sys
import time

import pytest

from tests import ROOT
from tests.support.project_state import assert_state, state_of
from tests.support.random_turns import SEEDS, Story
from tests.support.turns import Session, prepare, rewind, sh

DYING_COMMAND = ROOT / "tests/support/dying_command.py"
KILLS = 4


class UnluckySession(Session):
    """A session whose gate is killed, and started again, during some of its events."""

    def __init__(self, world, seed):
        super().__init__(world)
        self.chance = random.Random(seed)
        self.gate = world.serve("--yolo")
        self.kills = 0
        self.usual_seconds = 0.1

    def send(self, event, **fields):
        started = time.monotonic()
        hook = self.world.event(event, session_id=self.name, **fields)
        if self.kills < KILLS and self.chance.random() < 0.3:
            time.sleep(self.chance.uniform(0.3, 1) * self.usual_seconds)
            self.gate.kill()
            self.gate.wait()
            self.gate = self.world.serve("--yolo")
            self.kills += 1
            return hook.reply()
        reply = hook.reply()
        self.usual_seconds = time.monotonic() - started
        return reply


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_killed_gate_blocks_no_call_and_loses_no_turn(world, seed):
    prepare(world)
    agent = UnluckySession(world, seed)
    story = Story(world, agent, f"kills {seed}")
    while agent.kills < KILLS:
        story.play_turn()
    while story.calls:
        story.rewind_newest()


def rewind_until_step(world, step):
    argv = [sys.executable, "-P", DYING_COMMAND, str(step), "rewind", "--yes"]
    return subprocess.run(argv, env=world.env, cwd=world.project, capture_output=True, text=True)


@pytest.mark.parametrize("way_out", ["finish", "redo"])
def test_a_killed_rewind_can_be_finished_or_taken_back(served, agent, way_out):
    served.commit({f"{folder}/{name}": name for folder in ("src", "docs") for name in "abcd"})
    sh(served, "git branch side; echo 1 > src/a; git stash -q; echo 2 > src/b; git add src/b")
    with agent.turn("An earlier turn, which must stay"):
        agent.write("earlier.txt", "stays")
    before = state_of(served)
    with agent.turn():
        agent.run_unseen(
            "rm -r src; ln -s docs src; rm docs/a; mkdir -p docs/a/new; echo 3 | tee docs/[bc] new;"
            "chmod +x docs/d; git stash clear; git branch -D side; git add -A; git commit -qm all"
        )
    after = state_of(served)
    steps = int(rewind_until_step(served, 0).stdout.split()[-1])
    rewind(served, "--redo")

    # The last steps are left out: there are fewer when the store already holds what is replaced.
    chosen = range(steps - 3, 0, -max(1, steps // (3 * SEEDS)))
    times_midway = 0
    for step in chosen:
        status = rewind_until_step(served, step).returncode
        assert status in (-signal.SIGKILL, 0)
        left = state_of(served)
        times_midway += left not in (before, after)
        if way_out == "finish" and left != before:
            shown = rewind(served)
            assert_state(served, before, f"killed at step {step}\n{shown}")
        shown = served.run("rewind", "--redo", "--yes")  # which fails if the rewind never began
        assert_state(served, after, f"killed at step {step}\n{shown}")
    assert times_midway
