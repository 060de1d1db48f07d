"""The agents on a terminal, where their own dialogs and footers can be seen."""

import time

import pytest

from bouncer.core.agents.claude import MODES_THAT_ASK
from tests.agents.rig import FINAL_TEXT
from tests.world import until

ASKS = "rm -r victim"
CLAUDE_DIALOG = "Do you want to proceed?"
MANUAL = ["--permission-mode", "manual"]


@pytest.mark.parametrize("mode", MODES_THAT_ASK)
def test_with_no_console_claude_really_asks_the_person(claude, world, tmux, mode):
    args = ["--permission-mode", mode.replace("default", "manual"), "--allowedTools", "Bash"]
    pane = claude.open(tmux, ASKS, args=args)
    pane.wait_for(CLAUDE_DIALOG)
    assert "recursive-rm" in pane.text()
    assert claude.victim.exists()
    assert world.outcomes("type:call") == [("deferred", "no-console")]


@pytest.mark.parametrize(("key", "survives"), [("Enter", False), ("Escape", True)])
def test_with_no_console_pi_really_asks_the_person(pi, tmux, key, survives):
    pane = pi.open(tmux, ASKS)
    pane.answer("Allow this call?", key)
    pane.wait_for(FINAL_TEXT)
    assert pi.victim.exists() is survives


def test_claudes_own_prompt_is_answered_in_either_place(claude, world, tmux):
    console = tmux.console()
    pane = claude.open(tmux, "touch first", "touch second", "touch third", args=MANUAL)
    console.answer("agent-prompt", "a")
    until((world.project / "first").exists)
    console.wait_for("touch second")
    pane.answer(CLAUDE_DIALOG, "Enter")
    console.answer("touch third", "d")
    pane.wait_for(FINAL_TEXT)
    assert {path.name for path in world.project.iterdir()} == {"victim", "first", "second"}
    assert world.outcomes("type:permission") == [
        ("allowed", "person"),
        ("deferred", "none"),
        ("blocked", "person"),
    ]


def test_an_interrupted_call_leaves_the_queue(agent, world, tmux):
    console = tmux.console()
    pane = agent.open(tmux, ASKS)
    console.wait_for("recursive-rm")
    time.sleep(0.5)
    pane.keys("Escape")
    console.wait_for("Nothing is waiting")
    until(lambda: world.outcomes() == [("abandoned", "none")])
    assert agent.victim.exists()


def test_pis_footer_shows_the_wait_and_the_mode(pi, tmux):
    console = tmux.console()
    pane = pi.open(tmux, ASKS)
    pane.wait_for("bouncer: normal · a call is waiting in the console")
    console.answer("recursive-rm", "Y", "y")
    pane.wait_for(FINAL_TEXT)
    pane.wait_for("bouncer: YOLO")
    assert "waiting" not in pane.text()
    console.keys("Y")
    pane.wait_for("bouncer: normal")
