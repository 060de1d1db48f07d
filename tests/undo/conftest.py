import pytest

from tests.undo.scene import Scene


@pytest.fixture
def scene(world):
    return Scene(world)
