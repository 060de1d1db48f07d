"""Looking at a repository that may be hostile: git runs no program that its config names."""

import os
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from bouncer.core.errors import Problem

_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "",  # a partial clone would fetch what it lacks
    "GIT_OPTIONAL_LOCKS": "0",  # or `status` writes the index
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
_INHERITED = ("HOME", "PATH", "XDG_CONFIG_HOME")
_SETTINGS = {
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "core.quotePath": "false",
    "color.ui": "false",
    "gc.auto": "0",
    "log.showSignature": "false",
    "maintenance.auto": "false",
    "submodule.recurse": "false",
}
# Looking inside a submodule would run the filters of its own config.
_DIFF_OPTIONS = ("--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty", "--submodule=short")
_OPTIONS = {
    **dict.fromkeys(
        ["diff", "diff-files", "diff-index", "diff-tree", "log", "show"], _DIFF_OPTIONS
    ),
    "status": ("--ignore-submodules=dirty",),
}
_NEVER_FILTER = frozenset(
    {"check-ignore", "config", "for-each-ref", "log", "ls-tree", "remote", "rev-list", "rev-parse"}
)


class GitFailed(Problem):
    pass


@dataclass(frozen=True, slots=True)
class Repository:
    root: str
    """The top of the work tree."""
    common: str
    """The `.git` folder that all of its work trees share."""

    def worktrees(self) -> list[str]:
        """The top of each work tree, the main one first."""
        tops = [os.path.dirname(self.common)] if self.common.endswith("/.git") else []
        with suppress(OSError), os.scandir(f"{self.common}/worktrees") as entries:
            links = [_pointer(entry.path, "gitdir") for entry in entries]
            # Only a link that points back counts, so that none can claim a folder such as home.
            tops += [os.path.dirname(link) for link in links if link and os.path.isfile(link)]
        return list(dict.fromkeys([*tops, self.root]))


def find(folder: str) -> Repository | None:
    """The repository that `folder` lies in. It starts no process, and `folder` need not exist."""
    while not os.path.exists(dot_git := os.path.join(folder, ".git")):
        if (parent := os.path.dirname(folder)) == folder:
            return None
        folder = parent
    own = _pointer(folder, ".git") or dot_git
    return Repository(folder, _pointer(own, "commondir") or own)


def _pointer(folder: str, name: str) -> str | None:
    """The path that one of git's one-line files holds."""
    path = os.path.join(folder, name)
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            target = os.fsdecode(file.readline(4096)).removeprefix("gitdir:").strip()
            return os.path.normpath(os.path.join(folder, target))
    return None


def run(
    folder: str,
    subcommand: str,
    *args: str,
    seconds: float = 2,
    stdin: bytes = b"",
    environment: Mapping[str, str] | None = None,
    succeeds_with: tuple[int, ...] = (0,),
) -> bytes:
    """What git prints. This blocks, so call it off the loop. Raises `GitFailed`."""
    settings = _SETTINGS
    if subcommand not in _NEVER_FILTER:
        settings = settings | _without_filters(folder, seconds, environment)
    variables = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    variables |= {**_ENVIRONMENT, **(environment or {}), "GIT_CONFIG_COUNT": str(len(settings))}
    for index, (key, value) in enumerate(settings.items()):
        variables |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    argv = ["git", "-C", folder, subcommand, *_OPTIONS.get(subcommand, ()), *args]
    try:
        done = subprocess.run(
            argv, input=stdin, capture_output=True, env=variables, timeout=seconds
        )
    except subprocess.TimeoutExpired:
        raise GitFailed(f"git {subcommand} took over {seconds:g} s") from None
    except (OSError, ValueError) as error:
        raise GitFailed(f"cannot run git: {error}") from None
    if done.returncode not in succeeds_with:
        cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise GitFailed(f"git {subcommand} failed: {cause or f'status {done.returncode}'}")
    return done.stdout


def names(output: bytes) -> list[str]:
    """The entries of what a command printed under `-z`."""
    return [os.fsdecode(name) for name in output.split(b"\0") if name]


def _without_filters(
    folder: str, seconds: float, environment: Mapping[str, str] | None
) -> dict[str, str]:
    """git has no switch for all filters, so each that is configured gets an empty command."""
    query = ("-z", "--name-only", "--get-regexp", r"^filter\.")
    keys = run(
        folder, "config", *query, seconds=seconds, environment=environment, succeeds_with=(0, 1)
    )
    return {key: "false" if key.endswith(".required") else "" for key in names(keys)}
