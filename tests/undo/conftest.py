import pytest

from tests.undo.scene import Scene

pytest.register_assert_rewrite("tests.undo.round_trip")


@pytest.fixture
def scene(world):
    return Scene(world)
