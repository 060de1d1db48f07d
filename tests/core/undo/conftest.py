import pytest

from tests.support.sandbox import Sandbox

pytest.register_assert_rewrite("tests.support.undo_round_trip")


@pytest.fixture
def sandbox(world):
    return Sandbox(world)
