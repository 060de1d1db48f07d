"""The `bouncer` command. Each subcommand imports what it needs only when it runs."""

import gc
import sys
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import click

from bouncer.console.cli import gates
from bouncer.console.render.text import visible
from bouncer.core.errors import Problem


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:  # noqa: ANN401  click's signature
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on it, as `bouncer log | head` should
        except (Problem, OSError) as problem:
            click.echo(f"bouncer: {visible(str(problem))}", err=True)
            sys.exit(1)


def _subcommands() -> list[click.Command]:
    modules = (import_module(f"{__name__}.{each.name}") for each in iter_modules(__path__))
    return [command for module in modules for command in getattr(module, "COMMANDS", ())]


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
    commands=_subcommands(),
)
@gates.yolo_option
@gates.auto_option
@click.version_option(package_name="bouncer-console", prog_name="bouncer")
@click.pass_context
def main(context: click.Context, yolo: bool, auto: bool) -> None:
    """Approve a coding agent's tool calls from a second terminal pane.

    With no command, it opens the console.
    """
    gc.set_threshold(20_000)  # collecting at the usual pace takes a sixth of a gate's start
    if context.invoked_subcommand is None:
        gates.open_console(yolo=yolo, auto=auto)
    elif yolo or auto:
        raise click.UsageError("--yolo and --auto go with the console, or after `serve`.")
