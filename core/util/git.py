"""Ask git about a repository that may be hostile. It runs no program that its config names."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from functools import cache

from bouncer.core.calls import MAX_PATH
from bouncer.core.errors import Problem
from bouncer.core.util.files import open_regular

LEAST_VERSION = (2, 32)
"""Before 2.31, git silently ignores the settings that keep a repository's programs from running."""

_VERSION_SECONDS = 10
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "",  # a partial clone would fetch what it lacks
    "GIT_OPTIONAL_LOCKS": "0",  # or `status` writes the index
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
_INHERITED = ("HOME", "PATH", "XDG_CONFIG_HOME")
_SETTINGS = {
    "core.fsmonitor": "",  # an older git would take "false" for a program's name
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
    | {"symbolic-ref", "update-ref"}
)
_ON_A_BRANCH = "ref: refs/heads/"
_IN_A_REFTABLE = f"{_ON_A_BRANCH}.invalid"


class GitFailed(Problem):
    pass


@dataclass(frozen=True, slots=True)
class Repository:
    root: str
    """The top of the work tree."""
    common: str
    """The `.git` folder that all of its work trees share."""

    @property
    def main_root(self) -> str:
        """The top of the main work tree, or the git folder of a bare repository.

        Any folder can point at a repository, so only one that the repository points back at counts.
        """
        if self.common == f"{self.root}/.git":
            return self.root
        own = os.path.realpath(own_folder(self.root))
        common = os.path.realpath(self.common)
        back = _pointer(own, "gitdir")
        is_listed = os.path.dirname(own) == f"{common}/worktrees"
        if is_listed and back and os.path.realpath(back) == os.path.realpath(f"{self.root}/.git"):
            return common.removesuffix("/.git")
        return self.root

    def head(self) -> str:
        """Return the line in HEAD, which names a branch or a commit, or "" if it cannot be read."""
        with suppress(OSError), open_regular(os.path.join(own_folder(self.root), "HEAD")) as file:
            return os.fsdecode(file.readline(4096)).strip()
        return ""

    def branch(self) -> str:
        """Return the branch that is checked out, without running git. With none, return ""."""
        head = self.head()
        if head.startswith(_ON_A_BRANCH) and head != _IN_A_REFTABLE:
            return head.removeprefix(_ON_A_BRANCH)
        return ""

    def worktrees(self) -> list[str]:
        """Return the top of each work tree, the main one first."""
        tops = [os.path.dirname(self.common)] if self.common.endswith("/.git") else []
        with suppress(OSError), os.scandir(f"{self.common}/worktrees") as entries:
            links = [_pointer(entry.path, "gitdir") for entry in entries]
            # Only a link that points back counts, so that none can claim a folder such as home.
            tops += [os.path.dirname(link) for link in links if link and os.path.isfile(link)]
        return list(dict.fromkeys([*tops, self.root]))


def find(folder: str) -> Repository | None:
    """Return the repository that `folder` lies in, without running git. It need not exist."""
    if len(folder) > MAX_PATH:  # nothing deeper can be looked at
        folder = os.path.dirname(folder[:MAX_PATH])
    while not os.path.exists(os.path.join(folder, ".git")):
        if (parent := os.path.dirname(folder)) == folder:
            return None
        folder = parent
    own = own_folder(folder)
    return Repository(folder, _pointer(own, "commondir") or own)


def own_folder(root: str) -> str:
    """Return the git folder that holds a work tree's index and HEAD, without running git."""
    return _pointer(root, ".git") or os.path.join(root, ".git")


def _pointer(folder: str, name: str) -> str | None:
    """Return the path that one of git's one-line files holds."""
    path = os.path.join(folder, name)
    if not os.path.isfile(path):  # the usual case, and quicker to find out than by opening
        return None
    with suppress(OSError), open_regular(path) as file:
        target = os.fsdecode(file.readline(4096)).removeprefix("gitdir:").strip()
        return os.path.normpath(os.path.join(folder, target))
    return None


def program(path: str | None = None) -> str:
    """Return the git on `path` or PATH. Raise `GitFailed` if there is none, or it is too old."""
    if not (found := shutil.which("git", path=path)):
        raise GitFailed("git is not installed")
    found = os.path.abspath(found)
    try:
        version = _version(found, os.stat(found).st_mtime_ns)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GitFailed(f"cannot run git: {error}") from None
    if version < LEAST_VERSION:
        least, actual = (".".join(map(str, each)) for each in (LEAST_VERSION, version))
        raise GitFailed(f"git {least} or later is needed, and {found} is {actual}")
    return found


def obstacle(path: str | None = None) -> str | None:
    """Return why git cannot be used, or None if it can. The first call starts a process."""
    try:
        program(path)
    except GitFailed as failure:
        return str(failure)
    return None


@cache
def _version(program: str, _modified: int) -> tuple[int, ...]:
    """Ask a git for its version. Its time is in the cache's key, so an upgrade counts at once."""
    variables = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    done = subprocess.run(
        [program, "--version"],
        input=b"",
        capture_output=True,
        env=variables,
        cwd="/",
        timeout=_VERSION_SECONDS,
    )
    if not (version := re.match(rb"git version (\d+(?:\.\d+)+)", done.stdout)):
        cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise GitFailed(f"{program} does not work: {cause or 'it gives no version'}")
    return tuple(map(int, version[1].split(b".")))


def run(
    folder: str,
    subcommand: str,
    *args: str,
    seconds: float = 2,
    stdin: bytes = b"",
    environment: Mapping[str, str] | None = None,
    succeeds_with: tuple[int, ...] = (0,),
) -> bytes:
    """Return what git prints, or raise `GitFailed`. This blocks, so call it off the loop."""
    settings = _SETTINGS
    if subcommand not in _NEVER_FILTER:
        settings = settings | _without_filters(folder, seconds, environment)
    variables = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    variables |= {**_ENVIRONMENT, **(environment or {}), "GIT_CONFIG_COUNT": str(len(settings))}
    for index, (key, value) in enumerate(settings.items()):
        variables |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    argv = [program(), "-C", folder, subcommand, *_OPTIONS.get(subcommand, ()), *args]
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


@dataclass(frozen=True)
class Queries:
    """The common questions to git in one folder. Each blocks, and may raise `GitFailed`."""

    folder: str
    _: KW_ONLY
    seconds: float = 2
    """The time limit for each command."""

    def run(self, subcommand: str, *args: str, stdin: bytes = b"", may_fail: bool = False) -> bytes:
        """Return what git prints. With `may_fail`, status 1 is an answer and not a failure."""
        statuses = (0, 1) if may_fail else (0,)
        return run(
            self.folder,
            subcommand,
            *args,
            seconds=self.seconds,
            stdin=stdin,
            succeeds_with=statuses,
        )

    def text(self, subcommand: str, *args: str) -> str:
        """Return what git prints, as text for a person or a model to read."""
        return self.run(subcommand, *args).decode(errors="replace")

    def line(self, subcommand: str, *args: str) -> str:
        """Return git's exact answer without its line break, or "" if it has none."""
        return os.fsdecode(self.run(subcommand, *args, may_fail=True)).removesuffix("\n")

    def resolve(self, revision: str) -> str:
        """Return the id of the object that a revision names, or "" if it names none."""
        return self.line("rev-parse", "-q", "--verify", "--end-of-options", revision)

    def commit(self, revision: str) -> str:
        """Return the id of the commit that a revision leads to, or "" if there is none."""
        if revision.startswith(":/"):  # a search, which would take the suffix for its pattern
            return self.resolve(revision)
        return self.resolve(("@{-1}" if revision == "-" else revision) + "^{commit}")

    def empty_tree(self) -> str:
        return self.line("hash-object", "-t", "tree", os.devnull)

    def own_folder(self) -> str:
        """Return this work tree's own git folder, which holds its index and its HEAD."""
        return self.line("rev-parse", "--absolute-git-dir")

    def branch(self) -> str:
        """Return the full name of the branch that is checked out, or "" if none is."""
        return self.line("symbolic-ref", "-q", "HEAD")


def names(output: bytes) -> list[str]:
    """Split what a command printed under `-z` into its entries."""
    return [os.fsdecode(name) for name in output.split(b"\0") if name]


def _without_filters(
    folder: str, seconds: float, environment: Mapping[str, str] | None
) -> dict[str, str]:
    """Return settings that empty each configured filter. git has no switch for them all."""
    query = ("-z", "--name-only", "--get-regexp", r"^filter\.")
    keys = run(
        folder, "config", *query, seconds=seconds, environment=environment, succeeds_with=(0, 1)
    )
    return {key: "false" if key.endswith(".required") else "" for key in names(keys)}
