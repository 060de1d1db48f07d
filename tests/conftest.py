import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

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
    for name in set(os.environ) - {"PYTEST_CURRENT_TEST"}:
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
