"""Limits on the paths of one call, since ruling looks at every folder along each of them."""

from collections.abc import Sequence

from bouncer.core.calls import MAX_PATH
from bouncer.core.effects import Effect
from bouncer.core.errors import Unreadable

_MAX_SPELLED = 2 * MAX_PATH * MAX_PATH
"""The characters in all the folders along all the paths. The deepest real path has a quarter."""
_MAX_LENGTH = 2 * 1024 * 1024


def check_paths(effects: Sequence[Effect]) -> None:
    """Raise `Unreadable` if the paths are too deep or too long to rule on quickly."""
    length = spelled = 0
    for effect in effects:
        length += len(effect.path)
        spelled += len(effect.path) * effect.path.count("/")
    if spelled > _MAX_SPELLED or length > _MAX_LENGTH:
        raise Unreadable("its paths are too long", rule="too-large")
