"""The way in to rewind, for the commands and the console. Every method blocks."""

import os
import sys
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace

from bouncer.core.errors import Problem, describe
from bouncer.core.settings.undo import MB, UndoSettings
from bouncer.core.undo.checkpoints.journal import Journal
from bouncer.core.undo.checkpoints.model import Change, Checkpoint, Occasion, Role
from bouncer.core.undo.checkpoints.recorder import Recorder
from bouncer.core.undo.checkpoints.scope import not_protected
from bouncer.core.undo.checkpoints.tables import ProjectRow
from bouncer.core.undo.notes import RewindNotes
from bouncer.core.undo.rewind import applying, cautions, diffs, selection
from bouncer.core.undo.rewind.applying import is_out_of_room
from bouncer.core.undo.rewind.diffs import LineCount
from bouncer.core.undo.rewind.plan import Request, RewindPlan
from bouncer.core.undo.rewind.planning import Planner
from bouncer.core.undo.rewind.present import Present
from bouncer.core.undo.rewind.selection import LISTS_THEM, Paths, Selection
from bouncer.core.undo.rewind.timeline import Difference, Timeline
from bouncer.core.undo.store import SnapshotStore
from bouncer.core.undo.writing import remove_draft
from bouncer.core.util import git
from bouncer.core.util.folders import Folders
from bouncer.core.util.paths import is_within

_RECENT_TURNS = 20
_WAYS_ON = "`bouncer rewind` finishes it, and `bouncer rewind --redo` takes it back."


class Rewinder:
    def __init__(self, folders: Folders, settings: UndoSettings) -> None:
        self.store = SnapshotStore(folders)
        # The turn to take back may be the very one that made the project too large.
        self._settings = settings.model_copy(update={"max_files": sys.maxsize})

    # Reading

    def roots(self) -> list[str]:
        """Return the projects that have checkpoints, the latest first."""
        return [project.root for project in self._projects() if project.version]

    def root_for(self, folder: str) -> str | None:
        """Return the innermost project with checkpoints that a folder lies in, or None."""
        folder = os.path.realpath(folder)
        return max(
            (root for root in self.roots() if is_within(folder, root)), key=len, default=None
        )

    def gaps(self, root: str) -> list[str]:
        """Return sentences on what is not protected in a project, and why."""
        if self.store.is_out_of_room:  # which cannot be written to the journal
            return [not_protected(root, f"the disk of {self.store.path} is full")]
        return [gap for p in self._projects() if p.root == root for gap in p.all_gaps]

    def revision(self) -> int:
        """Return a number that changes whenever a timeline does."""
        with closing(Journal(self.store)) as journal:
            if not journal.path.exists():
                return 0
            with journal.reading() as tables:
                return tables.last_seq()

    def timeline(self, root: str) -> Timeline:
        for project in self._projects():
            if project.root == root:
                with closing(Journal(self.store)) as journal, journal.reading() as tables:
                    return Timeline(root, tables.events(project.id))
        return Timeline(root, [])

    def timeline_now(self, root: str) -> Timeline:
        """Return the timeline, after a checkpoint if the last call has had none since it began."""
        timeline = self.timeline(root)
        if all(call.span.end for call in timeline.calls[-1:]):
            return timeline
        try:
            with self._checkpointed(root):
                return self.timeline(root)
        except Problem:
            return timeline

    def counts_of(
        self, root: str, result: Checkpoint
    ) -> tuple[str, dict[str, int], list[str]] | None:
        """Return the record's id, the counts and the files of a result's call, if it has any."""
        with closing(Journal(self.store)) as journal, journal.reading() as tables:
            events = [
                event
                for project in tables.projects()
                if project.root == root
                for event in tables.events(project.id, tables.start_of(project.id, result))
            ]
        call = next(iter(Timeline(root, events).calls), None)
        if not (call and call.event.correlation_id == result.correlation_id and call.files):
            return None
        counts = list(filter(None, self.line_counts(call.files)))
        added, removed = sum(c.added for c in counts), sum(c.removed for c in counts)
        totals = {"files": len(call.files), "added": added, "removed": removed}
        return call.record_id, totals, [file.path for file in call.files]

    def line_counts(self, files: Sequence[Difference]) -> list[LineCount | None]:
        return diffs.line_counts(self.store, files)

    def patch(self, file: Difference) -> list[str]:
        return diffs.patches(self.store, [file])[0]

    # Planning

    def plan(
        self, root: str, id_: str | None = None, *, paths: Sequence[str] = (), alone: bool = False
    ) -> RewindPlan:
        """Return what taking back a turn or a call would do. With no id, it is the newest turn."""
        return self.plan_for(Request(root, id_, tuple(paths), alone=alone))

    def plan_redo(self, root: str) -> RewindPlan:
        """Return what taking back the last rewind would do."""
        return self.plan_for(Request(root, redo=True))

    def plan_for(self, request: Request) -> RewindPlan:
        with self._checkpointed(request.root) as recorder:
            return self._plan(request, recorder)[0]

    def _plan(self, request: Request, recorder: Recorder) -> tuple[RewindPlan, Timeline]:
        timeline = self.timeline(request.root)
        plan = RewindPlan(request, _select(request, timeline))
        Planner(plan, timeline, Present(recorder.files, self._settings.max_call_mb * MB)).fill_in()
        plan.warnings += dict.fromkeys(cautions.warnings(plan, timeline))
        plan.warnings += cautions.outside(plan, self.store.snapshots())
        plan.kept = cautions.kept(plan, timeline)
        return plan, timeline

    # Rewinding

    def apply(self, shown: RewindPlan, *, record_id: str = "", command: str = "") -> list[str]:
        """Rewind as the person was shown, and return what could not be restored, with the causes.

        The steps are in the journal before the first is taken, so a kill loses nothing.
        """
        with self._checkpointed(shown.root) as recorder:
            plan, timeline = self._plan(shown.request, recorder)
            try:
                _check_is_as_shown(plan, shown)
                applying.check_git_is_idle(plan.steps)
                applying.save_replaced(self.store, plan.steps, recorder.files)
                self._tell_agents(plan, timeline)
                intent = _intent(plan, record_id or uuid.uuid4().hex, command)
                recorder.record(intent)
            except (Problem, OSError) as error:
                raise Problem(f"nothing was rewound: {describe(error)}") from None
            if plan.selection.follows_a_kill:
                for folder in {
                    os.path.dirname(c.key.path) for c in _on_disk(plan.selection.changes)
                }:
                    remove_draft(folder)
            try:
                failures = applying.apply_steps(self.store, plan.steps, plan.root)
                done = Checkpoint(Occasion.REWOUND, correlation_id=intent.record_id)
                # A failure gets a second try. One that is here to stay must not bar the way back.
                is_given_up = plan.selection.finishes and not any(map(is_out_of_room, failures))
                if not failures or is_given_up:
                    recorder.checkpoint(done, self._settings)
            except (Problem, OSError) as error:
                raise Problem(f"the rewind stopped ({describe(error)}). {_WAYS_ON}") from None
        return [*failures, *plan.unrestorable]

    def _tell_agents(self, plan: RewindPlan, timeline: Timeline) -> None:
        """Leave a note for the sessions that did the work, and for those that may have read it."""
        if plan.steps:
            recent = {turn.session for turn in timeline.turns[-_RECENT_TURNS:]}
            names = [file.name for file in plan.files]
            notes = RewindNotes(self.store)
            notes.leave(recent | plan.selection.sessions, names, has_git=bool(plan.git))

    @contextmanager
    def _checkpointed(self, root: str) -> Iterator[Recorder]:
        """Take a checkpoint, and let nobody take another until the block ends."""
        recorder = Recorder(self.store, root)
        with closing(recorder.journal), recorder.held():
            try:
                recorder.checkpoint(Checkpoint(Occasion.LOOK), self._settings)
            except (Problem, OSError) as error:
                why = describe(error)
                raise Problem(f"the project as it is now cannot be saved first: {why}") from None
            yield recorder

    def _projects(self) -> list[ProjectRow]:
        with closing(Journal(self.store)) as journal:
            return journal.projects()


def _select(request: Request, timeline: Timeline) -> Selection:
    if request.redo:
        return selection.of_last_rewind(timeline)
    paths = _located(request)
    if request.id is None:
        return selection.of_newest_turn(timeline, paths)
    if not (entry := timeline.find(request.id)):
        raise Problem(f"there is no turn or call {request.id!r} in this project; {LISTS_THEM}")
    return selection.of_entry(timeline, entry, paths, alone=request.alone, again=request.again)


def _located(request: Request) -> Paths:
    work_trees = {}
    for path in request.paths:
        if not is_within(path, request.root):
            raise Problem(f"{path} is not in the project {request.root}")
        if repository := git.find(path):
            work_trees[os.path.realpath(git.own_folder(repository.root))] = repository.root
    return Paths(request.paths, work_trees)


def _check_is_as_shown(plan: RewindPlan, shown: RewindPlan) -> None:
    if newer := set(plan.conflicts) - set(shown.conflicts):
        raise Problem(f"there is a new conflict: {min(newer)}")
    is_same = plan.selection.entry.id == shown.selection.entry.id
    if not is_same or _work(plan.steps) - _work(shown.steps):
        raise Problem("the agent has changed more since you were shown this; look again")


def _work(steps: Sequence[Change]) -> set[tuple[str, str]]:
    """Return what the steps are to, but for git's own files, which come and go by themselves."""
    return {step.key[1:] for step in steps if step.key.role not in (Role.REPOSITORY, Role.OBJECT)}


def _on_disk(changes: Sequence[Change]) -> list[Change]:
    return [change for change in changes if change.key.role.is_on_disk]


def _intent(plan: RewindPlan, record_id: str, command: str) -> Checkpoint:
    """Return the event that says what a rewind is about to do."""
    chosen = plan.selection
    title = command or ("bouncer rewind --redo" if chosen.undoes else "bouncer rewind")
    earlier = chosen.undoes or chosen.finishes
    subject = earlier.event.subject if earlier else chosen.what
    event = Checkpoint(
        Occasion.REWIND, None, record_id, title, summary=plan.headline, subject=subject
    )
    if killed := chosen.finishes:
        return replace(
            event,
            takes=killed.event.takes,
            undoes=killed.event.undoes,
            finishes=killed.event.record_id,
            changes=_joined(killed.changes, plan),
        )
    if chosen.undoes:
        return replace(event, undoes=chosen.undoes.event.record_id, changes=plan.steps)
    return replace(event, takes=tuple(plan.takes), changes=plan.steps)


def _joined(first: Sequence[Change], plan: RewindPlan) -> list[Change]:
    """Return a killed rewind's steps, with any newer file that finishing it replaces."""
    steps = {step.key: step for step in first}
    steps |= {step.key: step for step in plan.steps if step.before.blob or step.key not in steps}
    return list(steps.values())
