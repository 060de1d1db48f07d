"""Which folder a project's checkpoints cover, and which of its files they leave out."""

import fnmatch
import os
import re
from collections.abc import Mapping

from bouncer.core.errors import Problem
from bouncer.core.observe.zones import TEMPS
from bouncer.core.policy.disposable import is_regenerable
from bouncer.core.settings.undo import MB, UndoSettings
from bouncer.core.util.paths import is_within
from bouncer.core.util.project import Project

_LOGS = ("*.log", "*.log.[0-9]*", "log", "logs")
_is_log = re.compile("|".join(map(fnmatch.translate, _LOGS))).match
_is_ambiguous = re.compile(r"(?:_?build|coverage|dist|out|target|.*[-.]lock(?:b|\.\w+)?)\Z").match


class Unprotected(Problem):
    """A project has no checkpoints. The message says why, as in "it is the home folder"."""


def root_of(project: Project, environment: Mapping[str, str]) -> str:
    """Return the real path of the folder to checkpoint, or raise `Unprotected`.

    A repository that covers home holds dotfiles, so the session's own folder stands in for it.
    """
    home = os.path.realpath(environment.get("HOME") or "/")
    root = os.path.realpath(project.root)
    if is_within(home, root):
        root = os.path.realpath(project.start)
    if is_within(home, root):
        raise Unprotected("it is the home folder" if root == home else "it holds the home folder")
    if root in (*TEMPS, os.path.realpath(environment.get("TMPDIR") or "/")):
        raise Unprotected("it is the temp folder")
    return root


def may_be_output(name: str) -> bool:
    """Return whether a file or folder is named like build output, a cache or a log."""
    return bool(is_regenerable(name) or _is_log(name))


def is_output(name: str, *, is_ignored: bool | None) -> bool:
    """Return whether a file or folder is build output, a cache or a log, which is not saved.

    `is_ignored` is None outside a repository. Only a name that people do not give to their own
    work counts there, so `node_modules` is left out and `out` is saved.
    """
    if is_ignored is None:
        return bool(is_regenerable(name)) and not _is_ambiguous(name)
    return is_ignored and may_be_output(name)


def size_limit(settings: UndoSettings, *, is_ignored: bool) -> float:
    """Return the size in bytes of the largest file that is saved.

    Pass False for a sensitive file such as `.env`, whether or not git ignores it.
    """
    limit = min(settings.max_call_mb, project_limit(settings) / MB)
    if is_ignored:
        limit = min(limit, settings.max_ignored_mb)
    return limit * MB


def project_limit(settings: UndoSettings) -> float:
    """Return how many bytes one project's files may take, which leaves room for their history."""
    return settings.max_total_mb * MB / 2
