"""Which waiting calls are marked, so that one answer covers them."""

from collections.abc import Sequence

from bouncer.core.session.asks import Ask

MAX_MARKED = 50
"""More than anyone reads. The gate also keeps only so many promises of undo."""


class Marks:
    """Holds the asks themselves, so that none that arrives later can count as marked."""

    def __init__(self) -> None:
        self.asks: list[Ask] = []
        """Oldest first."""

    def toggle(self, asks: Sequence[Ask]) -> bool:
        """Mark the asks, or unmark them if all are marked. Return False if some found no room."""
        unmarked = [ask for ask in asks if ask not in self.asks]
        if not unmarked:
            self.asks = [ask for ask in self.asks if ask not in asks]
            return True
        room = MAX_MARKED - len(self.asks)
        self.asks = sorted([*self.asks, *unmarked[:room]], key=lambda ask: ask.clock.started_at)
        return len(unmarked) <= room

    def drop_all_but(self, waiting: Sequence[Ask]) -> int:
        """Unmark the asks that no longer wait, and return how many they were."""
        before = len(self.asks)
        self.asks = [ask for ask in self.asks if ask in waiting]
        return before - len(self.asks)

    def clear(self) -> None:
        self.asks = []


def alike(ask: Ask, among: Sequence[Ask]) -> list[Ask]:
    """Return the asks that use the same tool as `ask`, and wait under exactly the same rules."""
    return [other for other in among if _likeness(other) == _likeness(ask)]


def _likeness(ask: Ask) -> tuple[str, set[str]]:
    return ask.call.tool, {match.rule for match in ask.matches}
