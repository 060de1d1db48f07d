"""All that a person can do. Nothing that arrives on the pipe leads here."""

from bouncer.core.calls import Mode, Session
from bouncer.core.desk import Ask
from bouncer.core.gate import Gate

BY_KEY = "key in the console"


class Controls:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate

    async def allow_for_session(self, ask: Ask) -> None:
        if self._gate.desk.answer(ask, ask.allowed()):
            await self._gate.log.remember_allow(ask.id, ask.call, ask.matches)
            await self._gate.settle_again()

    async def switch_mode(self, session: Session | None, mode: Mode) -> None:
        """No session means all of them."""
        await self._gate.switch_mode(session, mode, BY_KEY)
