import pytest

from bouncer.console import key_guard
from tests.console.driver import open_console


@pytest.fixture
def opened(world):
    """Not an async fixture: Textual must be entered and left in the test's own task."""
    return lambda **options: open_console(world, **options)


@pytest.fixture
def short_wait(monkeypatch):
    """The wait itself is the subject of test_stray_keys.py."""
    monkeypatch.setattr(key_guard, "WAIT", 0.02)
