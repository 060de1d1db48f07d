import pytest

from tests.support.configs import Setup


@pytest.fixture
def setup(world):
    return Setup(world)
