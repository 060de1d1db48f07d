"""Which agents are on this machine, and whether each one's hook would really fire."""

import os
import shlex
import shutil
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from bouncer.core.agents import AGENTS
from bouncer.core.agents.base import Agent, Obstacle, RegisteredHook
from bouncer.core.agents.installing import own_environment, read_if_there
from bouncer.core.errors import Problem
from bouncer.core.util.folders import Folders


class Presence(NamedTuple):
    agent: Agent
    is_found: bool
    """Its program is on PATH, or its settings folder exists."""
    hook: RegisteredHook | None = None
    obstacles: tuple[Obstacle, ...] = ()
    """What the user's files say keeps the hook from firing, in any project."""
    installed_at: float = 0
    """When the file that registers the hook last changed."""

    def remaining(self, heard_at: float | None) -> list[Obstacle]:
        """Return the obstacles that still stand, given when the agent was last heard from.

        To hear from it since the install proves a trust that its files do not show.
        """
        has_fired = heard_at is not None and heard_at > self.installed_at
        return [each for each in self.obstacles if not (has_fired and each.is_announced)]

    def is_connected(self, heard_at: float | None) -> bool:
        return self.hook is not None and not self.remaining(heard_at)


def survey(folders: Folders) -> list[Presence]:
    return [presence_of(agent, folders) for agent in AGENTS.values()]


def presence_of(agent: Agent, folders: Folders) -> Presence:
    """Return whether the agent is on this machine, and how its hook stands. This blocks."""
    environment = own_environment()
    is_found = bool(shutil.which(agent.name)) or os.path.isdir(agent.folder(environment))
    path = agent.registration(environment)
    try:
        if not (hook := agent.registered(read_if_there(path) or "")):
            return Presence(agent, is_found)
        obstacles = (*_faults_of(agent, hook, folders), *agent.obstacles(environment, None))
        return Presence(agent, is_found, hook, obstacles, path.stat().st_mtime)
    except (Problem, OSError, ValueError):
        return Presence(agent, is_found)


def words_of(hook: RegisteredHook) -> list[str]:
    """Return the hook's command line, which ends in the data folder and the config folder."""
    return list(takewhile("||".__ne__, shlex.split(hook.command)))


def _faults_of(agent: Agent, hook: RegisteredHook, folders: Folders) -> Iterator[Obstacle]:
    fix = f"Run `bouncer install {agent.name}`."
    if not os.access(hook.interpreter, os.X_OK):
        yield Obstacle("its interpreter has moved or is gone", fix)
    elif str(folders.data) not in words_of(hook):
        yield Obstacle("it sends its calls to another data folder", fix)
