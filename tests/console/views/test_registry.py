"""Views are listed by hand, so one could be left out."""

from importlib import import_module
from pkgutil import iter_modules

from bouncer.console import views
from bouncer.console.views.base import View
from bouncer.console.views.registry import VIEWS


def test_every_view_with_a_key_is_listed():
    for module in iter_modules(views.__path__):
        import_module(f"{views.__name__}.{module.name}")
    assert {view for view in View.__subclasses__() if view.KEY} == set(VIEWS.values())
