"""Files that the environment or a token was saved to, and the commands that upload them."""

import posixpath
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import accumulate

from bouncer.core.calls import MAX_PATH
from bouncer.core.effects import Act, Effect, Step
from bouncer.core.effects.leaks import echoes_secret
from bouncer.core.shell.commands import Command, absolute, origins
from bouncer.core.util import lazy_regex
from bouncer.core.util.paths import is_within

SAVED_SECRETS = "saved-secrets"
"""A topic of the session's memory: the paths of such files. A new gate reads them masked."""

_PRINTS = (Act.PRINT_ENVIRONMENT, Act.PRINT_TOKEN)
_TAKES = (Act.READ, Act.READ_TREE, Act.MOVE)
_WRITES = (Act.WRITE, Act.WRITE_TREE, Act.WRITE_RAW)
_DELETES = (Act.DELETE, Act.DELETE_TREE, Act.WIPE)
_SUFFIXES = {"bzip2": ".bz2", "gpg": ".gpg", "gzip": ".gz", "xz": ".xz", "zstd": ".zst"}
_DUMPS_ENVIRONMENT = lazy_regex.pattern(
    r"^/proc/[^/]+/environ$"
    r"|(?:print|dumps?|stringify|log|puts)\((?:dict\()?(?:os\.environ|process\.env|ENV)[,)]"
)
_HIDDEN = lazy_regex.pattern(r"\[(?:masked|REDACTED)\]")
_WILDCARD = lazy_regex.pattern(r"[*?\[]")
_MAX_FILES = 32
_MAX_EFFECTS = 100


def with_uploads(steps: Sequence[Step], saved: Iterable[str]) -> Sequence[Step]:
    """Return the steps, with a `SEND_SECRET` on each that uploads such a file.

    `saved` has the files that the session's earlier calls saved.
    """
    if not any(effect.act is Act.SEND_SECRET for step in steps for effect in step.effects):
        return steps
    files = _Files(saved)
    result = []
    for step in steps:
        sent = [effect for effect in step.effects if effect.act is Act.SEND_SECRET]
        if files.include(sent):
            result.append(replace(step, effects=(*step.effects, Effect(Act.SEND_SECRET))))
        else:
            result.append(step)
        files.follow(step)
    return result


def saved_after(steps: Sequence[Step], saved: Iterable[str]) -> set[str]:
    """Return the paths of such files once the steps have run."""
    files = _Files(saved)
    for step in steps:
        files.follow(step)
    return files.paths


class _Files:
    def __init__(self, paths: Iterable[str]) -> None:
        self.paths = set(paths)
        self._carriers: list[Command] = []
        """The commands whose output holds a secret."""
        self._groups: list[Step] = []
        """The steps that redirect the output of other commands, as `{ env; } > file` does."""

    def include(self, effects: Sequence[Effect]) -> bool:
        """Return whether one of the effects is on such a file, or on a folder that holds one."""
        return any(
            _covers(effect, path) or _may_cover(effect, path)
            for path in self.paths
            for effect in effects[:_MAX_EFFECTS]
            if effect.path
        )

    def follow(self, step: Step) -> None:
        """Note the files that a step fills with a secret, and forget those that it empties."""
        command = step.command
        if not command or step.host:
            return
        if not self._carries(step, command):
            if self.paths:
                self._forget(step, command)
            if command.redirects:
                self._groups = [*self._groups[-_MAX_FILES:], step]
            return
        self._carriers = [*self._carriers[-_MAX_FILES:], command]
        around = [group for group in self._groups if _redirects_output_of(group, command)]
        written = [e.path for each in (step, *around) for e in each.effects if e.act in _WRITES]
        if suffix := _SUFFIXES.get(command.program):
            written += [absolute(arg.text + suffix, command.cwd) for arg in command.args]
        for path in written:
            is_file = len(path) < MAX_PATH and not path.startswith("/dev/")
            if is_file and len(self.paths) < _MAX_FILES:
                self.paths.add(posixpath.normpath(path))

    def _carries(self, step: Step, command: Command) -> bool:
        if any(effect.act in _PRINTS for effect in step.effects) or echoes_secret(command):
            return True
        if any(_DUMPS_ENVIRONMENT.search(arg.text, 0, MAX_PATH) for arg in command.args[:8]):
            return True
        if self._carriers:
            feeders = origins([*command.args, *filter(None, [command.stdin])])
            if any(feeder in self._carriers for feeder in (*feeders, *command.lineage)):
                return True
        if not self.paths:
            return False
        taken = [effect for effect in step.effects if effect.act in _TAKES]
        if command.program in _SUFFIXES:
            taken += [Effect(Act.READ, absolute(arg.text, command.cwd)) for arg in command.args]
        return self.include(taken)

    def _forget(self, step: Step, command: Command) -> None:
        gone = [effect for effect in step.effects[:_MAX_EFFECTS] if effect.act in _DELETES]
        for redirect in command.redirects[:_MAX_EFFECTS]:
            if redirect.operator == ">":
                gone.append(Effect(Act.WIPE, absolute(redirect.target.text, command.cwd)))
        self.paths = {path for path in self.paths if not any(_covers(e, path) for e in gone)}


def _covers(effect: Effect, path: str) -> bool:
    named = posixpath.normpath(effect.path[:MAX_PATH])
    return is_within(path, named) or (effect.is_glob and fnmatchcase(path, named))


def _may_cover(effect: Effect, path: str) -> bool:
    """Return whether an effect fits a path that was stored masked, whatever the mask hides."""
    start, *rest = _HIDDEN.split(path)
    if not rest:
        return False
    named = posixpath.normpath(effect.path[:MAX_PATH])
    if effect.is_glob:
        fixed = _WILDCARD.split(named, 1)[0]
        return fixed.startswith(start) or start.startswith(fixed)
    # It may name the file, or any folder on the way to it.
    ends = [*accumulate(rest[-1].split("/"), "{}/{}".format)]
    ends += [part.partition("/")[0] for part in rest[:-1] if "/" in part]
    return named.startswith(start) and named.endswith(tuple(ends))


def _redirects_output_of(group: Step, command: Command) -> bool:
    if group.command and group.command.words:
        return group.command in command.lineage
    return group.span.start <= command.span.start and command.span.end <= group.span.end
