"""The frozen values that the stages pass along."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

UNKNOWN = "\ufffc"
"""Stands in a word or a path for any part whose value only running the call would tell."""

MAX_PATH = 4096

SessionMemory = Mapping[str, Mapping[str, Any]]
"""What ruling may know of a session's past: the entries of its memory, by topic."""
NO_PAST: SessionMemory = {}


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
    PATCH = "patch"
    SEARCH = "search"
    MCP = "mcp"
    OTHER = "other"


class Ability(StrEnum):
    """What an agent can do with a reply, beyond refusing the call."""

    ALLOW = "allow"
    """Skip its own permission prompt."""
    ASK = "ask"
    REWRITE = "rewrite"
    NOTE = "note"
    STOP = "stop"
    APPROVE_MCP = "approve-mcp"
    """It has an approval of its own for MCP tools."""
    UNSEEN_INPUT = "unseen-input"
    """It can send input to a running command, and no hook sees that."""


class Edit(NamedTuple):
    old: str
    new: str
    everywhere: bool = False


@dataclass(frozen=True, slots=True)
class FileChange:
    """What a write, an edit or one part of a patch does to one file. Paths are absolute."""

    path: str
    content: str | None = field(default=None, repr=False)
    """All of the new text, when the file is written whole."""
    edits: tuple[Edit, ...] = field(default=(), repr=False)
    moved_to: str | None = None
    is_deletion: bool = False


@dataclass(frozen=True, slots=True)
class Call:
    """A tool call, in no agent's format. What may hold a secret stays out of its repr."""

    session: Session
    cwd: str
    tool: str
    kind: Kind
    command: str = field(repr=False)
    """The shell line, the file's path, a patch's paths, or any other tool's arguments as JSON."""
    changes: tuple[FileChange, ...] = ()
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The few variables of the agent's that came with the call."""
    tool_call_id: str | None = None
    parent_call: str | None = None
    subagent: str | None = None
    transcript: str | None = None
    has_dialog: bool = False
    """The agent can put a question to a person by itself."""
    abilities: frozenset[Ability] = frozenset()
    searched: tuple[str, ...] = ()
    """The files, folders or globs whose contents a search tool reads."""
    description: str = ""
    """What an MCP server says of the tool."""
    provider: str | None = None
    """Who provides the agent's own model."""
    is_background: bool = False
    """The command goes on after the call has returned."""
    is_headless: bool = False
    """Nobody is at the agent's keyboard, as under `claude -p`."""
    is_remote: bool = False
    """It comes from a container, so its paths are not this machine's."""
    started_in: str | None = None
    """Where its session began. That settles the project, wherever the agent has gone since."""

    @property
    def written(self) -> str:
        """The text that a write, an edit or a patch puts in its files."""
        texts = ([c.content or "", *(edit.new for edit in c.edits)] for c in self.changes)
        return "\n".join(text for change in texts for text in change if text)

    @property
    def digest(self) -> str:
        """Of the exact call: masked text could stand for two commands that differ in a secret."""
        exact = [self.tool, self.cwd, self.command, self.written]
        return hashlib.sha256(json.dumps(exact).encode()).hexdigest()

    @property
    def correlation_id(self) -> str:
        """What it has in common with its after-tool event. Not every agent gives its calls ids."""
        return self.tool_call_id or self.digest


@dataclass(frozen=True, slots=True)
class OwnPrompt:
    """The agent is showing its own permission dialog for a call."""

    call: Call


@dataclass(frozen=True, slots=True)
class CallFinished:
    call: Call
    failed: bool
    output: str = field(default="", repr=False)


@dataclass(frozen=True, slots=True)
class UserPrompt:
    session: Session
    cwd: str
    text: str = field(repr=False)
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)
    transcript: str | None = None
    model: str | None = None
    is_remote: bool = False


@dataclass(frozen=True, slots=True)
class SessionStarted:
    session: Session
    cwd: str
    cause: str
    is_new_context: bool
    """False when the session merely goes on, as after a compaction."""
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)
    transcript: str | None = None
    model: str | None = None
    system_prompt: str = field(default="", repr=False)
    is_remote: bool = False


@dataclass(frozen=True, slots=True)
class TurnEnded:
    session: Session
    cwd: str = ""
    answer: str = field(default="", repr=False)
    """The agent's last message to the user."""
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)
    transcript: str | None = None
    is_headless: bool = False
    is_rate_limited: bool = False
    is_remote: bool = False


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
    mode_proof: bool = False
    """No mode lifts it, and no model sees it. If it asks, only a person answers."""
    irreversible: bool = False
    """Its damage cannot be undone from this machine."""
    advice: str = field(default="", repr=False)
    """How the agent should go on. A steer rule or a guard is a firm deny with advice."""
    notes: tuple[str, ...] = ()
    """More for the person and the record, such as why an exemption did not apply."""
    origin: str = "built-in"
    """Where its level was set."""
    steers: bool = False
    """It is a steer rule's, which has nothing to add when the call is refused anyway."""
    is_untrusted: bool = False
    """Only an untrusted project file asks for it, so lifting it must widen no permission."""


class Mode(StrEnum):
    NORMAL = "normal"
    AUTO = "auto"
    YOLO = "yolo"
    LOCAL_YOLO = "local-yolo"
    """YOLO that still asks before what is irreversible."""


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
    PROJECT = "project"
    JUDGE = "judge"
    YOLO = "yolo"
    TIMEOUT = "timeout"
    NO_CONSOLE = "no-console"


@dataclass(frozen=True, slots=True)
class Verdict:
    """The answer to any event. A prompt is blocked as a call is, with `reason` for the user."""

    outcome: Outcome
    decided_by: Decider = Decider.NONE
    reason: str = field(default="", repr=False)
    """What the agent is told."""
    without_mode: Level | None = None
    """What would have happened, had a mode not let the call through."""
    rewritten: Call | None = None
    """What runs instead: the call with another `command`, or other new text in its `changes`."""
    note: str = field(default="", repr=False)
    """Context for the model. That of a tool call reaches it with the call's output."""
    footer: str = field(default="", repr=False)
    """One line for the user, under the agent's last message."""
    details: Mapping[str, object] = field(default_factory=dict, repr=False)
    """More for the record."""
    leaves_to_agent: bool = False
    """The asks were approved, but the line has more, which is left to the agent's own checks."""

    @property
    def lets_run(self) -> bool:
        """As far as bouncer goes. The agent's own checks may still refuse."""
        return self.outcome in (Outcome.ALLOWED, Outcome.DEFERRED)

    @property
    def approves(self) -> bool:
        """Someone passed the whole call. Merely matching nothing widens no permission."""
        is_passed = self.outcome is Outcome.ALLOWED and self.decided_by is not Decider.NONE
        return is_passed and not self.leaves_to_agent


NO_OPINION = Verdict(Outcome.ALLOWED)
WAITING = Verdict(Outcome.WAITING)
ABANDONED = Verdict(Outcome.ABANDONED, reason="bouncer lost touch with this call. It did not run.")
LEFT_TO_DIALOG = Verdict(Outcome.DEFERRED)
