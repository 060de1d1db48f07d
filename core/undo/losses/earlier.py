"""What the earlier parts of a line change for a later one.

Every part is surveyed against the disk as it is now, which is not how a later part will find it.
"""

import os
import re
from collections.abc import Iterable, Iterator, Set

from bouncer.core.calls import UNKNOWN
from bouncer.core.effects import Act, Effect, Step
from bouncer.core.policy.rules import WRITES
from bouncer.core.shell.cp import COPY_PROGRAMS
from bouncer.core.shell.git import GitCommand, parse_git
from bouncer.core.undo.losses.files import DELETIONS, overwrites
from bouncer.core.undo.losses.git_discards import REF_DELETIONS, root_of
from bouncer.core.undo.losses.programs import is_read_only, name_of
from bouncer.core.undo.losses.survey import Survey

_BRING_WORK = {Act.COPY_INTO, Act.LINK_TO, Act.MOVE, Act.WRITE_TREE}
"""A step with one of these puts existing files, or links to them, where it writes."""
_LISTED_IN_FULL = {
    Act.CHECK_OUT_OVER_CHANGES,
    Act.CLEAN_UNTRACKED,
    Act.RESET_HARD,
    Act.RESTORE_OVER_CHANGES,
}
"""The git commands whose every change is in the inventory."""
_STEERS_GIT = re.compile(r"/\.git(?:config|ignore|modules)?(?:/|$)|/git/(?:config|ignore)$")


class _Places:
    """Paths, each with the name of the last command that changed it."""

    def __init__(self) -> None:
        self._at: dict[str, str] = {}
        self._under: dict[str, str] = {}

    def add(self, path: str, name: str) -> None:
        self._at[path] = name
        self._under |= dict.fromkeys(_upwards(path), name)

    def changer_of(self, paths: Iterable[str]) -> str:
        """Return a command that changed something at, in or above one of the paths, or ""."""
        for path in paths:
            if path in self._under:
                return self._under[path]
            for folder in _upwards(path):
                if folder in self._at:
                    return self._at[folder]
        return ""


class Earlier:
    """Follows a line, and notes in the survey where an earlier step makes it unsure.

    Where existing work may have been brought in a step's way, the inventory gets a gap. Where only
    the line's own output has, the counts are too low but all that is there now is listed.
    """

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._rearranged = _Places()
        self._written = _Places()
        self._reset = _Places()
        """The repositories whose index or branch a listed discard has changed."""
        self._steered_git_by = ""
        self.stash: GitCommand | None = None
        """The last command that made a stash."""

    def check_files(self, step: Step) -> None:
        """Note if what the step deletes or overwrites may differ from what is there now."""
        is_copy = step.command is not None and step.command.program in COPY_PROGRAMS
        named = [effect for effect in step.effects if effect.act in DELETIONS]
        named += _landings(step) if is_copy else overwrites(step)
        paths = [path for effect in named for path in self._spellings(effect)]
        searched = [
            path
            for effect in step.effects
            if effect.act is Act.DELETE_FOUND or (is_copy and _is_many_sources(effect))
            for path in self._spellings(effect)
        ]
        self._gap(
            self._rearranged.changer_of([*paths, *searched])
            or self._reset.changer_of([*paths, *searched])
            or self._written.changer_of(searched)
        )
        self._understate(self._written.changer_of(paths))

    def check_discard(self, git: GitCommand, root: str, acts: Set[Act]) -> None:
        """Note if what a git command discards may differ from what it would discard now."""
        self._gap(self._steered_git_by or self._rearranged.changer_of([root]))
        if acts <= REF_DELETIONS:
            return
        # A reset leaves untracked files as they are, and `clean -d` takes them wherever they lie.
        if not (Act.CLEAN_UNTRACKED in acts and git.arguments.has("-d")):
            self._gap(self._reset.changer_of([root]))
        self._understate(self._written.changer_of([root]))

    def check_push(self) -> None:
        """Note if a push may find other branches than there are now."""
        self._gap(self._steered_git_by)
        if any(loss.refs for loss in self._survey.inventory.repositories.values()):
            self._gap("git command")

    def add(self, step: Step, surveyed: Iterable[str]) -> None:
        """Take in a step's changes. `surveyed` are the paths that it added to the inventory."""
        name = "change"
        if step.command and step.command.program:
            name = name_of(step.command)
        acts = {effect.act for effect in step.effects}
        places = self._rearranged if acts & _BRING_WORK else self._written
        written = [path for effect in _landings(step) for path in self._spellings(effect)]
        for path in written:
            places.add(path, name)
        moved = [effect.path for effect in step.effects if effect.act in (Act.MOVE, Act.TRASH)]
        if any(map(_STEERS_GIT.search, (*written, *moved, *surveyed))):
            self._steered_git_by = name
        if step.command and (git := parse_git(step.command)) and not is_read_only(step.command):
            self._add_git(git, acts, name)

    def _add_git(self, git: GitCommand, acts: Set[Act], name: str) -> None:
        if acts & REF_DELETIONS:
            return
        if git.subcommand == "stash":
            self.stash = git
        root = root_of(git) or "/"
        loss = self._survey.inventory.repositories.get(root)
        if loss and acts & _LISTED_IN_FULL and not any(ref.name == "HEAD" for ref in loss.refs):
            self._written.add(root, name)
            if loss.entries or any(ref.after for ref in loss.refs):
                self._reset.add(root, name)
        else:
            self._rearranged.add(root, name)
            self._steered_git_by = name

    def _spellings(self, effect: Effect) -> set[str]:
        """Return the path as typed and as resolved, cut back to a folder where it is a pattern."""
        marks = f"[{UNKNOWN}*?[]" if effect.is_glob else UNKNOWN
        path, *pattern = re.split(marks, effect.path, maxsplit=1)
        if pattern:
            path = os.path.dirname(path) or "/"
        if not path or path.startswith("/dev/"):
            return set()
        return {
            path.rstrip("/") or "/",
            self._survey.located(path),
            self._survey.located(f"{path}/"),
        }

    def _gap(self, name: str) -> None:
        if name:
            self._survey.gap(f"the earlier {name} may change what is lost")

    def _understate(self, name: str) -> None:
        if name:
            self._survey.inventory.added_to_by = name


def _landings(step: Step) -> list[Effect]:
    """Return a step's writes. A copy into a folder has one for each name that it writes there."""
    is_copy = step.command is not None and step.command.program in COPY_PROGRAMS
    return [
        effect
        for effect in step.effects
        if effect.act in WRITES
        and not (is_copy and effect.act is Act.WRITE and os.path.isdir(effect.path))
    ]


def _is_many_sources(effect: Effect) -> bool:
    """Return whether the names that a copy writes depend on what it finds at this source."""
    return effect.act is Act.READ_TREE or (effect.is_glob and effect.act in (Act.READ, Act.MOVE))


def _upwards(path: str) -> Iterator[str]:
    """Yield a path and each folder above it."""
    while path:
        yield path
        path = path.rpartition("/")[0]
    yield "/"
