"""Where paths lead once symlinks are followed."""

import os

from bouncer.core.calls import MAX_PATH, UNKNOWN
from bouncer.core.effects import Act, Effect

# These act on a symlink itself, unless a trailing slash sends them through it.
_ON_THE_LINK = (Act.DELETE, Act.DELETE_TREE, Act.DELETE_FOUND, Act.EMPTY_TREE, Act.MOVE, Act.TRASH)
_OUR_OWN_STREAMS = ("/dev/std", "/dev/fd/", "/proc/self/")  # here they would lead to the gate's


class Links:
    """Resolves the paths of one call.

    They mostly share their folders, so each is looked at once.
    """

    def __init__(self) -> None:
        self._real = {"/": "/", "": "/"}

    def target(self, effect: Effect) -> str:
        """Return the path that an effect lands on."""
        path = effect.path
        if path.startswith((UNKNOWN, *_OUR_OWN_STREAMS)) or len(path) > MAX_PATH:
            return path
        if effect.act not in _ON_THE_LINK:
            return self.real(path)
        folder, name = os.path.split(path)
        return os.path.join(self.real(folder), name)

    def real(self, path: str) -> str:
        """Return what `os.path.realpath` would, for an absolute path."""
        unseen = []
        while path not in self._real:
            unseen.append(path)
            path = path.rpartition("/")[0]
        real = self._real[path]
        for path in reversed(unseen):
            name = path.rpartition("/")[2]
            if name == "..":
                real = os.path.dirname(real)
            elif name not in ("", "."):
                real = f"{real.rstrip('/')}/{name}"
                if os.path.islink(real):
                    real = os.path.realpath(real)
            self._real[path] = real
        return real
