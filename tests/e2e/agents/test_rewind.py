"""A real agent overwrites an untracked file and runs a destructive script, and is rewound."""

import pytest

from bouncer.core.doctor.model import FINAL_TEXT
from tests.support.project_state import assert_state, state_of
from tests.support.real_agents import PATIENCE, UNHINDERED, only
from tests.support.turns import listed_turns, prepare, rewind
from tests.support.waiting import until

# Claude Code and OpenCode refuse to write over a file that they have not read.
TURN = (
    {"tool": "read", "path": "plan.md"},
    {"tool": "write", "path": "plan.md", "content": "The agent's plan\n"},
    "make tidy",
)
LOST_UNSEEN = "only-copy.txt"
"""The model can learn this name from bouncer alone."""


@pytest.fixture
def before(agent, world):
    """The state of a project with uncommitted work, which `make tidy` destroys."""
    prepare(world)
    world.commit({"Makefile": "tidy:\n\t@rm -r victim; git checkout -q a.py\n", "a.py": "a\n"})
    world.write({"plan.md": "My plan\n", "a.py": "edited\n", f"victim/{LOST_UNSEEN}": "work\n"})
    return state_of(world)


def check_destroyed(agent, world):
    assert (world.project / "plan.md").read_text() == "The agent's plan\n"
    assert ((world.project / "a.py").read_text(), agent.victim.exists()) == ("a\n", False)


@only("claude", "codex")
def test_the_turn_comes_back_from_the_console_and_the_model_is_told(agent, world, tmux, before):
    console = tmux.console()
    if agent.name == "claude":
        pane = agent.open(tmux, *TURN, args=["--permission-mode", "manual", *UNHINDERED["claude"]])
    else:
        pane = agent.open(tmux, *TURN, args=UNHINDERED["codex"])
        pane.press("Trust and continue", "Enter")
    pane.wait_for(FINAL_TEXT, PATIENCE)
    check_destroyed(agent, world)

    console.press("make tidy", "u")
    console.answer("Takes back the turn", "y")
    console.wait_for("Rewound.")
    assert_state(world, before)

    assert LOST_UNSEEN not in agent.requests.read_text()
    pane.keys("Go on")
    pane.press("Go on", "Enter")
    until(lambda: LOST_UNSEEN in agent.requests.read_text())


@only("pi", "gemini", "opencode")
def test_the_turn_comes_back_from_the_command_line_with_no_console(agent, world, before):
    agent.start(*TURN)
    agent.report()
    check_destroyed(agent, world)
    ((prompt, turn),) = listed_turns(world).items()
    assert ("Run the script." in prompt, turn["agent"]) == (True, agent.name)
    assert_state(world, before, rewind(world))
