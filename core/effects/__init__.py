"""What a call would do, whichever tool does it. Rules are written against these effects."""

from dataclasses import dataclass, field
from enum import Enum, auto

from bouncer.core.calls import Span


class Act(Enum):
    # Done to a path
    READ = auto()
    WRITE = auto()
    WRITE_TREE = auto()
    WRITE_RAW = auto()
    COPY_INTO = auto()
    """Of files whose names the line does not give."""
    LINK_TO = auto()
    MOVE = auto()
    DELETE = auto()
    DELETE_TREE = auto()
    EMPTY_TREE = auto()
    DELETE_FOUND = auto()
    FORMAT = auto()
    CHECK_OUT = auto()
    """Of a name that is a branch, unless there is such a file."""

    # Done to the machine
    ELEVATE = auto()
    POWER_OFF = auto()
    ERASE_DISK = auto()
    RUN_DOWNLOAD = auto()
    DISARM_BOUNCER = auto()

    # Done to a repository or a service
    CLEAN_UNTRACKED = auto()
    RESET_HARD = auto()
    CHECK_OUT_OVER_CHANGES = auto()
    RESTORE_OVER_CHANGES = auto()
    DROP_STASH = auto()
    REWRITE_REMOTE = auto()
    DELETE_REMOTE_REF = auto()
    PUBLISH = auto()
    DELETE_ON_FORGE = auto()


@dataclass(frozen=True, slots=True)
class Effect:
    act: Act
    path: str = ""
    """Absolute, but otherwise as it was typed."""
    is_glob: bool = False


@dataclass(frozen=True, slots=True)
class Step:
    """One part of a call, such as a simple command, with its effects."""

    source: str = field(repr=False)
    span: Span
    effects: tuple[Effect, ...]
    second_opinion: bool = False
    """Only the second reader saw it."""
