"""The board and the modes as the log tells them, for a process other than the gate."""

import time
from pathlib import Path

from bouncer.core.calls import Mode, Session
from bouncer.core.pipe.lock import held_since, is_held_for_good
from bouncer.core.session.modes import Modes
from bouncer.core.session.status import (
    MAX_SESSIONS,
    SILENT_SESSION_STAYS,
    OpenAsk,
    SessionStatus,
    statuses,
)
from bouncer.core.store.log import Log


async def board_on_record(log: Log, *, is_gate_open: bool) -> list[SessionStatus]:
    """Return the sessions on the board. With no gate, a record that says `waiting` is left over."""
    now, asks = time.time(), []
    if is_gate_open:
        for record in await log.waiting():
            if record.asked:
                asks.append(OpenAsk(record.call.session, record.call.subagent_id, record.time))
    sessions = await log.board.recent(now - SILENT_SESSION_STAYS, MAX_SESSIONS)
    missed = [each.session for each in await log.missed.all()]
    return statuses(sessions, asks, missed, now)


async def modes_on_record(log: Log, pipe: Path) -> Modes:
    """Rebuild the modes from the open gate's switches. One that was killed left its own on."""
    modes = Modes()
    if not is_held_for_good(pipe):
        return modes
    opened_at = held_since(pipe)
    async for record in log.records(["type:mode"]):
        if record.time >= opened_at:
            session = Session(record.agent, record.session or "") if record.agent else None
            modes.set(session, Mode(record.details["mode"]))
    return modes
