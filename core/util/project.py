"""Find the project that a folder or an event belongs to."""

import os
from dataclasses import dataclass
from functools import cached_property

from bouncer.core.calls import MAX_PATH, Call, Event
from bouncer.core.util import git

PROJECT_FILE = ".bouncer.toml"


@dataclass(frozen=True)
class Project:
    start: str
    """The folder from which it was found. For an event, that is where its session began."""
    root: str
    """The folder whose config file, trust and approvals apply."""
    repository: git.Repository | None
    """The repository that `start` lies in."""

    @cached_property
    def shared_root(self) -> str:
        """`root` as it stands in the main work tree. A repository's work trees all share it."""
        if self.repository is None:
            return self.root
        return self.repository.main_root + self.root.removeprefix(self.repository.root)


def project_of(event: Event, started_in: str | None = None) -> Project:
    """Return the project in which the event's session began, wherever the agent is now.

    Pass that folder as `started_in`, unless the event is a call that carries it already.
    """
    if event.is_remote:  # its paths are not this machine's
        return find_project("/")
    if isinstance(event, Call):
        started_in = started_in or event.started_in
    return find_project(started_in or event.cwd or "/")


def find_project(folder: str) -> Project:
    """Return the folder's project: its repository, unless only a folder inside has a config."""
    repository = git.find(folder)
    return Project(folder, _root(folder, repository), repository)


def project_file(root: str) -> str:
    """Return the path of a project's config file, which need not exist."""
    return f"{root.rstrip('/')}/{PROJECT_FILE}"


def _root(folder: str, repository: git.Repository | None) -> str:
    top = repository.root if repository else "/"
    if repository and (top == folder or os.path.lexists(project_file(top))):
        return top
    inner = folder[:MAX_PATH]
    while len(inner) > len(top):
        if os.path.lexists(project_file(inner)):
            return inner
        inner = os.path.dirname(inner)
    return top if repository else folder
