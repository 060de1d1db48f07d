"""`bouncer install` and `bouncer uninstall`."""

from typing import TYPE_CHECKING

import click

from bouncer.console.text import visible
from bouncer.core.errors import Problem
from bouncer.core.folders import Folders

if TYPE_CHECKING:
    from bouncer.core.agents.base import Agent
    from bouncer.core.agents.installing import Plan

_agent_argument = click.argument("name", metavar="AGENT")
_yes_option = click.option("-y", "--yes", is_flag=True, help="Do not ask for confirmation.")
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@click.command()
@_agent_argument
@_yes_option
def install(name: str, yes: bool) -> None:
    """Connect an agent: claude, pi, codex, gemini or opencode."""
    from bouncer.core.agents.installing import own_environment, plan_install

    agent, environment = _agent(name), own_environment()
    plan = plan_install(agent, Folders.from_environment())
    if plan.is_needed:
        _make(plan, yes)
    obstacles = list(agent.obstacles(environment, None))
    for cause, fix, awaits_trust in obstacles:
        if not awaits_trust:
            raise Problem(f"the hook is installed, but will not fire while {cause}. {fix}")
    if plan.is_needed:
        click.echo(f"{agent.title} is connected. Restart it, and open `bouncer` beside it.")
    else:
        click.echo(f"{agent.title} is connected already, in {agent.registration(environment)}.")
    for obstacle in obstacles:
        click.secho(f"{obstacle.cause}. {obstacle.fix}", fg="yellow")


@click.command()
@_agent_argument
@_yes_option
def uninstall(name: str, yes: bool) -> None:
    """Disconnect an agent."""
    from bouncer.core.agents.installing import plan_uninstall

    agent = _agent(name)
    plan = plan_uninstall(agent)
    if plan.is_needed:
        _make(plan, yes)
    click.echo(f"{agent.title} is {'disconnected' if plan.is_needed else 'not connected'}.")


def _agent(name: str) -> "Agent":
    from bouncer.core.agents import AGENTS

    if name not in AGENTS:
        raise click.BadParameter(f"{name!r} is not one of {', '.join(AGENTS)}.", param_hint="AGENT")
    return AGENTS[name]


def _make(plan: "Plan", yes: bool) -> None:
    for line in plan.diff():
        click.secho(visible(line), fg=_DIFF_COLOURS.get(line[:1]))
    if not (yes or _is_confirmed()):
        raise Problem("nothing was changed; --yes confirms without asking")
    for backup in plan.apply(Folders.from_environment()):
        click.echo(f"The earlier file is kept as {backup}")


def _is_confirmed() -> bool:
    try:
        return click.confirm("Make this change?", default=True)
    except click.Abort:
        return False


COMMANDS = [install, uninstall]
