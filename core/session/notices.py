"""Messages for the person that need no answer."""

from collections import deque
from typing import NamedTuple

from bouncer.core.session.changes import Changes

_MAX_NOTICES = 20


class Notice(NamedTuple):
    text: str
    is_problem: bool


class Notices:
    """The latest messages that nobody has shown yet."""

    def __init__(self, changes: Changes) -> None:
        self.changes = changes
        self._unread: deque[Notice] = deque(maxlen=_MAX_NOTICES)

    def announce(self, text: str, *, is_problem: bool = False) -> None:
        """Queue a message for the person, unless the same one is still unread."""
        notice = Notice(text, is_problem)
        if notice not in self._unread:
            self._unread.append(notice)
            self.changes.signal()

    def take(self) -> list[Notice]:
        """Remove and return the unread messages, oldest first."""
        notices = list(self._unread)
        self._unread.clear()
        return notices
