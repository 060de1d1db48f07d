"""Looking things up in an agent's own settings."""

import codecs
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from bouncer.core.agents import jsonc
from bouncer.core.agents.base import Obstacle
from bouncer.core.errors import Problem
from bouncer.core.util.files import decode, read_whole


def setting(path: Path, *keys: str) -> object:
    """Return the value under those keys in a JSON or TOML file, or None if it cannot be read."""
    try:
        text = decode(read_whole(path))
        value = tomllib.loads(text) if path.suffix == ".toml" else jsonc.loads(text)
    except (OSError, ValueError, Problem):
        return None
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def has_bom(path: Path) -> bool:
    with suppress(OSError):
        return read_whole(path).startswith((codecs.BOM_UTF8, codecs.BOM_LE, codecs.BOM_BE))
    return False


def comments_in(path: Path, title: str) -> Iterator[Obstacle]:
    """Yield an obstacle if the file has comments, for an agent that takes only strict JSON.

    The comments are the user's, so installing keeps them.
    """
    with suppress(OSError, ValueError):
        if jsonc.has_comments(decode(read_whole(path))):
            cause = f"{title} ignores all of {path}, hooks included, while it has comments"
            yield Obstacle(cause, "Remove them.", is_announced=True)
