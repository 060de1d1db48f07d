"""`bouncer undo`: bring back what a call destroyed."""

import time
from typing import TYPE_CHECKING

import click

from bouncer.console.cli.options import (
    json_option,
    yes_option,
)
from bouncer.console.cli.output import is_confirmed, warn
from bouncer.console.cli.saved import (
    current_folder,
    matching_ids,
    open_rewinder,
    show_list,
    show_plan,
    what_is_left,
    whole,
)
from bouncer.console.render.text import one_line
from bouncer.core.errors import Problem

if TYPE_CHECKING:
    from bouncer.core.undo.rewind.rewinder import Rewinder
    from bouncer.core.undo.snapshot import Snapshot


@click.command()
@click.argument("wanted", metavar="[ID]", required=False)
@click.option("--list", "wants_list", is_flag=True, help="List the snapshots of all projects.")
@json_option
@yes_option
def undo(wanted: str | None, wants_list: bool, as_json: bool, yes: bool) -> None:
    """Restore what a call destroyed, after showing what that would change.

    ID is a snapshot's, or the call's id or number in the log. Without one, it is this project's
    newest snapshot. What an undo replaces is saved too, so an undo can be undone. To take back
    whole turns, or to step further back, use `bouncer rewind`.
    """
    if (wants_list and wanted) or (as_json and not wants_list):
        raise click.UsageError("--list takes no ID, and --json goes only with --list.")
    from bouncer.core.undo import single_calls

    rewinder = open_rewinder()
    try:
        rewinder.roots()
    except Problem as problem:  # a damaged journal has been set aside, and snapshots need none
        warn([problem])
    if wants_list:
        _list(single_calls.undoable(rewinder, rewinder.roots()), as_json)
        return
    listed = _named(rewinder, wanted) if wanted else _newest(rewinder)
    plan = single_calls.plan_undo(rewinder, listed)
    click.secho(_heading(listed), bold=True)
    click.echo(f"In {whole(listed.project)}\n")
    for part in plan.parts:
        show_plan(part)
    if not plan and plan.unrestorable:
        raise Problem("nothing can be restored")
    if not plan:
        click.echo("There is nothing to restore: all is as the snapshot has it.")
    elif yes or is_confirmed("Restore it?"):
        replaced, not_restored = single_calls.undo(rewinder, plan)
        if failures := [each for each in not_restored if each not in plan.unrestorable]:
            show_list("Could not restore:", failures, colour="red")
            raise Problem(what_is_left(rewinder, listed.project))
        opening = "Restored, in part." if not_restored else "Restored."
        click.echo(f"{opening} To take this back: bouncer undo {replaced}")
    else:
        raise Problem("nothing was restored; --yes confirms without asking")


def _newest(rewinder: "Rewinder") -> "Snapshot":
    from bouncer.core.undo.single_calls import undoable
    from bouncer.core.undo.snapshot import of_project

    folder = current_folder()
    root = rewinder.root_for(folder)
    listed = undoable(rewinder, [root] if root else [])
    ours = {*of_project(listed, folder), *(each for each in listed if each.project == root)}
    if not ours:
        raise Problem("there is no snapshot for this project; `bouncer undo --list` shows all")
    return max(ours, key=lambda snapshot: snapshot.time)


def _named(rewinder: "Rewinder", wanted: str) -> "Snapshot":
    """Return the one snapshot that `wanted` names, by its own id or its call's."""
    from bouncer.core.undo.single_calls import undoable

    by_id = {each.id: each for each in undoable(rewinder, rewinder.roots())}
    found = matching_ids(wanted, by_id)
    if len(found) == 1:
        return by_id[found[0]]
    number = "more than one snapshot" if found else "no snapshot"
    advice = "`bouncer undo --list` shows all"
    if "/" in wanted or "." in wanted:
        advice = "`bouncer rewind --path PATH` brings back one file"
    raise Problem(f"there is {number} for {wanted!r}; {advice}")


def _heading(snapshot: "Snapshot") -> str:
    taken = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(snapshot.time))
    return f"{snapshot.id}  {taken}  {one_line(snapshot.command)}"


def _list(snapshots: list["Snapshot"], as_json: bool) -> None:
    import json
    from dataclasses import asdict

    for snapshot in reversed(snapshots):
        if as_json:
            click.echo(json.dumps({"id": snapshot.id, **asdict(snapshot)}))
        else:
            click.echo(_heading(snapshot))
            click.secho(f"  {one_line(f'{snapshot.project}: {snapshot.summary}')}", dim=True)
    if not (snapshots or as_json):
        click.echo("There are no snapshots.")
