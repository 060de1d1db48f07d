"""`bouncer config`: start, check and show the config."""

import json
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bouncer.console.render.text import one_line, visible
from bouncer.core.errors import Problem
from bouncer.core.util.folders import CORE, Folders

if TYPE_CHECKING:
    from bouncer.core.policy.model import Policy

_Command = Callable[..., Any]
_WIDEST_ENTRY = 56

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
cwd_option = click.option(
    "--cwd", default=".", metavar="FOLDER", help="The folder to work from, and so the project."
)


def policy_options(command: _Command) -> _Command:
    """The options that `chosen_policy` takes."""
    for option in (
        click.option(
            "--trusted/--untrusted", default=None, help="Take the project's file as such."
        ),
        click.option("--profile", metavar="NAME", help="Under this profile."),
        click.option("--agent", default="", metavar="NAME", help="For this agent or subagent."),
        cwd_option,
    ):
        command = option(command)
    return command


def own_environment(profile: str | None) -> dict[str, str]:
    """This shell's variables, which stand in for an agent's."""
    chosen = {"BOUNCER_PROFILE": profile} if profile else {}
    return {**os.environ, "HOME": os.path.expanduser("~"), **chosen}


def chosen_policy(cwd: str, agent: str, profile: str | None, trusted: bool | None) -> "Policy":
    from bouncer.core.config.loader import Configs

    return Configs(Folders.from_environment()).policy_for(
        os.path.abspath(cwd), agent=agent, environment=own_environment(profile), trusted=trusted
    )


def warn(problems: Iterable[object]) -> None:
    for problem in problems:
        click.echo(f"bouncer: {one_line(str(problem), 1000)}", err=True)


@click.group()
def config() -> None:
    """Start, check and show the config."""


@config.command()
@click.option("--project", is_flag=True, help="Write this project's .bouncer.toml instead.")
def init(project: bool) -> None:
    """Write a commented starter, which changes nothing until you edit it."""
    from bouncer.core.util.files import write_private
    from bouncer.core.util.project import PROJECT_FILE, find_project

    path = Folders.from_environment().config_file
    if project:
        path = Path(find_project(os.getcwd()).root, PROJECT_FILE)
    if path.exists() and path.stat().st_size:
        raise Problem(f"{path} exists already, and is left as it is")
    starter = (
        CORE / "config" / "starters" / f"{'project' if project else 'user'}.toml"
    ).read_bytes()
    if project:
        path.write_bytes(starter)  # to be shared, unlike the user's own
    else:
        write_private(path, starter)
    click.echo(f"Wrote {visible(str(path))}")


@config.command()
@policy_options
@json_option
def check(as_json: bool, **choice: Any) -> None:  # noqa: ANN401  click's options
    """Report each problem in your config and this project's. Exits 1 if there is any."""
    from dataclasses import asdict

    from bouncer.core.policy.model import Trust

    policy = chosen_policy(**choice)
    if as_json:
        click.echo(
            json.dumps({"files": policy.files, "problems": list(map(asdict, policy.problems))})
        )
    elif policy.problems:
        for problem in policy.problems:
            click.echo(one_line(str(problem), 1000))
        if policy.trust in (Trust.UNTRUSTED, Trust.CHANGED):
            click.echo(
                "\nThe project's file is not trusted. `bouncer trust` shows what it loosens."
            )
    elif policy.files:
        click.echo(visible(f"No problems in {' or '.join(policy.files)}."))
    else:
        click.echo(
            "There is no config file, so the built-ins hold. `bouncer config init` writes one."
        )
    sys.exit(1 if policy.problems else 0)


@config.command()
@policy_options
@json_option
def show(as_json: bool, **choice: Any) -> None:  # noqa: ANN401  click's options
    """Print the policy in force here, with the origin of each entry."""
    from bouncer.core.config import display
    from bouncer.core.policy.model import BUILT_IN, dotted

    policy = chosen_policy(**choice)
    entries = display.entries(policy)
    if as_json:
        rows = [
            {"key": dotted(key), "value": display.as_data(value), "origin": origin}
            for key, value, origin in entries
        ]
        click.echo(json.dumps({"entries": rows, **display.circumstances(policy)}))
        return
    for key, value, origin in entries:
        entry = visible(f"{dotted(key)} = {display.as_toml(value)}").ljust(_WIDEST_ENTRY)
        click.echo(click.style(f"{entry}  # {visible(origin)}", dim=origin == BUILT_IN))
    if policy.without_project_file:
        click.echo(
            "# The project's file is not trusted, so whatever is stricter without it holds too."
        )
    warn(policy.problems)


@config.command()
def schema() -> None:
    """Print a JSON Schema of the config, for editors."""
    from bouncer.core.config.schema import json_schema

    click.echo(json.dumps(json_schema(), indent=2))


COMMANDS = [config]
