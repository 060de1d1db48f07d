"""What a snapshot records. Contents are blobs in the store, and are known here by their ids."""

import hashlib
import json
import os
import stat
import time
from dataclasses import asdict, dataclass, field
from typing import NamedTuple, Self

from bouncer.core.undo.losses.model import ABSENT, Ref
from bouncer.core.util.paths import is_within
from bouncer.core.util.project import find_project

_ID_LENGTH = 10


def snapshot_id(call_id: str) -> str:
    return hashlib.sha256(call_id.encode(errors="replace")).hexdigest()[:_ID_LENGTH]


@dataclass(frozen=True)
class Snapshot:
    """All that a list of snapshots shows."""

    call: str
    """The id of the call in the log. An undo makes one up."""
    project: str
    command: str
    summary: str
    left_out: str = ""
    time: float = field(default_factory=time.time)
    size: int = 0

    @property
    def id(self) -> str:
        return snapshot_id(self.call)


def of_project(snapshots: list[Snapshot], folder: str) -> list[Snapshot]:
    """Return the snapshots of the folder's project. With no repository, any folder above counts."""
    project = find_project(os.path.realpath(folder))
    if project.repository:
        return [snapshot for snapshot in snapshots if snapshot.project == project.root]
    return [snapshot for snapshot in snapshots if is_within(project.root, snapshot.project)]


class State(NamedTuple):
    """What is at a path."""

    mode: int = 0
    blob: str = ABSENT
    """The id of a file's contents, or of a symlink's target."""

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)


NOTHING = State()


class SavedPath(NamedTuple):
    state: State
    after: str | None
    """The id of the content that the call left there, if that is known."""


@dataclass(frozen=True)
class SavedRepository:
    root: str
    entries: dict[str, list[str]]
    """The index entries that the call changed, as they were."""
    entries_after: dict[str, str]
    refs: list[Ref]
    index: str = ABSENT
    """The whole index file."""
    index_time: float = 0
    pack: str = ABSENT
    """The objects that the repository itself may prune."""


@dataclass
class Manifest:
    paths: dict[str, SavedPath] = field(default_factory=dict)
    repositories: list[SavedRepository] = field(default_factory=list)

    def encode(self) -> bytes:
        repositories = [asdict(repository) for repository in self.repositories]
        return json.dumps({"paths": self.paths, "repositories": repositories}).encode()

    @classmethod
    def decode(cls, content: bytes) -> Self:
        paths, repositories = map(json.loads(content).get, ("paths", "repositories"))
        return cls(
            {path: SavedPath(State(*state), after) for path, (state, after) in paths.items()},
            [
                SavedRepository(**r | {"refs": [Ref(*ref) for ref in r["refs"]]})
                for r in repositories
            ],
        )
