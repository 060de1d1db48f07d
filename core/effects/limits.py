"""Limits on the paths of one call, since ruling looks at every folder along each of them."""

from collections.abc import Sequence

from bouncer.core.calls import MAX_PATH
from bouncer.core.effects import Effect
from bouncer.core.errors import Unreadable

_MAX_SPELLED = 2 * MAX_PATH * MAX_PATH
"""The characters in all the folders along all the paths. The deepest real path has a quarter."""
_MAX_LENGTH = 2 * 1024 * 1024
_MAX_GLOB = 1_000
"""For one name, which has at most 255 characters. `fnmatch` is slow to compile a long pattern."""


def check_paths(effects: Sequence[Effect]) -> None:
    """Raise `Unreadable` if the paths are too deep or too long to rule on quickly."""
    length = spelled = 0
    for effect in effects:
        length += len(effect.path)
        spelled += len(effect.path) * effect.path.count("/")
        if (effect.is_glob or effect.only) and _longest_glob(effect) > _MAX_GLOB:
            raise Unreadable("one of its patterns is too long", rule="too-large")
    if spelled > _MAX_SPELLED or length > _MAX_LENGTH:
        raise Unreadable("its paths are too long", rule="too-large")


def _longest_glob(effect: Effect) -> int:
    return max(map(len, (*effect.path.split("/"), *effect.only)))
