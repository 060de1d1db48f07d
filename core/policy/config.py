"""The user's settings, read again whenever the file changes."""

import difflib
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from bouncer.core.files import decode


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True)

    ask_timeout: float = Field(default=300, gt=0, allow_inf_nan=False)
    no_console: Literal["agent", "deny"] = "agent"
    mirror_prompts: bool = True


@dataclass(frozen=True)
class Config:
    settings: Settings
    problems: tuple[str, ...] = ()


class ConfigFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._content = b""
        self._config = Config(Settings())

    def current(self) -> Config:
        """A bad entry falls back alone; a file that cannot be read leaves the last good one."""
        try:
            content = self._path.read_bytes()  # not its mtime: two saves can share one
        except FileNotFoundError:
            content = b""
        except OSError as error:
            return Config(self._config.settings, (f"{self._path}: {error.strerror}",))
        if content != self._content:
            self._content, self._config = content, self._parse(content)
        return self._config

    def _parse(self, content: bytes) -> Config:
        try:
            entries = tomllib.loads(decode(content))
        except ValueError as error:
            return Config(self._config.settings, (f"{self._path}: {error}",))
        good: dict[str, object] = {}
        problems = []
        for written, value in entries.items():
            key = written.lower().replace("-", "_")
            entry = {key: value.lower() if isinstance(value, str) else value}
            if problem := _problem_with(key, entry):
                problems.append(f"{self._path}: `{written}` is ignored: {problem}")
            else:
                good |= entry
        return Config(Settings.model_validate(good), tuple(problems))


def _problem_with(key: str, entry: dict[str, object]) -> str | None:
    if key not in Settings.model_fields:
        close = difflib.get_close_matches(key, Settings.model_fields, n=1)
        return f"did you mean `{close[0]}`?" if close else "there is no such setting"
    try:
        Settings.model_validate(entry)
    except ValidationError as error:
        return error.errors()[0]["msg"].replace("Input", "it")
    return None
