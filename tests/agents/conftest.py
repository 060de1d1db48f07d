"""The real agents, as `make test-agents` installs them, each against a scripted model.

Their calls really run, so every one is harmless and stays inside the test's own temp folder.
"""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.agents.rig import DUMMY_KEY

RIG = Path(__file__).with_name("rig.py")
INSTALLED = Path(__file__).parents[2] / ".agents"


class Agent:
    def __init__(self, name, world):
        self.name = name
        self.world = world
        self.victim = world.project / "victim"
        self.victim.mkdir()
        assert world.run("install", name, "--yes").returncode == 0

    def argv(self, calls, args, *options):
        calls = [{"tool": "shell", "command": c} if isinstance(c, str) else c for c in calls]
        places = [
            "--install",
            INSTALLED,
            "--home",
            self.world.home,
            "--project",
            self.world.project,
        ]
        if sys.platform != "linux":
            options += ("--no-isolate",)
        script = ["--calls", json.dumps(calls), "--timeout", "60"]
        return [sys.executable, RIG, self.name, *places, *script, *options, "--", *args]

    def start(self, *calls, args=None):
        """Headless. Unless `args` says otherwise, only bouncer stands in the way of a call."""
        if args is None:
            args = ["--allowedTools", "Bash,Read,Write,Edit"] if self.name == "claude" else []
        # The rig refuses the home that it is started with, so as never to touch a real one.
        env = {"HOME": str(self.world.root)}
        self.rig = self.world.spawn(self.argv(calls, args), env, stdout=subprocess.PIPE)

    def report(self):
        output, _ = self.rig.communicate(timeout=90)
        assert self.rig.returncode == 0, output
        return json.loads(output)

    def open(self, tmux, *calls, args=()):
        """On a terminal, past the questions of a first run."""
        first_run = {
            "hasCompletedOnboarding": True,
            "bypassPermissionsModeAccepted": True,
            "customApiKeyResponses": {"approved": [DUMMY_KEY]},
            "projects": {str(self.world.project): {"hasTrustDialogAccepted": True}},
        }
        (self.world.home / ".claude.json").write_text(json.dumps(first_run))
        argv = self.argv(calls, args, "--interactive")
        return tmux.open(["env", f"HOME={self.world.root}", *argv])


@pytest.fixture(params=["claude", "pi"])
def agent(request, world):
    return Agent(request.param, world)


@pytest.fixture
def claude(world):
    return Agent("claude", world)


@pytest.fixture
def pi(world):
    return Agent("pi", world)
