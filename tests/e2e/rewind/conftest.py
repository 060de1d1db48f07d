import pytest

from tests.support.turns import Session, prepare
from tests.support.world import World


@pytest.fixture(scope="session")
def served_world(tmp_path_factory):
    """A throw-away home with a gate in YOLO. Tests share it, since a gate is slow to start."""
    world = World(tmp_path_factory.mktemp("served"))
    prepare(world)
    world.serve("--yolo")
    yield world
    world.close()


@pytest.fixture
def served(served_world):
    """The shared home, with an empty project that no other test uses."""
    number = len(list(served_world.home.iterdir()))
    served_world.project = served_world.home / str(number) / "project"
    served_world.project.mkdir(parents=True)
    return served_world


@pytest.fixture
def agent(served):
    return Session(served, f"agent in {served.project.parent.name}")


@pytest.fixture
def other_agent(served):
    return Session(served, f"other agent in {served.project.parent.name}")
