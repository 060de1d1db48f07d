"""Options that several commands share, and the policy that they choose."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from bouncer.core.util.folders import Folders

if TYPE_CHECKING:
    from bouncer.core.policy.model import Policy

_Command = Callable[..., Any]

yes_option = click.option("-y", "--yes", is_flag=True, help="Do not ask for confirmation.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
_cwd_option = click.option(
    "--cwd", default=".", metavar="FOLDER", help="The folder to work from, and so the project."
)


def policy_options(command: _Command) -> _Command:
    """Give a command the options that `chosen_policy` takes."""
    for option in (
        click.option(
            "--trusted/--untrusted", default=None, help="Take the project's file as such."
        ),
        click.option("--profile", metavar="NAME", help="Under this profile."),
        click.option("--agent", default="", metavar="NAME", help="For this agent or subagent."),
        _cwd_option,
    ):
        command = option(command)
    return command


def shell_environment(profile: str | None) -> dict[str, str]:
    """Return this shell's variables, which stand in for an agent's."""
    chosen = {"BOUNCER_PROFILE": profile} if profile else {}
    return {**os.environ, "HOME": os.path.expanduser("~"), **chosen}


def chosen_policy(cwd: str, agent: str, profile: str | None, trusted: bool | None) -> "Policy":
    """Return the policy that a call would be ruled under, with those options."""
    from bouncer.core.config.loader import Configs

    return Configs(Folders.from_environment()).policy_for(
        os.path.abspath(cwd), agent=agent, environment=shell_environment(profile), trusted=trusted
    )
