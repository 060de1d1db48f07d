import pytest

from tests.config.setup import Setup


@pytest.fixture
def setup(world):
    return Setup(world)
