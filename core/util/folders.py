"""Where bouncer keeps things."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from bouncer.core.util.paths import PAIRING_NAME

CORE = Path(__file__).parents[1]
"""The installed `bouncer.core` folder. Hooks run from it, so agents may not write to it."""


@dataclass(frozen=True)
class Folders:
    data: Path
    config: Path

    @classmethod
    def from_environment(cls) -> Self:
        if home := os.environ.get("BOUNCER_HOME"):
            path = Path(os.path.abspath(os.path.expanduser(home)))
            return cls(path, path)
        import platformdirs

        return cls(
            platformdirs.user_state_path("bouncer"), platformdirs.user_config_path("bouncer")
        )

    @property
    def config_file(self) -> Path:
        return self.config / "config.toml"

    @property
    def log(self) -> Path:
        return self.data / "log.db"

    @property
    def pipe(self) -> Path:
        return self.data / "pipe"

    @cached_property
    def pairing(self) -> Path:
        """The phone's topics and logins. Not beside the config, which people keep in git."""
        return self.data / PAIRING_NAME

    @property
    def search_path(self) -> Path:
        return self.data / "search-path"

    @property
    def backups(self) -> Path:
        return self.data / "backups"
