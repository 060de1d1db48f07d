"""Commands that run a gate, or look for one."""

import gc
import sys

import click

from bouncer.console.cli.output import as_warnings
from bouncer.console.render.text import one_line
from bouncer.console.terminal.splash import show_splash
from bouncer.core.calls import Mode
from bouncer.core.errors import Problem
from bouncer.core.pipe.lock import Role, claim, holder, is_held_for_good
from bouncer.core.util.folders import Folders

yolo_option = click.option(
    "--yolo",
    is_flag=True,
    help="In every session, allow what would ask, the agent's own prompts too. Still asked: its"
    " questions and plan approvals, its prompts in plan mode, dontAsk, its own auto mode or a"
    " headless run, Gemini CLI's prompts, and a failed snapshot. The always-deny set, unreadable"
    " commands, steer rules, guards and the agent's deny rules still hold.",
)
auto_option = click.option(
    "--auto", is_flag=True, help="In every session, let a model judge the calls that would ask."
)


def open_console(*, yolo: bool = False, auto: bool = False, with_demo: bool = False) -> None:
    """Run the console until it quits, and exit. After Ctrl-Z and `fg`, run a new one."""
    flag, folders = _mode_flag(yolo=yolo, auto=auto), Folders.from_environment()
    if not _has_terminal() and not is_held_for_good(folders.pipe):
        raise Problem("the console needs a terminal; `bouncer serve` runs the gate without one")
    gc.disable()  # importing makes no garbage, and looking for some slows the start
    while True:
        # The lock comes first, so that a call made once the frame is up waits for this console.
        with claim(folders.pipe, Role.CONSOLE), show_splash() as splash:
            from bouncer.console.run import run_console
            from bouncer.console.terminal.driver import stop_until_foreground

            if (status := run_console(folders, flag, splash, with_demo=with_demo)) is not None:
                sys.exit(status)
        stop_until_foreground()  # without the lock, since a stopped process answers nobody
        flag, with_demo = None, False


@click.command()
@yolo_option
@auto_option
def serve(yolo: bool, auto: bool) -> None:
    """Run the gate in the foreground, with no screen."""
    flag, folders = _mode_flag(yolo=yolo, auto=auto), Folders.from_environment()
    import asyncio
    import logging

    from bouncer.console.terminal.relay import Relay, exit_even_if_stalled
    from bouncer.core.gate.controls import Controls
    from bouncer.core.gate.running import on_termination, open_gate
    from bouncer.core.gate.state import GateState

    terminal = Relay()
    logging.basicConfig(stream=terminal, format="%(message)s")  # asyncio reports faults there

    async def run() -> None:
        stop = asyncio.Event()
        on_termination(stop.set)
        async with open_gate(folders, has_console=False) as gate:
            state, controls = GateState(gate.services), Controls(gate.services)

            def print_notices() -> None:
                if notices := controls.take_notices():
                    terminal.write(as_warnings(notice.text for notice in notices))

            state.watch(print_notices)
            await controls.start(flag)
            opening = f"listening in {folders.pipe}, mode {state.mode_status(None).mode}"
            terminal.write(as_warnings([opening, *state.user_policy().problems]))
            await gate.warn_of_git()
            print_notices()
            await gate.run_until(stop)

    with claim(folders.pipe, Role.SERVE):
        asyncio.run(run())
    exit_even_if_stalled()


def _mode_flag(*, yolo: bool, auto: bool) -> Mode | None:
    if yolo and auto:
        raise click.UsageError("--yolo and --auto exclude each other.")
    if yolo:
        return Mode.YOLO
    return Mode.AUTO if auto else None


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

    from bouncer.core.demo import INVITATION, demo_project, has_lost_work, run_demo

    async def narrate() -> None:
        async with demo_project() as project:
            async for call, told in run_demo(folders, project):
                click.echo(f"{'refused' if told else 'allowed'}  {call}")
                for line in (told or "").splitlines():
                    click.secho(f"         {line}", dim=True)
            if _has_terminal() and has_lost_work(project):
                click.echo(
                    f"\n{INVITATION}\nPress c in the console to see that, and r to rewind it."
                )
                click.pause("A key here ends the demo, and removes its project.")

    asyncio.run(narrate())


def _has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()
