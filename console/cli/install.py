"""`bouncer install` and `bouncer uninstall`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bouncer.console.cli.options import (
    yes_option,
)
from bouncer.console.cli.output import is_confirmed
from bouncer.console.render.text import visible
from bouncer.console.render.tones import diff_tone
from bouncer.core.agent_profiles import AGENT_PROFILES
from bouncer.core.errors import Problem
from bouncer.core.util.folders import Folders

if TYPE_CHECKING:
    from bouncer.core.agents.base import Agent
    from bouncer.core.agents.installing import InstallPlan

_agent_argument = click.argument("name", metavar="AGENT")
_diff_option = click.option(
    "--diff", "with_diff", is_flag=True, help="Show the whole change, below its summary."
)
_GIT_HOOK = "git-hook"
_NAMES = ", ".join(name for name, profile in AGENT_PROFILES.items() if not profile.installed_with)
_QUESTION = "Make this change?"
_UNCHANGED = "nothing was changed; --yes confirms without asking"


@click.command(epilog=f"AGENT is one of: {_NAMES}.")
@_agent_argument
@yes_option
@_diff_option
def install(name: str, yes: bool, with_diff: bool) -> None:
    """Connect an agent.

    On a terminal it then offers autopilot, which `--yes` never chooses.
    `git-hook` makes this repository check its pushes for blocked terms and secrets.
    """
    if name == _GIT_HOOK:
        _change_git_hook(yes, remove=False)
        return
    from bouncer.core.agents.installing import own_environment, plan_install
    from bouncer.core.util import search_path

    agent, environment = _agent(name), own_environment()
    plan = plan_install(agent, Folders.from_environment())
    if plan.is_needed:
        _review_and_apply(plan, yes, with_diff)
    search_path.remember(Folders.from_environment())
    obstacles = list(agent.obstacles(environment, None))
    for cause, fix, is_announced in obstacles:
        if not is_announced:
            raise Problem(f"the hook is installed, but will not fire while {cause}. {fix}")
    when = "now" if plan.is_needed else "already"
    click.echo(f"The hook is {when} in {visible(str(agent.registration(environment)))}.")
    if agent.caveat:
        click.secho(click.wrap_text(agent.caveat), fg="yellow")
    if plan.is_needed and not yes and sys.stdin.isatty() and sys.stdout.isatty():
        _offer_autopilot()
    steps = [each.fix for each in obstacles]
    if plan.is_needed and not obstacles:
        steps.append(f"Restart {agent.title}, if it is running.")
    click.echo()
    for each in obstacles:
        click.secho(f"{each.cause}.", fg="yellow")
    click.secho("Left to do:", bold=True)
    for number, step in enumerate([*steps, "Open `bouncer` beside it."], start=1):
        click.echo(f"  {number}. {step}")


@click.command()
@_agent_argument
@yes_option
@_diff_option
def uninstall(name: str, yes: bool, with_diff: bool) -> None:
    """Disconnect an agent, or remove this repository's `git-hook`."""
    if name == _GIT_HOOK:
        _change_git_hook(yes, remove=True)
        return
    from bouncer.core.agents.installing import plan_uninstall

    agent = _agent(name)
    plan = plan_uninstall(agent)
    if plan.is_needed:
        _review_and_apply(plan, yes, with_diff)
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
        _print_diff(plan.diff())
        if not (yes or is_confirmed(_QUESTION, default=True)):
            raise Problem(_UNCHANGED)
        _print_backups(plan.apply(Folders.from_environment()))
    state = "not checked" if remove else "checked for blocked terms and secrets"
    click.echo(f"Pushes from this repository are {state}.")


def _agent(name: str) -> "Agent":
    from bouncer.core.agents import AGENTS

    if name in AGENTS:
        return AGENTS[name]
    message = f"{name!r} is not one of {_NAMES}, {_GIT_HOOK}."
    if name in AGENT_PROFILES:
        message = f"{name!r} runs the hook of {AGENT_PROFILES[name].installed_with!r}: name that."
    raise click.BadParameter(message, param_hint="AGENT")


def _review_and_apply(plan: "InstallPlan", yes: bool, with_diff: bool) -> None:
    """Show the plan's summary, and its diff on request. Apply it once it is confirmed."""
    folders = Folders.from_environment()
    for label, text in plan.summary(folders):
        click.echo(click.style(f"{label:<9}", bold=True) + visible(text))
    if with_diff:
        _print_diff(plan.diff())
    while not yes and (answer := _answer()) not in ("y", "yes"):
        if answer in ("n", "no"):
            raise Problem(_UNCHANGED)
        if answer in ("d", "diff"):
            _print_diff(plan.diff())
    _print_backups(plan.apply(folders))


def _answer() -> str:
    """Ask the question, and return the answer in lower case. Ctrl-C or end of input is a no."""
    try:
        typed: str = click.prompt(f"{_QUESTION} [Y/n, d for the diff]", "y", show_default=False)
    except click.Abort:
        click.echo()
        return "n"
    return typed.strip().lower()


def _print_diff(lines: list[str]) -> None:
    for line in lines:
        click.secho(visible(line), fg=diff_tone(line).colour)


def _print_backups(backups: list[Path]) -> None:
    for backup in backups:
        click.echo(f"The earlier file is kept as {visible(str(backup))}")
