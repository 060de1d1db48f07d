"""Which sessions are in which mode. Modes live in memory, so they end with their gate."""

import time

from bouncer.core.calls import Mode, Session

YOLO_MODES = (Mode.YOLO, Mode.LOCAL_YOLO)


class Modes:
    """The mode of each session. Where a method takes a session, None stands for all of them."""

    def __init__(self) -> None:
        self.follows_profiles = False
        """Whether a profile may start its sessions in auto mode. Never in a hook's own gate."""
        self.for_all = Mode.NORMAL
        self.by_session: dict[Session, Mode] = {}
        # Whichever clock gets there first: one can be set back, and the other stops in sleep.
        self._ends_at: dict[Session | None, tuple[float, float]] = {}

    def of(self, session: Session | None) -> Mode:
        if self.seconds_left(session) == 0:
            return Mode.NORMAL
        return self.by_session.get(session, self.for_all) if session else self.for_all

    def set(self, session: Session | None, mode: Mode) -> None:
        self._ends_at.pop(session, None)
        if session is None:
            self.for_all, self.by_session, self._ends_at = mode, {}, {}
        elif mode is self.for_all:
            self.by_session.pop(session, None)
        else:
            self.by_session[session] = mode

    def limit(self, session: Session | None, seconds: float) -> None:
        """Make the mode that was just set end after this many seconds."""
        if session:
            self.by_session.setdefault(session, self.for_all)
        self._ends_at[session] = time.time() + seconds, time.monotonic() + seconds

    def seconds_left(self, session: Session | None) -> float | None:
        """Return how much longer the mode lasts, or None if it has no limit."""
        ends_at = self._ends_at.get(session if session in self.by_session else None)
        if ends_at is None:
            return None
        wall, steady = ends_at
        return max(min(wall - time.time(), steady - time.monotonic()), 0)

    @property
    def overdue(self) -> list[Session | None]:
        """The sessions whose mode has run out, but has not yet been set back."""
        return [session for session in self._ends_at if self.seconds_left(session) == 0]

    @property
    def in_yolo(self) -> list[Session | None]:
        modes = [(None, self.for_all), *self.by_session.items()]
        return [session for session, mode in modes if mode in YOLO_MODES]

    @property
    def is_any_on(self) -> bool:
        return self.for_all is not Mode.NORMAL or bool(self.by_session)
