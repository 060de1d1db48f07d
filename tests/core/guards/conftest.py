import pytest

from tests.support.guards import GuardChecker


@pytest.fixture
def checker(world, request):
    """With the guards that the test's module names in `GUARDS`."""
    return GuardChecker(world, request.module.GUARDS)
