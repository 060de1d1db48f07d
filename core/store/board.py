"""What the log keeps of each session for the board, so that a new console shows the same day."""

import json
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum

from bouncer.core.calls import Session
from bouncer.core.redaction.redactor import Redactor
from bouncer.core.store.database import Database

_STORED_VARIABLES = (
    "BOUNCER_GUARDS_OFF",
    "BOUNCER_PROFILE",
    "HOME",
    "TMPDIR",
    "TMUX",
    "TMUX_PANE",
    "WSL_DISTRO_NAME",
)
_COLUMNS = "agent, session, heard_at, facts"


class State(StrEnum):
    """What a session is doing. The values are stored, and printed by `bouncer sessions`."""

    WORKING = "working"
    WAITING = "waiting"
    """It cannot go on without the person."""
    IDLE = "idle"
    ENDED = "ended"


class Need(StrEnum):
    """What a waiting session needs from the person."""

    ASK = "ask"
    """An answer in the console. The other three are given in the agent's own window."""
    DIALOG = "dialog"
    QUESTION = "question"
    PLAN = "plan"


@dataclass
class Wait:
    """An agent or subagent waits for the person, in its own window."""

    need: Need
    since: float
    call: str
    """A digest by which the result of the call that waits is known."""
    subagent: str | None


@dataclass
class Subagent:
    name: str
    started_at: float
    heard_at: float


@dataclass(repr=False)
class SessionFacts:
    """What its events have told of a session. The fields are stored, and times are Unix times."""

    session: Session
    heard_at: float = field(default=0.0, compare=False)
    """It changes with every event, so it is left out of telling whether anything else has."""
    started_at: float = 0.0
    cwd: str = ""
    project: str = ""
    """The root of its project, which a repository's work trees share."""
    branch: str = ""
    last_prompt: str = ""
    """The start of the person's last prompt, redacted."""
    task: str = ""
    """The same, of their last prompt that was more than a go-ahead."""
    state: State = State.IDLE
    """Working, idle or ended. While it has a `wait`, it waits instead."""
    state_since: float = 0.0
    is_marked_ended: bool = False
    """It has ended by the person's word alone, which any event disproves."""
    waits: list[Wait] = field(default_factory=list)
    """One for each call that waits. Parallel calls can each have a dialog."""
    files_changed: int = 0
    is_remote: bool = False
    subagents: dict[str, Subagent] = field(default_factory=dict)
    """Those heard from since the person's last prompt, by id."""
    environment: dict[str, str] = field(default_factory=dict)
    """The agent's variables. Only those that tell its pane, folders and config are stored."""

    @property
    def wait(self) -> Wait | None:
        """The oldest of its `waits`."""
        return min(self.waits, key=lambda wait: wait.since, default=None)


class Board:
    """The `board` table, with a row for each session. Only the gate writes it."""

    def __init__(self, database: Database) -> None:
        self._run = database.run

    async def save(self, facts: SessionFacts, redactor: Redactor) -> None:
        """Store a session's facts without confidential terms. Its prompts come masked."""
        variables = {n: v for n, v in facts.environment.items() if n in _STORED_VARIABLES}
        stored = asdict(replace(facts, environment=variables))
        del stored["session"], stored["heard_at"]
        await self._run(
            f"INSERT OR REPLACE INTO board ({_COLUMNS}) VALUES (?, ?, ?, ?)",
            *facts.session,
            facts.heard_at,
            redactor.without_terms(stored),
        )

    async def get(self, session: Session) -> SessionFacts | None:
        query = f"SELECT {_COLUMNS} FROM board WHERE agent = ? AND session = ?"
        rows = await self._run(query, *session)
        return _from_row(*rows[0]) if rows else None

    async def recent(self, since: float, limit: int) -> list[SessionFacts]:
        """Return the latest sessions that were heard from after `since`, or have a missed call.

        Those that have ended come last.
        """
        query = f"""
            SELECT {_COLUMNS} FROM board
            WHERE heard_at > ? OR (agent, session) IN (SELECT agent, session FROM missed)
            ORDER BY json_extract(facts, '$.state') = 'ended', heard_at DESC LIMIT ?
        """
        return [_from_row(*row) for row in await self._run(query, since, limit)]


def _from_row(agent: str, session: str, heard_at: float, stored: str) -> SessionFacts:
    fields = json.loads(stored)
    facts = SessionFacts(Session(agent, session), heard_at, **fields)
    facts.state = State(facts.state)
    waits, subagents = fields.get("waits", []), fields.get("subagents", {})
    facts.waits = [Wait(**{**wait, "need": Need(wait["need"])}) for wait in waits]
    facts.subagents = {name: Subagent(**values) for name, values in subagents.items()}
    return facts
