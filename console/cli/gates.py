"""Commands that run a gate, or look for one."""

import sys

import click

from bouncer.console.text import one_line
from bouncer.core.calls import Mode
from bouncer.core.errors import Problem
from bouncer.core.folders import Folders
from bouncer.core.pipe.lock import Role, claim, holder, is_held_for_good

yolo_option = click.option(
    "--yolo", is_flag=True, help="In every session, allow all but the always-deny set."
)


def open_console(*, yolo: bool = False, with_demo: bool = False) -> None:
    import asyncio

    from bouncer.console.app import run_console

    folders = Folders.from_environment()
    if not _has_terminal() and not is_held_for_good(folders.pipe):
        raise Problem("the console needs a terminal; `bouncer serve` runs the gate without one")
    with claim(folders.pipe, Role.CONSOLE):
        mode = Mode.YOLO if yolo else Mode.NORMAL
        sys.exit(asyncio.run(run_console(folders, mode, with_demo=with_demo)))


@click.command()
@yolo_option
def serve(yolo: bool) -> None:
    """Run the gate in the foreground, with no screen."""
    import asyncio

    from bouncer.core.service import on_termination, open_service

    async def run() -> None:
        stop, mode = asyncio.Event(), Mode.YOLO if yolo else Mode.NORMAL
        on_termination(stop.set)
        async with open_service(folders, is_attended=False, mode=mode) as service:
            click.echo(f"bouncer: listening in {folders.pipe}, mode {mode}", err=True)
            for problem in service.gate.configs.user().problems:
                click.echo(f"bouncer: {one_line(str(problem))}", err=True)
            await service.run_until(stop)

    folders = Folders.from_environment()
    with claim(folders.pipe, Role.SERVE):
        asyncio.run(run())


@click.command()
def status() -> None:
    """Exit 0 if a gate is listening. It starts none."""
    listener = holder(Folders.from_environment().pipe)
    click.echo(f"Listening: {one_line(listener)}." if listener else "No gate is listening.")
    sys.exit(0 if listener else 1)


@click.command()
def demo() -> None:
    """Watch a scripted agent, which runs nothing.

    It opens a console, unless one is open already.
    """
    folders = Folders.from_environment()
    if _has_terminal() and not is_held_for_good(folders.pipe):
        open_console(with_demo=True)
        return
    import asyncio

    from bouncer.core.demo import run_demo

    async def narrate() -> None:
        async for call, told in run_demo(folders):
            click.echo(f"{'refused' if told else 'allowed'}  {call}")
            for line in (told or "").splitlines():
                click.secho(f"         {line}", dim=True)

    asyncio.run(narrate())


def _has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


COMMANDS = [serve, status, demo]
