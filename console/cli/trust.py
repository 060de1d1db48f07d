"""`bouncer trust`: let a project's own config loosen the policy."""

import os

import click

from bouncer.console.cli.options import (
    yes_option,
)
from bouncer.console.cli.output import is_confirmed, warn
from bouncer.console.render.text import visible
from bouncer.core.errors import Problem
from bouncer.core.util.folders import Folders


@click.command()
@click.argument("folder", default=".", type=click.Path(exists=True))
@click.option("--revoke", is_flag=True, help="Stop trusting it.")
@yes_option
def trust(folder: str, revoke: bool, yes: bool) -> None:
    """Trust a project's .bouncer.toml, after seeing what it loosens.

    Any change to the file ends the trust.
    """
    from bouncer.core.config.loader import Configs
    from bouncer.core.policy.model import Trust
    from bouncer.core.util.project import find_project

    configs, path = Configs(Folders.from_environment()), os.path.abspath(folder)
    project = find_project(path if os.path.isdir(path) else os.path.dirname(path)).root
    if revoke:
        was = "is no longer" if configs.revoke(project) else "was not"
        click.echo(visible(f"{project} {was} trusted."))
        return
    review = configs.review(project)
    file = visible(review.file)
    if review.trust is Trust.CHANGED:
        click.echo(f"{file} has changed since you trusted it.")
    click.echo(f"With trust, {file} also sets:" if review.loosens else f"{file} loosens nothing.")
    for entry in review.loosens:
        click.echo(f"  {visible(entry)}")
    warn(review.problems)
    if review.trust is Trust.TRUSTED:
        click.echo("It is trusted already.")
        return
    if not (yes or is_confirmed("Trust it?")):
        raise Problem("it stays untrusted; --yes confirms without asking")
    configs.trust(project, review.digest)
    click.echo("Trusted, until the file changes.")
