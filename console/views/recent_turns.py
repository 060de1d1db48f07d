"""The selected session's latest turns, read from its project's checkpoints."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from textual.screen import Screen

from bouncer.console.render.session_detail import FILES_OF_A_TURN, RecentTurns
from bouncer.console.views.line_counts import LineCounts
from bouncer.core.calls import Session
from bouncer.core.gate.state import GateState

_TURNS = 12
_SETTLING_SECONDS = 0.1
"""A row that the selection only passes is not read."""
_UNNOTICED_SECONDS = 0.015
_REST_FACTOR = 100
"""A longer reading slows verdicts, so it is followed by a rest of this many times the excess."""
_LONGEST_REST = 8


class TurnReader:
    """Reads in a worker of the screen, and calls `on_read` when it has something new."""

    def __init__(
        self, screen: Screen[None], state: GateState, on_read: Callable[[], object]
    ) -> None:
        self._screen = screen
        self._state = state
        self._on_read = on_read
        self._session: Session | None = None
        self._recent = RecentTurns()
        self._is_wanted = asyncio.Event()

    def turns_of(self, session: Session) -> RecentTurns:
        """Return what is known of a session's turns, and have them read again if they changed."""
        if session != self._session:
            self._session, self._recent = session, RecentTurns()
            self._screen.run_worker(self._follow(session), group="turns", exclusive=True)
        self._is_wanted.set()
        return self._recent

    async def _follow(self, session: Session) -> None:
        counts, revision_read = LineCounts(self._state), 0
        await asyncio.sleep(_SETTLING_SECONDS)
        while await self._is_wanted.wait():
            self._is_wanted.clear()
            started_at = time.process_time()
            with suppress(Exception):  # the changes view says what is wrong
                if (revision := await self._state.checkpoint_revision()) != revision_read:
                    self._recent = await self._read(session, counts)
                    revision_read = revision
                    self._on_read()
            excess = time.process_time() - started_at - _UNNOTICED_SECONDS
            await asyncio.sleep(min(max(excess, 0) * _REST_FACTOR, _LONGEST_REST))

    async def _read(self, session: Session, counts: LineCounts) -> RecentTurns:
        state = self._state
        folder = await state.folder_of(session)
        root = await state.checkpoint_root(folder) if folder else None
        if root is None:
            return RecentTurns()
        timeline = await state.timeline(root)
        turns = [turn for turn in reversed(timeline.turns) if turn.session == session][:_TURNS]
        files = [file for turn in turns for file in turn.files[:FILES_OF_A_TURN]]
        await counts.count_more(files, ())
        return RecentTurns(turns, {file: counts.of_file(file) for file in files})
