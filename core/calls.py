"""The frozen values that the stages pass along."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

UNKNOWN = "\ufffc"
"""Stands in a word or a path for any part whose value only running the call would tell."""

MAX_PATH = 4096


class Span(NamedTuple):
    start: int
    end: int


class Session(NamedTuple):
    """One conversation of one agent. Subagents share their parent's."""

    agent: str
    id: str


class Kind(StrEnum):
    SHELL = "shell"
    READ = "read"
    WRITE = "write"
    EDIT = "edit"
    SEARCH = "search"
    MCP = "mcp"
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class Call:
    """A tool call, in no agent's format. What may hold a secret stays out of its repr."""

    session: Session
    cwd: str
    tool: str
    kind: Kind
    command: str = field(repr=False)
    """The shell line, the file's path, or any other tool's arguments as JSON."""
    written: str = field(default="", repr=False)
    """The text that a write or an edit puts in the file."""
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The few variables of the agent's that came with the call."""
    tool_call_id: str | None = None
    parent_call: str | None = None
    subagent: str | None = None
    transcript: str | None = None
    has_dialog: bool = False
    """The agent can put a question to a person by itself."""


@dataclass(frozen=True, slots=True)
class OwnPrompt:
    """The agent is showing its own permission dialog for a call."""

    call: Call


@dataclass(frozen=True, slots=True)
class CallFinished:
    call: Call
    failed: bool


@dataclass(frozen=True, slots=True)
class UserPrompt:
    session: Session
    cwd: str
    text: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class SessionStarted:
    session: Session
    cwd: str
    cause: str
    afresh: bool
    """False when the session merely goes on, as after a compaction."""


@dataclass(frozen=True, slots=True)
class TurnEnded:
    session: Session


@dataclass(frozen=True, slots=True)
class SessionEnded:
    session: Session


@dataclass(frozen=True, slots=True)
class Heartbeat:
    """An event that changes nothing. Its reply can still carry the session's mode."""

    session: Session


Event = (
    Call
    | OwnPrompt
    | CallFinished
    | UserPrompt
    | SessionStarted
    | TurnEnded
    | SessionEnded
    | Heartbeat
)


def session_of(event: Event) -> Session:
    return event.call.session if isinstance(event, OwnPrompt | CallFinished) else event.session


class Level(StrEnum):
    ASK = "ask"
    DENY = "deny"


@dataclass(frozen=True, slots=True)
class Match:
    rule: str
    level: Level
    summary: str
    source: str = field(repr=False)
    """The part of the call that matched: a whole simple command, or a path."""
    span: Span | None = None
    """Where that part stands in the call's command."""
    firm: bool = False
    """No mode lifts it."""


class Mode(StrEnum):
    NORMAL = "normal"
    YOLO = "yolo"


class Outcome(StrEnum):
    ALLOWED = "allowed"
    BLOCKED = "blocked"
    STOPPED = "stopped"
    ABANDONED = "abandoned"
    DEFERRED = "deferred"
    WAITING = "waiting"


class Decider(StrEnum):
    NONE = "none"
    RULE = "rule"
    PERSON = "person"
    SESSION = "session"
    YOLO = "yolo"
    TIMEOUT = "timeout"
    NO_CONSOLE = "no-console"


@dataclass(frozen=True, slots=True)
class Verdict:
    outcome: Outcome
    decided_by: Decider = Decider.NONE
    reason: str = field(default="", repr=False)
    """What the agent is told."""
    without_mode: Level | None = None
    """What would have happened, had a mode not let the call through."""

    @property
    def approves(self) -> bool:
        """Someone passed the whole call. Merely matching nothing widens no permission."""
        return self.outcome is Outcome.ALLOWED and self.decided_by is not Decider.NONE


NO_OPINION = Verdict(Outcome.ALLOWED)
WAITING = Verdict(Outcome.WAITING)
ABANDONED = Verdict(Outcome.ABANDONED, reason="bouncer lost touch with this call. It did not run.")
LEFT_TO_DIALOG = Verdict(Outcome.DEFERRED)
