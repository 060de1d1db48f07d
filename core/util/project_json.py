"""Small private files that are read on every call, such as trust and approvals."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bouncer.core.errors import Problem
from bouncer.core.util.files import locked, make_private, read_regular, write_atomically

_VERSION = 1
_MAX_BYTES = 16 * 1024 * 1024


class ProjectJsonFile:
    """A JSON value for each project. What cannot be read grants nothing, and is left alone."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._content: bytes | None = None
        self._projects: dict[str, Any] = {}

    def read(self) -> Mapping[str, Any]:
        """Return the values by project, or raise `Problem` if the file cannot be read."""
        try:
            content = read_regular(self.path, _MAX_BYTES)
            if content != self._content:
                self._projects = {} if content is None else _projects_in(content)
                self._content = content
        except (OSError, ValueError) as error:
            raise Problem(f"{self.path} cannot be read: {error}. Mend or delete it.") from None
        return self._projects

    @contextmanager
    def editing(self) -> Iterator[dict[str, Any]]:
        """Yield the values to change, then save them. A lock keeps two writers apart."""
        make_private(self.path.parent)
        lock = self.path.with_suffix(".lock")
        lock.touch(0o600)
        with locked(lock):
            projects = dict(self.read())
            yield projects
            kept = {project: value for project, value in projects.items() if value}
            text = json.dumps({"version": _VERSION, "projects": kept}, indent=2)
            write_atomically(self.path, f"{text}\n".encode())


def _projects_in(content: bytes) -> dict[str, Any]:
    match json.loads(content):
        case {"version": version, "projects": dict(projects)} if version == _VERSION:
            return projects
    raise ValueError(f"it is not in format {_VERSION}")
