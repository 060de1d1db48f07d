"""Find files that look meant as config, but have a name that is never read."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from bouncer.core.policy.model import ConfigProblem
from bouncer.core.util.folders import Folders
from bouncer.core.util.project import find_project, project_file

_TOML = r"\.(?:toml|tml|tmol|toml\.txt|toml\.toml)"
_ANY_FORMAT = rf"(?:{_TOML}|\.(?:ya?ml|json|ini|cfg|conf))"
# Without the dot only TOML counts, since other programs have files such as `bouncer.yaml`.
_LIKE_PROJECT_FILE = re.compile(
    rf"(?i)_?bouncer(?:[._-]config)?{_TOML}|\.bouncer(?:rc|[._-]config)?{_ANY_FORMAT}?"
)
_LIKE_USER_FILE = re.compile(rf"(?i)\.?(?:config|bouncer|settings){_ANY_FORMAT}")


def misnamed_files(cwd: str, folders: Folders) -> list[ConfigProblem]:
    """Return a problem for each such file in the config folder, or from `cwd` up to its project.

    It lists folders, so it is for `config check` and `doctor`, and not for each call.
    """
    user_file, project = folders.config_file, find_project(cwd)
    meant = dict.fromkeys(_files_like(_LIKE_USER_FILE, user_file.parent), user_file)
    top = project.repository.root if project.repository else project.root
    wanted = Path(project_file(project.root))
    for folder in (Path(cwd), *Path(cwd).parents):
        if folder.is_relative_to(top):
            inside = _files_like(_LIKE_USER_FILE, folder / ".bouncer")
            for path in (*_files_like(_LIKE_PROJECT_FILE, folder), *inside):
                meant.setdefault(path, wanted)
    return [
        ConfigProblem(str(path), "", f"is not read. To use it, name it {right}.")
        for path, right in meant.items()
        if not (_is_same(path, user_file) or _is_same(path, right))
    ]


def _files_like(pattern: re.Pattern[str], folder: Path) -> Iterator[Path]:
    with suppress(OSError):
        for name in sorted(filter(pattern.fullmatch, os.listdir(folder))):
            if (folder / name).is_file():
                yield folder / name


def _is_same(path: Path, other: Path) -> bool:
    """Return whether two names lead to one file, by a link or on a disk that ignores case."""
    with suppress(OSError):
        return path.samefile(other)
    return False
