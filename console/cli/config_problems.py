"""The problems that `config check` and `doctor` report, and that loading a policy does not find."""

from bouncer.core.config.loader import Configs
from bouncer.core.config.misnamed import misnamed_files
from bouncer.core.policy.model import ConfigProblem
from bouncer.core.util.folders import Folders


def problems_beyond_policy(cwd: str, folders: Folders) -> list[ConfigProblem]:
    """Return what is wrong with the user's `theme` and `[keys]`, and each misnamed file."""
    return [*_console_problems(folders), *misnamed_files(cwd, folders)]


def _console_problems(folders: Folders) -> list[ConfigProblem]:
    settings = Configs(folders).user().settings
    if not (settings.keys or settings.theme):  # the screens are slow to load
        return []
    from bouncer.console.app import bindings_by_screen
    from bouncer.console.preferences import resolve

    _, _, problems = resolve(settings, str(folders.config_file), bindings_by_screen)
    return problems
