"""The files that a call would destroy and that no checkpoint or snapshot can hold.

A rule asks about these, so this runs before the verdict. `steps_at_risk` is the cheap test that
nearly every call fails, and only `unsaved_files` walks folders or asks git.
"""

import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import islice

from bouncer.core.calls import UNKNOWN, Call
from bouncer.core.effects import Act, Effect, Step
from bouncer.core.settings.undo import MB, UndoSettings
from bouncer.core.undo.checkpoints.model import is_object
from bouncer.core.undo.checkpoints.scope import is_output, may_be_output, project_limit, size_limit
from bouncer.core.undo.losses import recoverability, sqlite
from bouncer.core.undo.losses.files import COPIERS, DELETIONS
from bouncer.core.undo.losses.git_discards import DISCARDS, REF_DELETIONS
from bouncer.core.undo.losses.inventory import LineSurvey, noting_gaps
from bouncer.core.undo.losses.model import Item, Recoverability
from bouncer.core.undo.losses.survey import Survey
from bouncer.core.util import git
from bouncer.core.util.files import open_regular
from bouncer.core.util.humanize import first_names, size_of
from bouncer.core.util.paths import is_within, relative
from bouncer.core.util.project import Project

_SECONDS = 2
_CPU_SECONDS = 0.4
"""Well under the budget of a whole ruling, past which the call would be refused."""
_TOO_MANY = "there are too many files to check that each can be saved"
_MAX_NAMED = 3
_DESTROY_PATHS = {*DELETIONS, Act.COPY_INTO, Act.WRITE, Act.WRITE_RAW, Act.WRITE_TREE}
# Switching branches is too usual to hold up with questions to git.
_DISCARD_FILES = DISCARDS.keys() - REF_DELETIONS - {Act.CHECK_OUT, Act.SWITCH_BRANCH}
_READABLE_BY_ALL = stat.S_IRUSR | stat.S_IRGRP | stat.S_IROTH
_COMPILED = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"!<ar")
"""How programs and libraries begin: ELF, Mach-O, universal Mach-O and static archives."""


def why_unsaved(item: Item, settings: UndoSettings) -> str:
    """Return why a file is too large to save or cannot be read, or "" if it can be saved."""
    limit = size_limit(settings, is_ignored=item.is_ignored)
    if "/.git/" in item.path and is_object(item.path):  # history comes in large packs
        limit = project_limit(settings)
    elif item.size_to_save > limit and recoverability.is_sensitive(item.path):
        limit = size_limit(settings, is_ignored=False)
    if item.size_to_save > limit:
        return f"would pass the limit of {limit / MB:g} MB for one file"
    return "" if _is_readable(item.path, item.mode, item.size) else "cannot be read"


def steps_at_risk(call: Call, steps: Sequence[Step], settings: UndoSettings) -> list[int]:
    """Return the positions of the steps that may destroy such a file. It takes a `stat` a path."""
    if not settings.enabled or call.is_remote:
        return []
    acts = _DESTROY_PATHS
    if any(effect.act in DELETIONS for step in steps for effect in step.effects):
        acts = {*acts, Act.MOVE}  # what is moved may be deleted where it lands
    return [
        at
        for at, step in enumerate(steps)
        if not step.host
        and any(
            effect.act in _DISCARD_FILES or (effect.act in acts and _is_at_risk(effect, settings))
            for effect in step.effects
        )
    ]


def _is_at_risk(effect: Effect, settings: UndoSettings) -> bool:
    if effect.is_guess or not effect.path or UNKNOWN in effect.path or effect.path == os.devnull:
        return False
    if effect.only and all(map(may_be_output, effect.only)):  # as in a search for `*.pyc`
        return False
    if effect.is_glob:
        return True
    try:
        status = os.stat(effect.path)
    except (OSError, ValueError):
        return False
    if stat.S_ISDIR(status.st_mode):
        return effect.act not in (Act.DELETE, Act.WRITE)
    size = status.st_size
    if effect.act in DELETIONS:
        size = max(size, sqlite.largest_size(effect.path))
    is_large = size > size_limit(settings, is_ignored=True)
    return is_large or not _is_readable(effect.path, status.st_mode, size)


def _is_readable(path: str, mode: int, size: int) -> bool:
    if not (size and stat.S_ISREG(mode)) or mode & _READABLE_BY_ALL == _READABLE_BY_ALL:
        return True
    return os.access(path, os.R_OK)


def unsaved_files(
    call: Call, steps: Sequence[Step], at_risk: list[int], project: Project, settings: UndoSettings
) -> dict[Step, tuple[str, ...]]:
    """Return each step that destroys such files, with a sentence for the first few. This blocks."""
    disposable = _Disposable(call, project)
    survey = Survey(_SECONDS, skips=disposable.holds, cpu_seconds=_CPU_SECONDS)
    line, items = LineSurvey(survey, call, steps), survey.inventory.items
    suspects: dict[str, Step] = {}
    unchecked: list[Step] = []
    for at in at_risk:
        step, known = steps[at], len(items)
        if all(disposable.covers(effect) for effect in step.effects):
            continue
        if not survey.inventory.is_cut_short:
            line.add_step(at)
            with noting_gaps(survey):
                while survey.deferred_build_folders:
                    survey.delete_folder(survey.deferred_build_folders.pop())
        added = [
            path for path in islice(reversed(items), len(items) - known) if items[path].is_lost
        ]
        suspects |= dict.fromkeys(added, step)
        if survey.inventory.is_cut_short and not _only_adds(step, added, disposable):
            unchecked.append(step)
    lost = [items[path] for path in sorted(suspects)]
    sqlite.measure_companions(lost)
    lowest = size_limit(settings, is_ignored=True)
    lost = [
        item
        for item in lost
        if item.size_to_save > lowest or not _is_readable(item.path, item.mode, item.size)
        if not disposable.is_file(item.path)
    ]
    with noting_gaps(survey):
        recoverability.classify(survey, lost)
    found: dict[Step, list[str]] = {}
    for item in lost:
        why = why_unsaved(item, settings)
        if why and item.recoverability is not Recoverability.COMMITTED:
            name = relative(item.path, os.path.realpath(call.cwd))
            found.setdefault(suspects[item.path], []).append(f"{name} ({size_of(item.size)}) {why}")
    named = {step: tuple(first_names(notes, _MAX_NAMED)) for step, notes in found.items()}
    return dict.fromkeys(unchecked, (_TOO_MANY,)) | named


def _only_adds(step: Step, lost: Sequence[str], disposable: "_Disposable") -> bool:
    """Return whether a step is a copy that has not been seen to replace anything of worth."""
    is_copy = step.command is not None and step.command.program in COPIERS
    return is_copy and all(disposable.holds(os.path.dirname(path)) for path in lost)


class _Disposable:
    """Tells build output, caches, logs and temp files, whose loss needs no question."""

    def __init__(self, call: Call, project: Project) -> None:
        self._is_scratch = recoverability.scratch_test(call, project)
        self._tops = [os.path.realpath(top) for top in (project.root, call.environment["HOME"])]
        self.holds = cache(self._holds)

    def covers(self, effect: Effect) -> bool:
        """Return whether the effect is on a folder in which all is disposable."""
        is_inside = effect.is_glob and effect.act in (Act.DELETE, Act.DELETE_TREE)
        folder = os.path.dirname(effect.path) if is_inside else effect.path
        is_plain = bool(folder) and UNKNOWN not in effect.path
        return is_plain and os.path.isdir(folder) and self.holds(os.path.realpath(folder))

    def is_file(self, path: str) -> bool:
        folder, name = os.path.split(path)
        is_output_file = "." in name and may_be_output(name)  # `target` names only a folder
        return is_output_file or self.holds(folder) or _is_compiled(path)

    def _holds(self, folder: str) -> bool:
        """Return whether all in a folder is disposable, by its name or that of one above it."""
        if self._is_scratch(f"{folder}/"):
            return not any(is_within(top, folder) for top in self._tops)
        while folder != "/" and not any(is_within(top, folder) for top in self._tops):
            if _is_output_folder(folder):
                return True
            folder = os.path.dirname(folder)
        return False


def _is_output_folder(folder: str) -> bool:
    """Return whether a folder is output. `out` and its like are only if git ignores them."""
    parent, name = os.path.split(folder)
    if not may_be_output(name):
        return False
    if is_output(name, is_ignored=None):
        return True
    if not git.find(parent):
        return False
    try:
        return bool(git.Queries(parent).line("check-ignore", "--no-index", "--", f"./{name}"))
    except git.GitFailed:
        return False


def _is_compiled(path: str) -> bool:
    """Return whether a file is a compiler's output, which can have any name."""
    with suppress(OSError), open_regular(path) as file:
        return file.read(4) in _COMPILED
    return False
