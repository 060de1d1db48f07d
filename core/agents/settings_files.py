"""Looking things up in an agent's own settings."""

import tomllib
from pathlib import Path

from bouncer.core.agents import jsonc
from bouncer.core.errors import Problem
from bouncer.core.files import decode


def setting(path: Path, *keys: str) -> object:
    """The value under those keys in a JSON or TOML file. None if it is not there to be read."""
    try:
        text = decode(path.read_bytes())
        value = tomllib.loads(text) if path.suffix == ".toml" else jsonc.loads(text)
    except (OSError, ValueError, Problem):
        return None
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
