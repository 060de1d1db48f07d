import pytest

from tests.support.guards import Trial


@pytest.fixture
def trial(world, request):
    """With the guards that the test's module names in `GUARDS`."""
    return Trial(world, request.module.GUARDS)
