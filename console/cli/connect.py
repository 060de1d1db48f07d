"""`bouncer container` and `bouncer submit`: for agents that `bouncer install` cannot reach."""

import os
import shlex
from functools import partial

import click

from bouncer.core.agent_profiles import AGENT_PROFILES
from bouncer.core.util.folders import Folders


@click.command()
@click.argument("name")
@click.option(
    "--settings",
    "agent_name",
    type=click.Choice([agent.name for agent in AGENT_PROFILES.values() if agent.has_command_hooks]),
    help="Print that agent's hook settings, for use inside the container, instead.",
)
def container(name: str, agent_name: str | None) -> None:
    """Make a pipe folder for a container, and print the options that mount it."""
    from bouncer.core.agents import AGENTS
    from bouncer.core.agents.command_hooks import CommandHooks
    from bouncer.core.pipe import containers

    folder = containers.make_folder(Folders.from_environment(), name)
    if isinstance(agent := AGENTS.get(agent_name or ""), CommandHooks):
        click.echo(agent.with_client("", partial(containers.hook_argv, agent.name)), nl=False)
    else:
        pipe = f"{folder}:{containers.MOUNTED_PIPE}"
        client = f"{containers.CLIENT}:{containers.MOUNTED_CLIENT}:ro"
        click.echo(shlex.join(["-v", pipe, "-v", client]))


@click.command()
@click.argument("event", type=click.Choice(["call", "result", "prompt"]), default="call")
def submit(event: str) -> None:
    """Send the JSON on stdin to the gate, for any other agent, and print the reply."""
    from bouncer.core.pipe.hook import ASK_DEADLINE, NOTICE_DEADLINE, hook_argv

    deadline = ASK_DEADLINE if event == "call" else NOTICE_DEADLINE
    argv = hook_argv("generic", event, deadline, Folders.from_environment())
    os.execv(argv[0], argv)
