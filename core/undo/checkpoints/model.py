"""What the journal holds: the events of a project, each with the changes seen since the last."""

import re
import time
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from typing import NamedTuple

from bouncer.core.agent_profiles import is_notice, notice_in_words
from bouncer.core.calls import Session
from bouncer.core.undo.snapshot import State

MAX_TITLE = 300
SKIPPED = "-"
"""In place of a blob's id: build output, a cache or a log, which is never saved."""
UNSAVED = "?"
"""Starts a name for contents that are not in the store, which still tells two versions apart."""
SQLITE_COMPANIONS: tuple[str, ...] = ("-wal", "-journal", "-shm")
_OBJECT = re.compile(r".*/objects/(?:[0-9a-f]{2}/[0-9a-f]{38,}|pack/[^/]+)", re.DOTALL)


def is_saved(state: State) -> bool:
    """Return whether the store holds all that is needed to make a path so again."""
    return not state.blob.startswith((SKIPPED, UNSAVED))


def is_object(path: str) -> bool:
    """Return whether a path in a git folder is a file of objects, loose or packed."""
    return bool(_OBJECT.fullmatch(path))


def database_files(path: str) -> list[str]:
    """Return the files that would make up one SQLite database with this one, the main one first."""
    suffixes = SQLITE_COMPANIONS
    if "." not in path.rpartition("/")[2]:  # `trip-journal` is more likely someone's own file
        suffixes = ("-wal", "-shm")
    if path.endswith(suffixes):
        path = path.rpartition("-")[0]
    return [path, *(path + suffix for suffix in suffixes)]


class Role(IntEnum):
    """What a change is to. The values are stored."""

    FILE = 0
    """A file, link or folder of the project's."""
    OUTPUT = 1
    """Build output that was deleted. It is listed only to say that it cannot come back."""
    GIT_FILE = 2
    """A file in a git folder that is put back whole, such as HEAD or MERGE_HEAD."""
    REPOSITORY = 3
    """A file of a git folder that was made or deleted as a whole."""
    OBJECT = 4
    """A file of objects that git has tidied away, and which an older commit may need."""
    REF = 5
    INDEX = 6
    STASH = 7

    @property
    def is_on_disk(self) -> bool:
        """Whether it is a path on disk. The others are entries in one of git's own lists."""
        return self < Role.REF


class Key(NamedTuple):
    """Something that can change."""

    role: Role
    path: str
    """An absolute path, or else the name of a ref, an index entry or a stash's commit."""
    git_folder: str = ""


def listed(value: str) -> State:
    """Return the state of an entry in one of git's lists. An empty value means no entry."""
    return State(1, value) if value else State()


class Change(NamedTuple):
    key: Key
    before: State
    after: State
    id: int = 0
    """Its place in the journal, which grows with time."""
    seq: int = 0
    """The event at which it was seen."""
    old_size: int = 0
    born: float = 0
    """When the file that is new at the path was made, unless it was in the project before."""


class Occasion(StrEnum):
    """Why an event is in the journal. The values are stored."""

    PROMPT = "prompt"
    CALL = "call"
    RESULT = "result"
    TURN_END = "turn-end"
    SESSION_END = "session-end"
    LOOK = "look"
    """A checkpoint for no agent's sake, as before a rewind. It is kept only if it saw a change."""
    REWIND = "rewind"
    """No checkpoint. Its changes are those that a rewind is about to make."""
    REWOUND = "rewound"
    """The checkpoint after a rewind, which shows that the rewind ran to its end."""


ENDS = (Occasion.TURN_END, Occasion.SESSION_END)


@dataclass(frozen=True)
class Checkpoint:
    """One event in a project's journal. Its fields are stored."""

    occasion: Occasion
    session: Session | None = None
    record_id: str = ""
    """The id of the prompt or the call in the log. A rewind makes one up."""
    title: str = ""
    """The start of the prompt or the command, redacted."""
    correlation_id: str = ""
    """What ties a call to its result."""
    paths: tuple[str, ...] = ()
    """The real paths that a call is known to change."""
    is_confined: bool = False
    """The call is a file tool's, and changes nothing but its `paths`."""
    is_foreseen: bool = False
    """The call's line was read in full, and it should change nothing but its `paths`."""
    is_destructive: bool = False
    """The call was seen to delete, replace or discard something."""
    summary: str = ""
    """The headline of the call's preview, or of the rewind."""
    gap: str = ""
    """Why this checkpoint may not show the project as it was at the event."""
    is_missed: bool = False
    """The checkpoint failed or was put off, so the next one has its changes."""
    left_out: tuple[str, ...] = ()
    """Those of a file tool's `paths` that count as build output, and so are not saved."""
    busy: tuple[str, ...] = ()
    """The folders inside the project in which other sessions were at work."""
    subject: str = ""
    """The words for the turn or call that a rewind, or its redo, is about."""
    takes: tuple[int, ...] = ()
    """The ids of the changes that a rewind takes back."""
    finishes: str = ""
    """The `record_id` of the rewind that was killed, and whose place this one takes."""
    undoes: str = ""
    """The `record_id` of the earlier rewind that this one takes back."""
    time: float = field(default_factory=time.time)
    seq: int = 0
    changes: list[Change] = field(default_factory=list)


def turn_title(prompt: str) -> str:
    """Return the prompt, or words for it if the agent sent it to itself."""
    return f"(notice) {notice_in_words(prompt)}" if is_notice(prompt) else prompt
