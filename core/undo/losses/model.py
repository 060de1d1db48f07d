"""The inventory of what a call would destroy. The preview words it, and the snapshot saves it."""

import stat
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from bouncer.core.util.humanize import first_few

ABSENT = ""
"""In place of an object's id: there is no such file, index entry or ref."""
STASH = "refs/stash"


class Fate(Enum):
    """What the call does to a path."""

    DELETED = auto()
    OVERWRITTEN = auto()
    MOVED_OR_CREATED = auto()
    """Nothing is lost, but an undo must put it back: the source of a move, or a vacant path."""


class Recoverability(Enum):
    """Whether a file could be had again without a snapshot."""

    UNIQUE = auto()
    """git cannot restore it."""
    COMMITTED = auto()
    IGNORED = auto()
    BUILD_OUTPUT = auto()
    """Ignored, and made by a tool that can make it again."""


@dataclass(slots=True)
class Item:
    """One path that the call changes."""

    path: str
    fate: Fate
    mode: int = 0
    """As `lstat` gives it, or 0 where there is nothing yet."""
    size: int = 0
    after: str | None = ABSENT
    """The id of the content that the call leaves there. None if that is not known."""
    recoverability: Recoverability = Recoverability.UNIQUE
    is_scratch: bool = False
    """It lies in a temp folder or a tool's cache, outside the project."""
    modified_ns: int = 0
    companion_size: int = 0
    """The size of the largest file of the SQLite database that this file is part of."""

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode) or stat.S_ISLNK(self.mode)

    @property
    def is_lost(self) -> bool:
        return self.is_file and self.fate is not Fate.MOVED_OR_CREATED

    @property
    def is_ignored(self) -> bool:
        return self.recoverability in (Recoverability.IGNORED, Recoverability.BUILD_OUTPUT)

    @property
    def size_to_save(self) -> int:
        """The size that a limit for one file applies to. Half a database is of no use."""
        return max(self.size, self.companion_size)


class Ref(NamedTuple):
    name: str
    value: str
    """An object's id or, for HEAD, perhaps a branch's full name."""
    after: str | None = ABSENT
    """Its value after the call, or None if that is not known."""
    message: str = ""
    """A stash's message."""
    height: int = 0
    """How many stashes lie under this one."""


class Commit(NamedTuple):
    id: str
    author: str
    subject: str


@dataclass
class RepositoryLoss:
    root: str
    entries: dict[str, str] = field(default_factory=dict)
    """The names whose index entries change, each with the id that it gets."""
    staged: set[str] = field(default_factory=set)
    """The names in `entries` whose staged content is in no commit."""
    refs: list[Ref] = field(default_factory=list)
    commits: list[Commit] = field(default_factory=list)
    """The commits that no branch or tag will lead to."""
    staged_blobs: list[str] = field(default_factory=list)
    """The ids of the content of `staged`."""
    size: int = 0
    """The size of the objects behind `staged` and `refs`."""


class RemoteLoss(NamedTuple):
    branch: str
    commits: list[Commit]
    is_deleted: bool


@dataclass
class Inventory:
    items: dict[str, Item] = field(default_factory=dict)
    build_folders: list[str] = field(default_factory=list)
    """Deleted folders that git ignores whole. A tool can make them again."""
    outputs: set[str] = field(default_factory=set)
    """The items, and the folders above them, that are build output, caches or logs."""
    repositories: dict[str, RepositoryLoss] = field(default_factory=dict)
    git_states: dict[str, str] = field(default_factory=dict)
    """By repository, what it changes there that a checkpoint holds and a snapshot cannot."""
    rewrites_history: bool = False
    remotes: list[RemoteLoss] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    """The profiles, contexts and hosts that it would hit."""
    not_undoable: list[str] = field(default_factory=list)
    """What it changes that no snapshot reaches."""
    altered: list[str] = field(default_factory=list)
    """The paths that it moves, adds to or gives another mode. A snapshot leaves those out."""
    gaps: list[str] = field(default_factory=list)
    """Why more may be lost than is listed."""
    unread: list[str] = field(default_factory=list)
    """The programs that it runs, and whose changes cannot be told from the line."""
    added_to_by: str = ""
    """An earlier command whose own output a later one may destroy too, which is not counted."""
    is_examined: bool = False
    """It has a part that destroys local things, whether or not any are there."""
    is_overstated: bool = False
    """Less may be lost than is listed."""
    is_cut_short: bool = False
    """Counting stopped at a limit."""

    @property
    def unknowns(self) -> list[str]:
        """Every reason why more of what is there now may be lost than is listed."""
        if programs := list(dict.fromkeys(self.unread)):
            return [*self.gaps, f"bouncer cannot tell what {first_few(programs)} would change"]
        return self.gaps

    @property
    def is_incomplete(self) -> bool:
        """The counts may be too low."""
        return bool(self.unknowns or self.added_to_by or self.is_cut_short)

    @property
    def lost_files(self) -> list[Item]:
        return [item for item in self.items.values() if item.is_lost]
