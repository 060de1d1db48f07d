"""Commands are listed by hand, so one could be left out."""

from importlib import import_module
from pkgutil import iter_modules

import click

from bouncer.console import cli


def commands_under(group):
    for command in group.commands.values():
        yield command
        if isinstance(command, click.Group):
            yield from commands_under(command)


def test_every_command_can_be_reached():
    modules = [import_module(f"{cli.__name__}.{each.name}") for each in iter_modules(cli.__path__)]
    values = [value for module in modules for value in vars(module).values()]
    defined = {value for value in values if isinstance(value, click.Command)}
    assert defined == set(commands_under(cli.main))
