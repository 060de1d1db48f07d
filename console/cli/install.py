"""`bouncer install` and `bouncer uninstall`."""

from typing import TYPE_CHECKING

import click

from bouncer.console.text import visible
from bouncer.core.errors import Problem
from bouncer.core.folders import Folders

if TYPE_CHECKING:
    from bouncer.core.agents.base import Agent
    from bouncer.core.agents.installing import Change

_agent_argument = click.argument("name", metavar="AGENT")
_yes_option = click.option("-y", "--yes", is_flag=True, help="Do not ask for confirmation.")
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@click.command()
@_agent_argument
@_yes_option
def install(name: str, yes: bool) -> None:
    """Connect an agent: claude or pi."""
    from bouncer.core.agents.installing import plan_install

    agent = _agent(name)
    change = plan_install(agent, Folders.from_environment())
    if change.is_needed:
        _make(change, yes)
    if obstacle := agent.obstacle(change.after or ""):
        raise Problem(f"the hook is in {change.path}, but will not fire while {obstacle} there")
    if change.is_needed:
        click.echo(f"{agent.title} is connected. Restart it, and open `bouncer` beside it.")
    else:
        click.echo(f"{agent.title} is connected already, in {change.path}.")


@click.command()
@_agent_argument
@_yes_option
def uninstall(name: str, yes: bool) -> None:
    """Disconnect an agent."""
    from bouncer.core.agents.installing import plan_uninstall

    agent = _agent(name)
    change = plan_uninstall(agent)
    if change.is_needed:
        _make(change, yes)
    click.echo(f"{agent.title} is {'disconnected' if change.is_needed else 'not connected'}.")


def _agent(name: str) -> "Agent":
    from bouncer.core.agents import AGENTS

    if name not in AGENTS:
        raise click.BadParameter(f"{name!r} is not one of {', '.join(AGENTS)}.", param_hint="AGENT")
    return AGENTS[name]


def _make(change: "Change", yes: bool) -> None:
    for line in change.diff():
        click.secho(visible(line), fg=_DIFF_COLOURS.get(line[:1]))
    if not (yes or _is_confirmed()):
        raise Problem("nothing was changed; --yes confirms without asking")
    if backup := change.apply(Folders.from_environment()):
        click.echo(f"The earlier file is kept as {backup}")


def _is_confirmed() -> bool:
    try:
        return click.confirm("Make this change?", default=True)
    except click.Abort:
        return False


COMMANDS = [install, uninstall]
