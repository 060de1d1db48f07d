import gc

import pytest

from bouncer.console.screens.page import Page
from tests.support.console import open_console


@pytest.fixture
def opened(world, monkeypatch):
    """Return a function that opens a console.

    It is not an async fixture, because Textual must be entered and left in the test's own task.
    """
    monkeypatch.setattr(Page, "REDRAW_PAUSE", 0.1)
    gc.freeze()  # as the real console does: each collection would go through all of pytest
    gc.disable()
    yield lambda **options: open_console(world, **options)
    gc.enable()
    gc.collect()
