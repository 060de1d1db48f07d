"""The sessions that this gate has heard from."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from bouncer.core import calls
from bouncer.core.calls import Event, Session
from bouncer.core.redaction.secrets import masked_start
from bouncer.core.settings.guards import switched_off
from bouncer.core.store.log import Log

MAX_SESSIONS = 200
MAX_PROMPT = 2_000


@dataclass
class LiveSession:
    session: Session
    cwd: str = ""
    last_prompt: str | None = field(default=None, repr=False)
    """The start of its last prompt, or None if none has come since this gate started."""
    heard_at: float = 0.0
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def guards_off(self) -> list[str]:
        """The guards that its agent's environment switches off."""
        return sorted(switched_off(self.environment))


class Sessions:
    def __init__(self) -> None:
        self._live: dict[Session, LiveSession] = {}
        self.latest: Session | None = None
        """The session that was last active. It may have ended since."""
        self.heard_at: dict[str, float] = {}
        """When each agent was last heard from."""
        self.shell_calls = 0
        self.turns_ended = 0
        self.prompts_allowed = 0

    @property
    def live(self) -> list[LiveSession]:
        """The sessions that have not ended, in the order in which they were first heard from."""
        return list(self._live.values())

    def get(self, session: Session | None) -> LiveSession | None:
        return self._live.get(session) if session else None

    async def recall_prompt(self, session: Session, log: Log) -> bool:
        """Load a session's last prompt from the log, and return whether there was one.

        This is for a console that was opened after the agent was set going.
        """
        if (live := self.get(session)) and live.last_prompt is None:
            filters = ["type:prompt", f"agent:{session.agent}", f"session:{session.id}"]
            texts = [
                record.details["text"][:MAX_PROMPT]
                async for record in log.records(filters)
                if record.session == session.id and record.outcome != calls.Outcome.BLOCKED
            ]
            live.last_prompt = live.last_prompt or (texts[-1] if texts else "")
            return bool(texts)
        return False

    def keep_prompt(self, prompt: calls.UserPrompt) -> None:
        """Keep a prompt that reached the model, to be shown beside the calls that follow it."""
        if live := self.get(prompt.session):
            live.last_prompt = masked_start(prompt.text, MAX_PROMPT)

    def hear(self, event: Event) -> None:
        """Update the event's session and the counts. A session is live from its first event."""
        session = event.session
        now = self.heard_at[session.agent] = time.time()
        if isinstance(event, calls.Call) and event.kind is calls.Kind.SHELL:
            self.shell_calls += 1
        match event:
            case calls.Call() | calls.OwnPrompt() | calls.UserPrompt() | calls.SessionStarted():
                live = self._live.setdefault(session, LiveSession(session))
                live.cwd, live.environment, live.heard_at = event.cwd, event.environment, now
                self.latest = session
            case calls.TurnEnded():
                self.turns_ended += 1
            case calls.SessionEnded():
                self._live.pop(session, None)
        if len(self._live) > MAX_SESSIONS:  # a killed agent never says that its session has ended
            del self._live[min(self.live, key=lambda live: live.heard_at).session]
