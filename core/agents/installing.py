"""Plan and make the change to an agent's registration file."""

import difflib
import os
import stat
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bouncer.core.agents.base import Agent
from bouncer.core.errors import Problem
from bouncer.core.files import decode, write_atomically
from bouncer.core.folders import Folders


@dataclass(frozen=True)
class Change:
    """None stands for no file."""

    path: Path
    before: str | None
    after: str | None

    @property
    def is_needed(self) -> bool:
        return self.before != self.after

    def diff(self) -> list[str]:
        before, after = ((text or "").splitlines() for text in (self.before, self.after))
        return list(
            difflib.unified_diff(before, after, str(self.path), str(self.path), lineterm="")
        )

    def apply(self, folders: Folders) -> Path | None:
        """Returns where the earlier file was backed up, if there was one."""
        if _read(self.path) != self.before:
            raise Problem(f"{self.path} changed in the meantime; nothing was written")
        if self.before is not None and not self.path.stat().st_mode & stat.S_IWUSR:
            raise Problem(f"{self.path} is read-only; nothing was written")
        backup = None if self.before is None else self._back_up(folders)
        if self.after is None:
            self.path.unlink()
        else:
            write_atomically(self.path, self.after.encode(errors="backslashreplace"))
        return backup

    def _back_up(self, folders: Folders) -> Path:
        for folder in (folders.data, folders.backups):
            folder.mkdir(0o700, parents=True, exist_ok=True)
        prefix = f"{self.path.name}.{time.strftime('%Y%m%d-%H%M%S')}."
        descriptor, name = tempfile.mkstemp(".bak", prefix, folders.backups)
        with open(descriptor, "wb") as backup:
            backup.write(self.path.read_bytes())
        return Path(name)


def plan_install(agent: Agent, folders: Folders) -> Change:
    return _plan(agent, lambda content: agent.with_hook(content, folders))


def plan_uninstall(agent: Agent) -> Change:
    return _plan(agent, lambda content: content and agent.without_hook(content))


def _plan(agent: Agent, edit: Callable[[str | None], str | None]) -> Change:
    path = agent.registration({"HOME": str(Path.home()), **os.environ}).absolute()
    try:
        before = _read(path)
        return Change(path, before, edit(before))
    except (Problem, UnicodeError) as error:
        raise Problem(f"{path} was left as it is: {error}") from None


def _read(path: Path) -> str | None:
    try:
        return decode(path.read_bytes())
    except FileNotFoundError:
        return None
