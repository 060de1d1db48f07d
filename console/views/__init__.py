"""The full-screen views, one to a module."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from bouncer.console.views.base import View


@cache
def views() -> dict[str, type[View]]:
    """Those that a key opens, by the name of that key."""
    modules = [import_module(f"{__name__}.{each.name}") for each in iter_modules(__path__)]
    return {
        found.key_name(): found
        for module in modules
        for found in vars(module).values()
        if isinstance(found, type) and issubclass(found, View) and found.KEY
    }
