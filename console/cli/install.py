"""`bouncer install` and `bouncer uninstall`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import click

from bouncer.console.cli.options import (
    yes_option,
)
from bouncer.console.cli.output import is_confirmed
from bouncer.console.render.text import visible
from bouncer.console.render.tones import diff_tone
from bouncer.core.errors import Problem
from bouncer.core.util.folders import Folders

if TYPE_CHECKING:
    from bouncer.core.agents.base import Agent

_agent_argument = click.argument("name", metavar="AGENT")
_GIT_HOOK = "git-hook"


class _Plan(Protocol):
    def diff(self) -> list[str]: ...

    def apply(self, folders: Folders) -> list[Path]: ...


@click.command()
@_agent_argument
@yes_option
def install(name: str, yes: bool) -> None:
    """Connect an agent: claude, pi, codex, gemini or opencode.

    On a terminal it then offers autopilot, which `--yes` never chooses.
    `git-hook` makes this repository check its pushes for blocked terms and secrets.
    """
    if name == _GIT_HOOK:
        _change_git_hook(yes, remove=False)
        return
    from bouncer.core.agents.installing import own_environment, plan_install

    agent, environment = _agent(name), own_environment()
    plan = plan_install(agent, Folders.from_environment())
    if plan.is_needed:
        _confirm_and_apply(plan, yes)
    obstacles = list(agent.obstacles(environment, None))
    for cause, fix, is_announced in obstacles:
        if not is_announced:
            raise Problem(f"the hook is installed, but will not fire while {cause}. {fix}")
    path = agent.registration(environment)
    if obstacles:
        when = "now" if plan.is_needed else "already"
        click.echo(f"The hook is {when} in {path}, but:")
        for cause, fix, _ in obstacles:
            click.secho(f"  {cause}. {fix}", fg="yellow")
    elif plan.is_needed:
        click.echo(f"{agent.title} is connected. Restart it, and open `bouncer` beside it.")
    else:
        click.echo(f"{agent.title} is connected already, in {path}.")
    if plan.is_needed and not yes and sys.stdin.isatty() and sys.stdout.isatty():
        _offer_autopilot()


@click.command()
@_agent_argument
@yes_option
def uninstall(name: str, yes: bool) -> None:
    """Disconnect an agent, or remove this repository's `git-hook`."""
    if name == _GIT_HOOK:
        _change_git_hook(yes, remove=True)
        return
    from bouncer.core.agents.installing import plan_uninstall

    agent = _agent(name)
    plan = plan_uninstall(agent)
    if plan.is_needed:
        _confirm_and_apply(plan, yes)
    click.echo(f"{agent.title} is {'disconnected' if plan.is_needed else 'not connected'}.")


def _offer_autopilot() -> None:
    """Offer autopilot unless it is on, and write it to the config if the person chooses it."""
    from bouncer.core.config import autopilot
    from bouncer.core.config.loader import Configs

    folders = Folders.from_environment()
    settings = Configs(folders).user().settings
    if settings.approve_unmatched or settings.pass_recoverable:
        return
    click.echo()
    click.echo(click.wrap_text(f"{autopilot.BENEFIT} {autopilot.RISK}"))
    if not is_confirmed(autopilot.QUESTION):
        click.echo("Autopilot stays off. It is in the console's settings.")
        return
    autopilot.AutopilotChoice(is_on=True).accept(folders)
    click.echo(f"Autopilot is on, in {visible(str(folders.config_file))}.")
    if not (settings.undo.enabled and settings.undo.checkpoints):
        click.secho("Checkpoints are off, so calls that may change files still ask.", fg="yellow")


def _change_git_hook(yes: bool, *, remove: bool) -> None:
    from bouncer.core.guards.confidential import install_hook

    plan = install_hook.plan(os.getcwd(), Folders.from_environment(), remove=remove)
    if plan.is_needed:
        _confirm_and_apply(plan, yes)
    state = "not checked" if remove else "checked for blocked terms and secrets"
    click.echo(f"Pushes from this repository are {state}.")


def _agent(name: str) -> "Agent":
    from bouncer.core.agents import AGENTS

    if name not in AGENTS:
        choices = ", ".join([*AGENTS, _GIT_HOOK])
        raise click.BadParameter(f"{name!r} is not one of {choices}.", param_hint="AGENT")
    return AGENTS[name]


def _confirm_and_apply(plan: _Plan, yes: bool) -> None:
    """Show the plan as a diff, and apply it once it is confirmed."""
    for line in plan.diff():
        click.secho(visible(line), fg=diff_tone(line).colour)
    if not (yes or is_confirmed("Make this change?", default=True)):
        raise Problem("nothing was changed; --yes confirms without asking")
    for backup in plan.apply(Folders.from_environment()):
        click.echo(f"The earlier file is kept as {backup}")
