"""What a person should know before a rewind, beyond its steps. It changes nothing."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from bouncer.core.undo.checkpoints.git_lists import GitFolder
from bouncer.core.undo.checkpoints.model import Change, Role
from bouncer.core.undo.rewind.plan import RewindPlan
from bouncer.core.undo.rewind.timeline import Timeline
from bouncer.core.undo.rewind.wording import name_of
from bouncer.core.undo.snapshot import Snapshot
from bouncer.core.util import git
from bouncer.core.util.humanize import counted


def warnings(plan: RewindPlan, timeline: Timeline) -> Iterator[str]:
    yield from _still_working(plan, timeline)
    for call in plan.selection.calls:
        yield from call.warnings
    for step in plan.steps:
        if number := _pushed(step):
            yield (
                f"{counted(number, 'commit')} that this takes off {name_of(step.key, plan.root)}"
                f" {'was' if number == 1 else 'were'} already pushed. The remote does not change."
            )
    for file in plan.files:
        if file.name.endswith("-wal"):
            yield f"Restart any program that has {file.name.removesuffix('-wal')} open."


def outside(plan: RewindPlan, snapshots: Iterable[Snapshot]) -> Iterator[str]:
    """Yield a warning for each call whose changes outside the project a snapshot could restore."""
    ids = {snapshot.id for snapshot in snapshots}
    for call in plan.selection.calls:
        if call.id in ids and not plan.request.again:
            yield (
                f"`{call.short_title}` has a snapshot too, for what checkpoints do not cover."
                f" `bouncer undo {call.id}` restores that."
            )


def kept(plan: RewindPlan, timeline: Timeline) -> list[str]:
    """Return the files that others have changed since the first of the plan's changes."""
    selection = plan.selection
    if selection.undoes or selection.finishes:
        return []
    theirs = [call for call in timeline.calls if call.session not in selection.sessions]
    names = {
        file.name
        for entry in (*timeline.by_others, *theirs)
        if entry.changes and entry.changes[-1].seq > selection.entry.seq
        for file in entry.files
        if not file.is_rewound
    }
    return sorted(names - {file.name for file in plan.files})


def _still_working(plan: RewindPlan, timeline: Timeline) -> Iterator[str]:
    latest = {turn.session: turn for turn in timeline.turns}
    for session, turn in latest.items():
        is_affected = session in plan.selection.sessions or turn is timeline.turns[-1]
        if turn.is_working and is_affected:
            yield (
                f"The {session.agent} session is still working, or was stopped in mid-turn."
                " If it is working, stop it first, or it may change these files again."
            )


def _pushed(step: Change) -> int:
    """Return how many of the commits that a step takes off a branch are on a remote."""
    role, name, folder = step.key
    if role is not Role.REF or not name.startswith("refs/heads/") or not step.before.mode:
        return 0
    remaining = [step.after.blob]
    if not step.after.mode:
        remaining = [f"--exclude={name.removeprefix('refs/heads/')}", "--branches"]
    counting = ("rev-list", "--count", step.before.blob, "--not", *remaining)
    with suppress(git.GitFailed):
        repository = GitFolder(folder)
        return int(repository.run(*counting)) - int(repository.run(*counting, "--remotes"))
    return 0
