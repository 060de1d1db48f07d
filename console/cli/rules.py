"""`bouncer rules`."""

import json
from typing import Any

import click

from bouncer.console.cli.options import (
    chosen_policy,
    json_option,
    policy_options,
)
from bouncer.console.cli.output import warn
from bouncer.console.render.text import one_line
from bouncer.console.render.tones import level_tone


@click.command()
@policy_options
@json_option
def rules(as_json: bool, **choice: Any) -> None:  # noqa: ANN401  click's options
    """List every rule, with its level here."""
    from bouncer.core.config.display import rules_in_force
    from bouncer.core.policy.model import BUILT_IN

    policy = chosen_policy(**choice)
    listed = rules_in_force(policy)
    warn(policy.problems)
    if as_json:
        click.echo(json.dumps([rule._asdict() for rule in listed]))
        return
    width, family = max(len(one_line(rule.rule)) for rule in listed), None
    for rule in listed:
        if rule.family != family:
            click.echo(("\n" if family else "") + click.style(rule.family, bold=True))
            family = rule.family
        level = click.style(f"{rule.level:<5}", level_tone(rule.level).colour)
        origin = "" if rule.origin == BUILT_IN else f"  ({one_line(rule.origin)})"
        click.echo(f"  {one_line(rule.rule):<{width}}  {level}  {one_line(rule.summary)}{origin}")
