"""What the readers of each agent's transcript share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

from cachetools import FIFOCache

from bouncer.core import calls
from bouncer.core.agents.base import Environment, Json
from bouncer.core.agents.payloads import text_in
from bouncer.core.agents.tools import Toolbox
from bouncer.core.calls import Call, Event, Kind, Session

_MAX_UNFINISHED = 256


class Usage(NamedTuple):
    context_tokens: int
    """How much of the model's window the conversation filled, as of its latest answer."""
    model: str | None = None
    window: int | None = None
    """Only Codex records it."""


class Dialect(ABC):
    """Reads one file's entries in order, and keeps what the later ones leave unsaid."""

    agent: str
    toolbox: Toolbox
    stored_at: tuple[str, ...]
    """Globs from the agent's folder."""

    def __init__(self, path: str, environment: Environment) -> None:
        self.usage: Usage | None = None
        self._environment = environment
        self._path = path
        self._session = Session(self.agent, "")
        self._cwd = "/"
        self._subagent: str | None = None
        self._unfinished: FIFOCache[str, Call] = FIFOCache(_MAX_UNFINISHED)

    @staticmethod
    @abstractmethod
    def recognises(entry: Json) -> bool:
        """Return whether an entry shows that the file is this agent's."""

    @abstractmethod
    def read(self, entry: Json) -> Iterator[Event]:
        """Yield the events in one entry."""

    def _locate(self, session_id: object, cwd: object) -> None:
        """Remember the session and the folder, where an entry gives them."""
        if isinstance(session_id, str):
            self._session = Session(self.agent, session_id)
        if isinstance(cwd, str) and cwd.startswith("/"):
            self._cwd = cwd

    def _context(self, content: object) -> Event:
        """Return an event for instructions that the model was given, and the user never typed."""
        return calls.SessionStarted(
            self._session,
            self._cwd,
            cause="context",
            is_new_context=False,
            environment=self._environment,
            transcript=self._path,
            system_prompt=text_in(content),
        )

    def _prompt(self, text: str) -> Event:
        return calls.UserPrompt(
            self._session, self._cwd, text, environment=self._environment, transcript=self._path
        )

    def _answer(self, text: str, *, is_rate_limited: bool = False) -> Event:
        return calls.TurnEnded(
            self._session,
            self._cwd,
            text,
            environment=self._environment,
            transcript=self._path,
            is_rate_limited=is_rate_limited,
        )

    def _call(self, call_id: str, tool: str, arguments: Json) -> Call:
        call = self.toolbox.fill(self._bare_call(call_id, tool), arguments)
        self._unfinished[call_id] = call
        return call

    def _result(self, call_id: str, output: object, *, failed: bool) -> Event:
        """Return the event for a call's end.

        A call that was made before the reading began is known only by its id.
        """
        call = self._unfinished.pop(call_id, None) or self._bare_call(call_id, "")
        return calls.CallFinished(call, failed, text_in(output))

    def _bare_call(self, call_id: str, tool: str) -> Call:
        return Call(
            self._session,
            self._cwd,
            tool,
            Kind.OTHER,
            "",
            environment=self._environment,
            tool_call_id=call_id,
            subagent=self._subagent,
            transcript=self._path,
        )


def blocks_in(content: object, kind: str) -> list[Json]:
    """Return a message's blocks of one kind.

    Content that is plain text counts as one text block.
    """
    blocks = content if isinstance(content, list) else [{"type": "text", "text": content}]
    return [block for block in blocks if block.get("type") == kind]
