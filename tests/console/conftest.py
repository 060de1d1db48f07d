import pytest

from tests.console.driver import open_console


@pytest.fixture
def opened(world):
    """Not an async fixture: Textual must be entered and left in the test's own task."""
    return lambda **options: open_console(world, **options)
