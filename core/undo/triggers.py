"""What a call needs saved before it runs. This runs on the loop, for every call that is let run."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from bouncer.core.agent_profiles import AGENT_PROFILES
from bouncer.core.calls import MAX_PATH, UNKNOWN, Call, Kind
from bouncer.core.effects import Act, Effect, Step
from bouncer.core.effects.safe import why_unsafe
from bouncer.core.observe.links import Links
from bouncer.core.observe.zones import zones
from bouncer.core.policy.disposable import is_scratch
from bouncer.core.policy.facts import Facts
from bouncer.core.policy.paths import Place
from bouncer.core.redaction.redactor import Redactor
from bouncer.core.settings.undo import UndoSettings
from bouncer.core.shell.git import parse_git
from bouncer.core.undo.checkpoints.model import MAX_TITLE, Checkpoint, Occasion
from bouncer.core.undo.checkpoints.scope import is_output, may_be_output
from bouncer.core.undo.losses.files import COPIERS, DELETIONS, truncations
from bouncer.core.undo.losses.git_discards import DISCARDS, root_of
from bouncer.core.undo.preview import Preview
from bouncer.core.util import git
from bouncer.core.util.paths import is_within
from bouncer.core.util.project import Project

_WRITES = {Act.WRITE, Act.WRITE_RAW, Act.WRITE_TREE}
_DISCARDS = DISCARDS.keys() - {Act.CHECK_OUT}
_MAY_DESTROY = DELETIONS | DISCARDS.keys() | _WRITES | {Act.DROP_DATA}
_CHANGES_A_PATH = DELETIONS | _WRITES | {Act.MOVE, Act.MAKE_FOLDER, Act.COPY_INTO, Act.TRASH}
_FILE_TOOLS = (Kind.WRITE, Kind.EDIT, Kind.PATCH)
_FULLY_READ = ("cp", "echo", "cat", "cd", "mkdir", "mv", "printf", "rm", "touch")
_MAX_PATHS = 2000
_NO_FILE_HAS = re.compile(f"[\0{UNKNOWN}\ud800-\udc7f\udd00-\udfff]")
"""NUL, our mark for the unknown, and the surrogates that stand for no byte."""


def has_only_reading_tool(call: Call) -> bool:
    """Return whether the call's tool changes no file, whatever its arguments."""
    profile = AGENT_PROFILES.get(call.session.agent)
    return call.kind in (Kind.READ, Kind.SEARCH) or bool(
        profile and call.tool in profile.fileless_tools
    )


def only_reads(call: Call, steps: Sequence[Step]) -> bool:
    """Return whether the call is known to change no file."""
    if call.kind is not Kind.SHELL:
        return has_only_reading_tool(call)
    return bool(steps) and all(step.command and not why_unsafe(step.command) for step in steps)


@dataclass(frozen=True)
class Release:
    """A call that is about to be let run."""

    record_id: str
    call: Call
    steps: Sequence[Step]
    project: Project
    settings: UndoSettings
    redactor: Redactor
    is_quiet: bool
    """No rule asked about it."""
    counts_on_checkpoint: bool = False
    """Autopilot approves it only if its checkpoint is taken, so even a slow one is waited for."""

    def needs_inventory(self, root: str | None) -> bool:
        """Return whether to find out what it would destroy. `root` has checkpoints.

        A quiet call is the agent's routine. It waits for that only if it may destroy something
        outside `root`, other than in temp folders and caches.
        """
        if not self.is_quiet:
            return any(e.act in _MAY_DESTROY for step in self.steps for e in step.effects)
        return any(
            not (root and _is_inside(effect, step, root)) and not self._is_disposable(effect)
            for step in self._local_steps
            for effect in step.effects
            if effect.act in DELETIONS or effect.act in _DISCARDS or _may_overwrite(effect)
        )

    @property
    def is_plainly_destructive(self) -> bool:
        """Whether the line itself shows that it deletes a file, or copies or redirects onto one."""
        return any(
            (effect.is_glob or os.path.lexists(effect.path))
            and not (may_be_output(os.path.basename(effect.path)) or self._is_disposable(effect))
            for step in self._local_steps
            for effect in _destructive_effects(step)
        )

    @property
    def changing_effects(self) -> list[Effect]:
        return [e for step in self._local_steps for e in step.effects if e.act in _CHANGES_A_PATH]

    @property
    def _local_steps(self) -> list[Step]:
        return [step for step in self.steps if not step.host]

    @cached_property
    def _facts(self) -> Facts:
        homes = (self.call.environment["HOME"],)
        return Facts(homes=homes, zones=zones(self.call, self.project, homes, Links(), []))

    def _is_disposable(self, effect: Effect) -> bool:
        if not effect.path:
            return False
        if effect.only and all(is_output(name, is_ignored=None) for name in effect.only):
            return True  # as in a search for `__pycache__`
        # Outside a repository, only its name can tell build output.
        name = os.path.basename(effect.path.rstrip("/"))
        if effect.act is Act.DELETE_TREE and is_output(name, is_ignored=None):
            return not git.find(effect.path)
        return is_scratch(Place.of(effect.path, effect.is_glob), self._facts)


def checkpoint_before(release: Release, seen: Preview | None) -> Checkpoint:
    """Return the event for the checkpoint before a call. `seen` is its inventory, if it has one."""
    call, effects = release.call, release.changing_effects
    known = [effect.path for effect in effects if _is_known(effect)]
    paths = {real for path in known[:_MAX_PATHS] for real in _real_paths(path)}
    is_foreseen = len(known) == len(effects) <= _MAX_PATHS
    if seen:
        more = list(_also_changed(seen, paths))
        paths.update(more[:_MAX_PATHS])
        is_foreseen = len(more) <= _MAX_PATHS and not seen.inventory.is_incomplete
        is_destructive = seen.plan.uses_checkpoint and bool(seen.inventory.is_examined or more)
        is_destructive |= bool(seen.plan.checkpointed)
    else:
        is_foreseen &= all(s.command and s.command.program in _FULLY_READ for s in release.steps)
        is_destructive = release.is_plainly_destructive
    if unnamed := {path for path in paths if _would_reveal_secret(path, release)}:
        paths -= unnamed
        is_foreseen = False
    return Checkpoint(
        Occasion.CALL,
        call.session,
        release.record_id,
        title=release.redactor.redact_start(_title(call), MAX_TITLE),
        correlation_id=call.correlation_id,
        paths=tuple(sorted(paths)),
        is_confined=call.kind in _FILE_TOOLS and bool(paths) and not unnamed,
        is_foreseen=is_foreseen and is_destructive,
        is_destructive=is_destructive,
        summary=release.redactor.redact(seen.headline) if seen else "",
    )


def _would_reveal_secret(path: str, release: Release) -> bool:
    """Return whether a path holds a secret, and is no file's whose name has to be saved anyway."""
    name = path.removeprefix(release.project.root)
    return release.redactor.holds_secret(name) and not os.path.lexists(path)


def _title(call: Call) -> str:
    if call.kind is Kind.SHELL:
        return call.command
    if call.kind in _FILE_TOOLS:
        return f"{call.tool} {call.command.replace(call.cwd.rstrip('/') + '/', '')}"
    return call.tool


def _also_changed(seen: Preview, named: set[str]) -> Iterator[str]:
    """Yield what an inventory adds to the named paths: what globs match, and git's discards."""
    folders = tuple(f"{path}/" for path in named)
    yield from (p for p in seen.inventory.items if not (p in named or p.startswith(folders)))
    for root in {*seen.inventory.repositories, *seen.inventory.git_states}:
        if repository := git.find(root):
            yield os.path.realpath(repository.common)


def _is_known(effect: Effect) -> bool:
    path = effect.path
    is_plain = not (effect.is_glob or _NO_FILE_HAS.search(path))
    return is_plain and path.startswith("/") and len(path) < MAX_PATH


def _real_paths(path: str) -> set[str]:
    """Return where a path is, and where it leads if it is a link."""
    folder, name = os.path.split(os.path.normpath(path))
    return {os.path.join(os.path.realpath(folder), name), os.path.realpath(path)}


def _is_inside(effect: Effect, step: Step, root: str) -> bool:
    if effect.act in _DISCARDS:
        command = step.command and parse_git(step.command)
        if not command or effect.act is Act.REMOVE_WORKTREE:
            return False
        return is_within(root_of(command) or "/", root)
    # A glob may match a link that leads out.
    return _is_known(effect) and all(is_within(path, root) for path in _real_paths(effect.path))


def _may_overwrite(effect: Effect) -> bool:
    path = effect.path
    is_there = effect.is_glob or os.path.isfile(path) or os.path.isdir(path)
    return effect.act in _WRITES and is_there and not path.startswith(("/dev/std", "/dev/fd/"))


def _destructive_effects(step: Step) -> list[Effect]:
    is_copy = step.command is not None and step.command.program in COPIERS
    destructive = [
        e for e in step.effects if e.act in DELETIONS or (is_copy and e.act is Act.WRITE)
    ]
    return destructive + [effect for effect in truncations(step) if os.path.isfile(effect.path)]
