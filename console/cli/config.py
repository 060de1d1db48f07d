"""`bouncer config`: start, check and show the config."""

import json
import os
import sys
from pathlib import Path
from typing import Any

import click

from bouncer.console.cli.options import (
    chosen_policy,
    json_option,
    policy_options,
)
from bouncer.console.cli.output import warn
from bouncer.console.render.text import one_line, visible
from bouncer.core.errors import Problem
from bouncer.core.util.folders import CORE, Folders

_WIDEST_ENTRY = 56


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
    starters = CORE / "config" / "starters"
    if project:
        path.write_bytes((starters / "project.toml").read_bytes())  # not private: it is shared
    else:
        write_private(path, (starters / "user.toml").read_bytes())
    click.echo(f"Wrote {visible(str(path))}")


@config.command()
@policy_options
@json_option
def check(as_json: bool, **choice: Any) -> None:  # noqa: ANN401  click's options
    """Report each problem in your config and this project's. Exits 1 if there is any."""
    from dataclasses import asdict

    from bouncer.console.cli.config_problems import problems_beyond_policy
    from bouncer.core.policy.model import Trust

    policy, folders = chosen_policy(**choice), Folders.from_environment()
    problems = [*policy.problems, *problems_beyond_policy(os.path.abspath(choice["cwd"]), folders)]
    if as_json:
        click.echo(json.dumps({"files": policy.files, "problems": list(map(asdict, problems))}))
    elif problems:
        for problem in problems:
            click.echo(one_line(str(problem), 1000))
        if policy.problems and policy.trust in (Trust.UNTRUSTED, Trust.CHANGED):
            click.echo(
                "\nThe project's file is not trusted. `bouncer trust` shows what it loosens."
            )
    elif policy.files:
        click.echo(visible(f"No problems in {' or '.join(policy.files)}."))
    else:
        click.echo(
            "There is no config file, so the built-ins hold. `bouncer config init` writes one."
        )
    sys.exit(1 if problems else 0)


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
