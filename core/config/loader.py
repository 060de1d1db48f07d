"""The config files and their trust, looked at again on every call."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from bouncer.core.calls import Event
from bouncer.core.config.composition import (
    PROFILE_VARIABLE,
    Composition,
    ProfileSelector,
    compose,
    expanded,
)
from bouncer.core.config.display import as_toml
from bouncer.core.config.expansion import PathVariables
from bouncer.core.config.sources import ConfigFile, ConfigSource
from bouncer.core.errors import Problem
from bouncer.core.policy.model import ConfigProblem, Policy, Trust, dotted
from bouncer.core.util.folders import Folders
from bouncer.core.util.project import PROJECT_FILE, Project, find_project, project_file
from bouncer.core.util.project_json import ProjectJsonFile


@dataclass(frozen=True, slots=True)
class TrustReview:
    """What a person should see before they trust a project's file."""

    project: str
    file: str
    trust: Trust
    digest: str
    """The digest of the very content that was reviewed."""
    loosens: tuple[str, ...]
    """Each entry that holds only with trust, as `key = value`."""
    problems: tuple[ConfigProblem, ...]
    """What is ignored even with trust."""


class Configs:
    """Gives the policy for each event, from the user's file and the project's."""

    def __init__(
        self, folders: Folders, *, is_read_only: bool = False, draft: ConfigFile | None = None
    ) -> None:
        """Read the files in `folders`.

        A `draft` stands in for the user's file. With `is_read_only`, no copy of a file's last good
        version is written.
        """
        self._is_read_only = is_read_only
        self._draft = draft
        self._last_good = folders.data / "last-good"
        self._sources: dict[str, ConfigSource] = {}
        self._trusted = ProjectJsonFile(folders.data / "trust.json")
        self.user_file = str(folders.config_file)
        self.trust_file = str(self._trusted.path)

    @property
    def files(self) -> set[str]:
        """Every file that has been looked for, whether or not it was there."""
        return {self.user_file, self.trust_file, *self._sources}

    def user(self) -> Policy:
        """Return the policy for no call in particular, so with no project, profile or paths."""
        found = compose(self._file(self.user_file), None, Trust.NO_FILE, ProfileSelector())
        return found.unexpanded

    def policy_of(self, event: Event, project: Project, *, trusted: bool | None = None) -> Policy:
        """Return the policy for an event in its project. It is the same object until a change.

        `trusted` overrides the trust in the project's file, to show what would happen.
        """
        selector = _selector(event.session.agent, event.subagent, event.environment)
        return self._policy(project, event.cwd or "/", selector, event.environment, trusted)

    def policy_for(
        self,
        cwd: str,
        *,
        agent: str = "",
        subagent: str | None = None,
        environment: Mapping[str, str] | None = None,
        started_in: str | None = None,
        trusted: bool | None = None,
    ) -> Policy:
        """Return the policy that an event with these fields would get."""
        environment = environment or {}
        selector = _selector(agent, subagent, environment)
        return self._policy(find_project(started_in or cwd), cwd, selector, environment, trusted)

    def review(self, project: str) -> TrustReview:
        """Return what trusting a project's file would change.

        Raise `Problem` if there is no such file, or it does not parse.
        """
        user, file = self._file(self.user_file), self._file(project_file(project))
        if not file.exists or file.problem:
            raise Problem(str(file.problem or f"{project} has no {PROJECT_FILE}"))
        withheld = compose(user, file, Trust.UNTRUSTED, ProfileSelector()).withheld
        problems = compose(user, file, Trust.TRUSTED, ProfileSelector()).problems
        return TrustReview(
            project,
            file.path,
            self._trust_in(project, file),
            file.digest,
            tuple(f"{dotted(key)} = {as_toml(value)}" for key, value in withheld.items()),
            tuple(problem for problem in problems if problem.file == file.path),
        )

    def trust(self, project: str, digest: str) -> None:
        """Trust the content that was reviewed, even if the file has changed since."""
        with self._trusted.editing() as projects:
            projects[os.path.realpath(project)] = digest

    def revoke(self, project: str) -> bool:
        """Withdraw the trust in a project's file, and return whether there was any."""
        with self._trusted.editing() as projects:
            return projects.pop(os.path.realpath(project), None) is not None

    def _policy(
        self,
        project: Project,
        cwd: str,
        selector: ProfileSelector,
        environment: Mapping[str, str],
        trusted: bool | None,
    ) -> Policy:
        composition = self._composition(project.root, selector, trusted)
        roots = [project.root]
        if not composition.has_paths:
            return expanded(composition, PathVariables("", tuple(roots), ()))
        if project.repository and project.repository.root == project.root:
            roots += project.repository.worktrees()
        names = ("HOME", "TMPDIR", *composition.variables)
        variables = tuple((name, environment[name]) for name in names if name in environment)
        return expanded(composition, PathVariables(cwd, tuple(roots), variables))

    def _composition(
        self, project: str, selector: ProfileSelector, trusted: bool | None
    ) -> Composition:
        user, file = self._file(self.user_file), self._file(project_file(project))
        if not file.exists:
            return compose(user, None, Trust.NO_FILE, selector)
        if trusted is None:
            return compose(user, file, self._trust_in(project, file), selector)
        return compose(user, file, Trust.TRUSTED if trusted else Trust.UNTRUSTED, selector)

    def _trust_in(self, project: str, file: ConfigFile) -> Trust:
        with suppress(Problem):  # `bouncer trust` reports it
            trusted = self._trusted.read()
            if not trusted:
                return Trust.UNTRUSTED
            if digest := trusted.get(project) or trusted.get(os.path.realpath(project)):
                return Trust.TRUSTED if digest == file.digest else Trust.CHANGED
        return Trust.UNTRUSTED

    def _file(self, path: str) -> ConfigFile:
        is_foreign = path != self.user_file
        if self._draft and not is_foreign:
            return self._draft
        if path not in self._sources:
            self._sources[path] = ConfigSource(
                path, self._last_good, is_foreign=is_foreign, keeps_copy=not self._is_read_only
            )
        return self._sources[path].current()


def _selector(agent: str, subagent: str | None, environment: Mapping[str, str]) -> ProfileSelector:
    return ProfileSelector(environment.get(PROFILE_VARIABLE, "").strip(), subagent or "", agent)
