"""The `bouncer` command, with a module for each subcommand or family of them.

Every module here is imported for every command, so each imports anything heavy only when it runs.
`options`, `output` and `saved` are what commands share, and `formats` words their results.
"""

import gc
import sys
from typing import Any

import click

from bouncer.console.cli import (
    approvals,
    config,
    connect,
    diff,
    doctor,
    explain,
    gates,
    install,
    judge,
    log,
    phone,
    replay,
    rescue,
    rewind,
    rules,
    sessions,
    stats,
    terms,
    trust,
    undo,
)
from bouncer.console.render.text import visible
from bouncer.core.errors import Problem

COMMANDS = [
    approvals.approvals,
    config.config,
    connect.container,
    connect.submit,
    diff.diff,
    doctor.doctor,
    explain.explain,
    gates.serve,
    gates.status,
    gates.demo,
    install.install,
    install.uninstall,
    judge.judge,
    log.log,
    phone.phone,
    replay.replay,
    replay.suggest,
    rescue.rescue,
    rewind.rewind,
    rules.rules,
    sessions.sessions,
    stats.stats,
    terms.terms,
    terms.pre_push,
    trust.trust,
    undo.undo,
]


class _Group(click.Group):
    """Ends a failed command with one line on standard error, and no traceback."""

    def invoke(self, ctx: click.Context) -> Any:  # noqa: ANN401  click's signature
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on it, as `bouncer log | head` should
        except (Problem, OSError) as problem:
            click.echo(f"bouncer: {visible(str(problem))}", err=True)
            sys.exit(1)


@click.group(
    cls=_Group,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
    commands=COMMANDS,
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
