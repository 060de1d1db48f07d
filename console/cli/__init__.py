"""The `bouncer` command, with a module for each subcommand or family of them.

Every module here is imported for every command, so each imports anything heavy only when it runs.
`encoding`, `options`, `output` and `saved` are shared, and `formats` words the commands' results.
"""

import gc
import os
import sys
from collections.abc import Sequence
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
from bouncer.console.cli.encoding import switch_to_utf8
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
    """Runs a command in UTF-8, and ends a failed one with one line on standard error."""

    def main(self, args: Sequence[str] | None = None, *more: Any, **options: Any) -> Any:  # noqa: ANN401
        if args is None:  # they are this process's own, so it can start again with them
            switch_to_utf8()
        return super().main(args, *more, **options)

    def invoke(self, ctx: click.Context) -> Any:  # noqa: ANN401  click's signature
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on it, as `bouncer log | head` should
        except (Problem, OSError) as problem:
            click.echo(f"bouncer: {visible(_cause(problem))}", err=True)
            sys.exit(1)


def _cause(problem: Problem | OSError) -> str:
    """Return the error's words. Those for a deleted working folder would name nothing."""
    if isinstance(problem, FileNotFoundError) and not os.path.isabs(problem.filename or ""):
        try:
            os.getcwd()
        except FileNotFoundError:
            return "the working folder has been deleted; `cd` to one that exists"
    return str(problem)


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
