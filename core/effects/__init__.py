"""What a call would do, whichever tool does it. Rules are written against these effects."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from bouncer.core.calls import Span
from bouncer.core.shell.commands import Command


class Act(Enum):
    # Done to a path
    READ = auto()
    READ_TREE = auto()
    """Of the contents of everything in a folder."""
    READ_COMMITTED = auto()
    """Of the path as it is in git's history."""
    WRITE = auto()
    WRITE_TREE = auto()
    WRITE_RAW = auto()
    COPY_INTO = auto()
    """Of files whose names the line does not give."""
    MAKE_FOLDER = auto()
    LINK_TO = auto()
    MOVE = auto()
    DELETE = auto()
    DELETE_TREE = auto()
    EMPTY_TREE = auto()
    DELETE_FOUND = auto()
    TRASH = auto()
    WIPE = auto()
    """Of a file's contents, as by `shred` or `truncate`."""
    PRUNE_TREE = auto()
    """Of whatever another folder lacks, as by `rsync --delete`."""
    CHANGE_ACCESS = auto()
    CHANGE_TREE_ACCESS = auto()
    OPEN_TO_ALL = auto()
    FORMAT = auto()
    CHECK_OUT = auto()
    """Of a name that is a branch, unless there is such a file."""

    # Done to the machine
    ELEVATE = auto()
    POWER_OFF = auto()
    ERASE_DISK = auto()
    RUN_DOWNLOAD = auto()
    RUN_OPAQUE = auto()
    OPEN_SHELL = auto()
    DISARM_BOUNCER = auto()
    DROP_CRONTAB = auto()
    KILL_ALL = auto()
    FORK_BOMB = auto()
    INSTALL_GLOBALLY = auto()
    CHANGE_SYSTEM = auto()
    """Its services, accounts, firewall, installed packages, backups or protections."""

    # Done with secrets
    PRINT_TOKEN = auto()
    PRINT_ENVIRONMENT = auto()
    SEND_SECRET = auto()

    # Done to a repository
    CLEAN_UNTRACKED = auto()
    RESET_HARD = auto()
    CHECK_OUT_OVER_CHANGES = auto()
    RESTORE_OVER_CHANGES = auto()
    DISCARD_WORK = auto()
    """In a spelling that has no act of its own, such as `read-tree --reset -u`."""
    DROP_STASH = auto()
    FORCE_DELETE_BRANCH = auto()
    FORCE_REMOVE_WORKTREE = auto()
    FORCE_REMOVE_TRACKED = auto()
    REWRITE_HISTORY = auto()
    PRUNE_HISTORY = auto()
    DELETE_REF = auto()
    REWRITE_REMOTE = auto()
    DELETE_REMOTE_REF = auto()

    # Done to a service
    PUBLISH = auto()
    DELETE_ON_FORGE = auto()
    DROP_DATA = auto()
    RESET_DATABASE = auto()
    DELETE_IN_CLOUD = auto()
    DELETE_IN_CLUSTER = auto()
    DESTROY_INFRASTRUCTURE = auto()
    DELETE_CONTAINER_DATA = auto()
    DELETE_OVER_HTTP = auto()


@dataclass(frozen=True, slots=True)
class Effect:
    act: Act
    path: str = ""
    """Absolute, but otherwise as it was typed."""
    is_glob: bool = False
    only: tuple[str, ...] = ()
    """Of what lies in the folder, it reaches only what has a name like one of these globs."""


@dataclass(frozen=True, slots=True)
class Step:
    """One part of a call, such as a simple command, with its effects."""

    source: str = field(repr=False)
    span: Span
    effects: tuple[Effect, ...]
    command: Command | None = field(default=None, repr=False)
    """None for a file tool's call."""
    second_opinion: bool = False
    """Only the second reader saw it."""

    @property
    def host(self) -> str:
        return self.command.host if self.command else ""


class Reading(NamedTuple):
    steps: tuple[Step, ...]
    wanted: tuple[str, ...]
    """The scripts that the line runs, whose text was not given."""
