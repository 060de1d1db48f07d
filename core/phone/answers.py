"""The buttons' tokens, and the stream on which they come back."""

import math
import secrets
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from bouncer.core.calls import Decider
from bouncer.core.phone.backoff import Backoff
from bouncer.core.phone.ntfy import Ntfy, NtfyError
from bouncer.core.session.asks import Ask, AskQueue
from bouncer.core.undo.preview import Preview
from bouncer.core.undo.service import UndoService

Report = Callable[[NtfyError | None], object]
"""Is told how the latest contact with the server went. None means well."""

_STEADY_SECONDS = 30
"""A stream that lasted this long counts as a success, so the next pause is short again."""


def new_token() -> str:
    return secrets.token_urlsafe(24)


class _Meaning(NamedTuple):
    ask: Ask
    allows: bool
    promised: Preview | None = None


class Tokens:
    """What each live token means. A token is only random, so none tells anything of another."""

    def __init__(self, asks: AskQueue, undo: UndoService) -> None:
        self._asks, self._undo = asks, undo
        self._meanings: dict[str, _Meaning] = {}

    def to_allow(self, ask: Ask, promised: Preview | None) -> str:
        """Return a token that allows the ask. `promised` is what the phone says of undoing it."""
        return self._issue(_Meaning(ask, allows=True, promised=promised))

    def to_deny(self, ask: Ask) -> str:
        return self._issue(_Meaning(ask, allows=False))

    def revoke(self, ask: Ask) -> None:
        self._meanings = {token: m for token, m in self._meanings.items() if m.ask is not ask}

    def redeem(self, token: str) -> None:
        """Answer the token's ask, if the token is live and that very ask still waits."""
        meaning = self._meanings.get(token)
        if meaning is None:
            return
        ask = meaning.ask
        self.revoke(ask)
        if ask not in self._asks.waiting:  # a second ask about one call has the same id
            return
        if meaning.promised:
            self._undo.promise(ask.id, meaning.promised)
        verdict = ask.allowed() if meaning.allows else ask.denied()
        self._asks.answer(ask, replace(verdict, decided_by=Decider.PHONE))

    def _issue(self, meaning: _Meaning) -> str:
        token = new_token()
        self._meanings[token] = meaning
        return token


class AnswerStream:
    """Stays subscribed to the answer topic, and misses no tap that came while it was not."""

    def __init__(
        self, ntfy: Ntfy, on_token: Callable[[str], object], report: Report, look_back: float = 0
    ) -> None:
        self._ntfy, self._on_token, self._report = ntfy, on_token, report
        self._started_at = time.time() - look_back
        self._last_id = ""

    async def run(self) -> None:
        backoff = Backoff()
        while True:
            began = time.monotonic()
            try:
                await self._ntfy.listen(self._since(), self._hear)
            except NtfyError as error:
                self._report(error)
                if time.monotonic() - began > _STEADY_SECONDS:
                    backoff.reset()
                await backoff.wait(error.fault)

    def _since(self) -> str:
        """Return where to resume. A duration holds even if the server's clock is not ours.

        Given an id that it has lost, the server sends all that it has. Old tokens do nothing.
        """
        return self._last_id or f"{math.ceil(max(time.time() - self._started_at, 0)) + 2}s"

    def _hear(self, event: Mapping[str, Any]) -> None:
        if event.get("event") == "open":
            self._report(None)
        elif event.get("event") == "message":
            message_id = str(event.get("id"))
            if message_id.isascii() and message_id.isalnum():
                self._last_id = message_id
            self._on_token(str(event.get("message")))
