"""Views are listed by hand, so one could be left out."""

from importlib import import_module
from pkgutil import iter_modules

from bouncer.console import views
from bouncer.console.views.base import View
from bouncer.console.views.registry import VIEWS


def test_every_view_is_listed_unless_another_view_opens_it():
    for module in iter_modules(views.__path__):
        import_module(f"{views.__name__}.{module.name}")
    unlisted = set(View.__subclasses__()) - {view.load() for view in VIEWS.values()}
    assert {view.__name__ for view in unlisted} == {"JudgeSetupView", "RecordView"}
