"""Tell whoever shows the gate's state that it has changed."""

from collections.abc import Callable

Watcher = Callable[[], object]


class Changes:
    """A signal with no content: a watcher reads again whatever it shows."""

    def __init__(self) -> None:
        self._watchers: list[Watcher] = []

    def watch(self, watcher: Watcher) -> None:
        self._watchers.append(watcher)

    def unwatch(self, watcher: Watcher) -> None:
        if watcher in self._watchers:
            self._watchers.remove(watcher)

    def signal(self) -> None:
        for watcher in self._watchers:
            watcher()
