"""`bouncer rewind`: take back a turn or a call."""

import json
import os
from typing import TYPE_CHECKING

import click

from bouncer.console.cli.options import json_option, yes_option
from bouncer.console.cli.output import is_confirmed, warn
from bouncer.console.cli.saved import (
    current_folder,
    find_entry,
    open_rewinder,
    root_here,
    show_list,
    show_plan,
    what_is_left,
    whole,
)
from bouncer.core.errors import Problem

if TYPE_CHECKING:
    from bouncer.core.undo.rewind.plan import RewindPlan
    from bouncer.core.undo.rewind.rewinder import Rewinder


@click.command()
@click.argument("wanted", metavar="[ID]", required=False)
@click.option(
    "--path", "paths", metavar="PATH", multiple=True, help="Only this file or folder. Repeatable."
)
@click.option("--redo", is_flag=True, help="Take back the last rewind.")
@click.option("--list", "wants_list", is_flag=True, help="List this project's turns.")
@json_option
@yes_option
def rewind(
    wanted: str | None,
    paths: tuple[str, ...],
    redo: bool,
    wants_list: bool,
    as_json: bool,
    yes: bool,
) -> None:
    """Take back an agent's turn, after showing what that would change.

    Without ID, it is this project's newest turn that changed something, and the next time the turn
    before. With the ID of a turn or a call, that session's changes go back to just before it.
    Everyone else's changes stay, and whatever is replaced is saved first.
    """
    if (redo or wants_list) and (wanted or paths or (redo and wants_list)):
        raise click.UsageError("--redo and --list each go alone, with no ID and no --path.")
    rewinder = open_rewinder()
    if wants_list:
        _list(rewinder, as_json)
        return
    if redo:
        plan = rewinder.plan_redo(root_here(rewinder))
    elif wanted:
        timeline, entry = find_entry(rewinder, wanted)
        plan = rewinder.plan(timeline.root, entry.id, paths=list(map(_located, paths)))
    else:
        plan = rewinder.plan(root_here(rewinder), paths=list(map(_located, paths)))
    if as_json:
        _rewind_for_a_program(rewinder, plan, yes=yes)
    else:
        _rewind_for_a_person(rewinder, plan, yes=yes)


def _located(path: str) -> str:
    """Return a path with the links above it resolved. It need not exist, and may be a link."""
    if not path:
        raise click.UsageError("--path needs the name of a file or a folder.")
    folder, name = os.path.split(os.path.normpath(os.path.join(current_folder(), path)))
    return os.path.join(os.path.realpath(folder), name)


def _list(rewinder: "Rewinder", as_json: bool) -> None:
    from bouncer.console.cli.formats import turns

    try:
        root = root_here(rewinder)
    except Problem as why:
        warn([why])
        return
    timeline = rewinder.timeline_now(root)
    for turn in timeline.turns:
        click.echo(
            json.dumps(turns.turn_as_json(turn)) if as_json else "\n".join(turns.listing(turn))
        )
    if not (timeline.turns or as_json):
        click.echo("There are no turns.")
    if timeline.unfinished:
        warn(["the last rewind did not finish: `bouncer rewind` finishes it, --redo takes it back"])
    warn(rewinder.gaps(root))


def _rewind_for_a_person(rewinder: "Rewinder", plan: "RewindPlan", *, yes: bool) -> None:
    click.secho(whole(plan.headline), bold=True)
    click.echo(f"In {whole(plan.root)}\n")
    show_plan(plan)
    if not (yes or is_confirmed("Go ahead?")):
        raise Problem("nothing was rewound; --yes confirms without asking")
    not_restored = rewinder.apply(plan)
    if failures := [each for each in not_restored if each not in plan.unrestorable]:
        show_list("Could not restore:", failures, colour="red")
        raise Problem(what_is_left(rewinder, plan.root))
    opening = "Done, in part." if not_restored else "Done."
    if plan.selection.undoes:
        redo = rewinder.timeline(plan.root).rewinds[-1]
        click.echo(f"{opening} To take this back: bouncer rewind {redo.id}")
    else:
        click.echo(f"{opening} To take this back: bouncer rewind --redo")


def _rewind_for_a_program(rewinder: "Rewinder", plan: "RewindPlan", *, yes: bool) -> None:
    """Print the plan as one object. A program cannot be asked, so only `yes` carries it out."""
    from bouncer.console.cli.formats.turns import plan_as_json

    not_restored = rewinder.apply(plan) if yes else plan.unrestorable
    click.echo(json.dumps(plan_as_json(plan) | {"not_restored": not_restored, "done": yes}))
    if set(not_restored) - set(plan.unrestorable):
        raise Problem(what_is_left(rewinder, plan.root))
