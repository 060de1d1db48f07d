import gc

import pytest
from textual._compositor import Compositor
from textual.css.stylesheet import Stylesheet

from bouncer.console.keys import stray
from bouncer.console.screens.page import Page
from tests.support.console import open_console

_parse_rules = Stylesheet._parse_rules
_parsed = {}


def _parse_once(sheet, *source, **options):
    key = (*source, *options.items(), *sheet._variables.items())
    if key not in _parsed:
        _parsed[key] = _parse_rules(sheet, *source, **options)
    return _parsed[key]


def _skip_unseen_frame(compositor):
    """With no terminal, Textual renders a frame only to drop it. `Person.screen` renders anew."""
    compositor._dirty_regions.clear()


@pytest.fixture
def opened(world, monkeypatch):
    """Not an async fixture: Textual must be entered and left in the test's own task."""
    monkeypatch.setattr(Stylesheet, "_parse_rules", _parse_once)
    monkeypatch.setattr(Compositor, "render_partial_update", _skip_unseen_frame)
    monkeypatch.setattr(Page, "REDRAW_PAUSE", 0.1)
    gc.freeze()  # as the real console does: each collection would go through all of pytest
    gc.disable()
    yield lambda **options: open_console(world, **options)
    gc.enable()
    gc.collect()


@pytest.fixture
def short_wait(monkeypatch):
    """The wait itself is the subject of test_stray_keys.py."""
    monkeypatch.setattr(stray, "WAIT", 0.02)
