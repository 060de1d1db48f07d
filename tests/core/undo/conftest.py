import pytest

from tests.support.undo_project import Scene

pytest.register_assert_rewrite("tests.support.undo_round_trip")


@pytest.fixture
def scene(world):
    return Scene(world)
