"""Which sessions are in which mode. Modes live in memory, so they end with their gate."""

from bouncer.core.calls import Mode, Session


class Modes:
    def __init__(self) -> None:
        self.for_all = Mode.NORMAL
        self.by_session: dict[Session, Mode] = {}

    def of(self, session: Session | None) -> Mode:
        return self.by_session.get(session, self.for_all) if session else self.for_all

    def set(self, session: Session | None, mode: Mode) -> None:
        """No session means all of them."""
        if session is None:
            self.for_all, self.by_session = mode, {}
        elif mode is self.for_all:
            self.by_session.pop(session, None)
        else:
            self.by_session[session] = mode

    @property
    def is_any_on(self) -> bool:
        return self.for_all is not Mode.NORMAL or bool(self.by_session)
