"""What `diff`, `rewind` and `undo` share: finding what an ID names, and showing a plan."""

import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import click

from bouncer.console.render.text import one_line
from bouncer.core.errors import Problem
from bouncer.core.util.folders import Folders
from bouncer.core.util.humanize import first_names

if TYPE_CHECKING:
    from bouncer.core.undo.restore_plan import Restoration
    from bouncer.core.undo.rewind.plan import RewindPlan
    from bouncer.core.undo.rewind.rewinder import Rewinder
    from bouncer.core.undo.rewind.timeline import Entry, Timeline

_WHOLE = 10_000
_SHORTEST_PREFIX = 4


def whole(text: str) -> str:
    """Return outside text as one safe line, without cutting any path."""
    return one_line(text, _WHOLE)


def open_rewinder() -> "Rewinder":
    from bouncer.core.config.loader import Configs
    from bouncer.core.undo.rewind.rewinder import Rewinder
    from bouncer.core.util import git

    if why := git.obstacle():
        raise Problem(why)
    folders = Folders.from_environment()
    return Rewinder(folders, Configs(folders).user().settings.undo)


def root_here(rewinder: "Rewinder") -> str:
    """Return the project that this folder lies in, or raise `Problem` if it has no checkpoints."""
    from bouncer.core.undo.checkpoints.scope import Unprotected, not_protected, root_of
    from bouncer.core.util.project import find_project

    folder = current_folder()
    if root := rewinder.root_for(folder):
        return root
    try:
        gaps = rewinder.gaps(root_of(find_project(folder), os.environ))
    except Unprotected as why:
        gaps = [not_protected(folder, why)]
    raise Problem(" ".join(gaps) or "there are no checkpoints for this project yet")


def current_folder() -> str:
    """Return the working folder, even if it is the very one that an agent has deleted."""
    try:
        return os.getcwd()
    except FileNotFoundError:
        return os.environ.get("PWD", "/")


def matching_ids(wanted: str, ids: Iterable[str]) -> list[str]:
    """Return the ids that `wanted` names: as itself, as a record in the log, or as their start."""
    from bouncer.core.undo.snapshot import snapshot_id

    known = set(ids)
    if exact := known & {wanted, snapshot_id(wanted)}:
        return list(exact)
    if record_id := _record_id(wanted):
        return list(known & {snapshot_id(record_id)})
    return [id_ for id_ in known if len(wanted) >= _SHORTEST_PREFIX and id_.startswith(wanted)]


def find_entry(rewinder: "Rewinder", wanted: str) -> tuple["Timeline", "Entry"]:
    """Return the turn or call that an ID names, with its timeline, from whichever project."""
    here = rewinder.root_for(current_folder())
    for root in sorted(rewinder.roots(), key=lambda root: root != here):
        timeline = rewinder.timeline_now(root)
        found = matching_ids(wanted, (entry.id for entry in timeline.entries))
        if len(found) > 1:
            raise Problem(f"more than one id starts with {wanted!r}; give more of it")
        if found and (entry := timeline.find(found[0])):
            return timeline, entry
    raise Problem(f"there is no turn or call {wanted!r}; `bouncer rewind --list` shows the turns")


def _record_id(wanted: str) -> str | None:
    """Return the id of the logged record with this number or prefix, or None."""
    import asyncio

    from bouncer.core.store.log import open_log

    path = Folders.from_environment().log

    async def fetch() -> str:
        async with open_log(path) as log:
            return (await log.get(wanted)).id

    try:
        return asyncio.run(fetch()) if path.exists() else None
    except Problem:
        return None


def show_plan(plan: "RewindPlan | Restoration") -> None:
    """Print what would change, and then all that the person should know first."""
    from bouncer.core.undo.rewind.plan import RewindPlan

    for heading, names in plan.changes():
        show_list(heading, names, is_always_shown=True)
    if isinstance(plan, RewindPlan):
        show_list("Keeps what others changed:", first_names(plan.kept))
        show_list("Cannot restore:", plan.unrestorable, colour="red")
    heading = "Conflicts with newer work, which is saved and then replaced:"
    show_list(heading, plan.conflicts, colour="yellow")
    for warning in plan.warnings:
        click.secho(whole(warning), fg="yellow")


def what_is_left(rewinder: "Rewinder", root: str) -> str:
    """Return what to tell a person after some steps have failed."""
    if rewinder.timeline(root).unfinished:
        return "some steps failed: `bouncer rewind` tries them again, and --redo takes all back"
    return "some steps failed: `bouncer rewind --redo` takes the others back"


def show_list(
    heading: str, names: Sequence[str], *, colour: str | None = None, is_always_shown: bool = False
) -> None:
    if names or is_always_shown:
        click.secho(whole(heading), fg=colour)
    for name in names:
        click.echo(f"  {whole(name)}")
