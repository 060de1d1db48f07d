"""`bouncer undo`: bring back what a call destroyed."""

import os
import time
from typing import TYPE_CHECKING

import click

from bouncer.console.cli.options import (
    json_option,
    yes_option,
)
from bouncer.console.cli.output import is_confirmed
from bouncer.console.render.text import one_line
from bouncer.core.errors import Problem
from bouncer.core.util.folders import Folders

if TYPE_CHECKING:
    from bouncer.core.undo.restore_plan import Restoration
    from bouncer.core.undo.snapshot import Snapshot

_WHOLE = 10_000
"""A limit for `one_line` that cuts no path."""
_SHORTEST_PREFIX = 4


@click.command()
@click.argument("wanted", metavar="[ID]", required=False)
@click.option("--list", "wants_list", is_flag=True, help="List the snapshots of all projects.")
@json_option
@yes_option
def undo(wanted: str | None, wants_list: bool, as_json: bool, yes: bool) -> None:
    """Restore what a call destroyed, after showing what that would change.

    ID is a snapshot's, or the call's id or number in the log. Without one, it is this project's
    newest snapshot. What an undo replaces is saved too, so an undo can be undone.
    """
    if (wants_list and wanted) or (as_json and not wants_list):
        raise click.UsageError("--list takes no ID, and --json goes only with --list.")
    from bouncer.core.undo.restore import restore
    from bouncer.core.undo.restore_plan import compare
    from bouncer.core.undo.store import SnapshotStore

    folders = Folders.from_environment()
    store = SnapshotStore(folders)
    snapshots = store.snapshots()
    if wants_list:
        _list(snapshots, as_json)
        return
    snapshot = _named(snapshots, wanted, folders) if wanted else _newest(snapshots)
    restoration = compare(store, snapshot)
    _show(restoration)
    if not restoration:
        click.echo("There is nothing to restore: all is as the snapshot has it.")
    elif yes or is_confirmed("Restore it?"):
        replaced = restore(store, restoration)
        click.echo(f"Restored. To take this back: bouncer undo {replaced.id}")
    else:
        raise Problem("nothing was restored; --yes confirms without asking")


def _newest(snapshots: list["Snapshot"]) -> "Snapshot":
    from bouncer.core.undo.snapshot import of_project

    if not (ours := of_project(snapshots, os.getcwd())):
        raise Problem("there is no snapshot for this project; `bouncer undo --list` shows all")
    return ours[0]


def _named(snapshots: list["Snapshot"], wanted: str, folders: Folders) -> "Snapshot":
    """Return the one snapshot that `wanted` names, by its own id or its call's."""
    call = wanted
    if not any(wanted in (snapshot.id, snapshot.call) for snapshot in snapshots):
        call = _record_id(folders, wanted) or wanted
    is_prefix = call == wanted and len(wanted) >= _SHORTEST_PREFIX
    found = [s for s in snapshots if s.call == call or (is_prefix and s.id.startswith(wanted))]
    if len(found) != 1:
        number = "more than one snapshot" if found else "no snapshot"
        raise Problem(f"there is {number} for {wanted!r}; `bouncer undo --list` shows all")
    return found[0]


def _record_id(folders: Folders, wanted: str) -> str | None:
    """Return the id of the logged record with this number or prefix, or None."""
    import asyncio

    from bouncer.core.store.log import open_log

    async def fetch() -> str:
        async with open_log(folders.log) as log:
            return (await log.get(wanted)).id

    try:
        return asyncio.run(fetch()) if folders.log.exists() else None
    except Problem:
        return None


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


def _show(restoration: "Restoration") -> None:
    click.secho(_heading(restoration.snapshot), bold=True)
    click.echo(f"In {one_line(restoration.snapshot.project, _WHOLE)}\n")
    for heading, names in restoration.changes():
        click.echo(one_line(heading, _WHOLE))
        for name in names:
            click.echo(f"  {one_line(name, _WHOLE)}")
    if restoration.conflicts:
        click.secho("Conflicts with newer work, which is saved and then replaced:", fg="yellow")
    for conflict in restoration.conflicts:
        click.echo(f"  {one_line(conflict, _WHOLE)}")
    for warning in restoration.warnings:
        click.secho(one_line(warning, _WHOLE), fg="yellow")
