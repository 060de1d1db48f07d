"""The config files, looked at again on every call."""

import tomllib
from collections.abc import Mapping

from bouncer.core import git
from bouncer.core.config.policy import ConfigProblem, Policy
from bouncer.core.config.settings import Settings
from bouncer.core.files import decode
from bouncer.core.folders import Folders


class Configs:
    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self._settings = Settings()

    def user(self) -> Policy:
        """The policy outside any project."""
        path = self._folders.config_file
        try:
            entries = tomllib.loads(decode(path.read_bytes())) if path.exists() else {}
            self._settings = Settings.model_validate(entries)
        except (OSError, ValueError) as error:
            return Policy(self._settings, problems=(ConfigProblem(str(path), "", str(error)),))
        return Policy(self._settings)

    def policy_for(
        self,
        cwd: str,
        *,
        agent: str = "",
        subagent: str | None = None,
        environment: Mapping[str, str] | None = None,
        started_in: str | None = None,
    ) -> Policy:
        user, repository = self.user(), git.find(started_in or cwd)
        project = repository.root if repository else started_in or cwd
        return Policy(user.settings, problems=user.problems, project=project)
