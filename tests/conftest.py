import asyncio
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from bouncer.core.gate.services import build_services
from bouncer.core.session.changes import Changes
from bouncer.core.session.notices import Notices
from bouncer.core.store.log import open_log
from tests.support.configs import Setup
from tests.support.model_server import ModelServer
from tests.support.prompts import User
from tests.support.tmux import Tmux
from tests.support.world import World

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def world(tmp_path, monkeypatch):
    """A throw-away home, which this process's own environment points at too."""
    world = World(tmp_path)
    world.env["PYTHONPATH"] = str(Path(__file__).parent / "support/strict")
    for name in set(os.environ) - {
        "PYTEST_CURRENT_TEST",
        "TEXTUAL_SNAPSHOT_TEMPDIR",
    }:  # read on Ctrl-C
        monkeypatch.delenv(name)
    for name, value in world.env.items():
        monkeypatch.setenv(name, value)
    yield world
    world.close()


@pytest.fixture
def tmux(world):
    if not shutil.which("tmux"):
        pytest.skip("needs tmux")
    tmux = Tmux(world)
    yield tmux
    tmux.close()


@pytest.fixture
def setup(world):
    return Setup(world)


@pytest.fixture
async def user(world, monkeypatch):
    monkeypatch.setenv("SSH_CONNECTION", "remote")  # keeps it off a Mac's real clipboard
    world.folders.data.mkdir(exist_ok=True)
    async with open_log(world.folders.log) as log:
        gate = build_services(world.folders, log, Notices(Changes()), has_console=False)
        yield User(world, gate)
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})  # git reads ahead
        await gate.judge.close()


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server
