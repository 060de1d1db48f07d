"""Where a gate that a hook started looks for git and the other programs that it runs.

The agent's own PATH never counts, since a project can set that and fill its folders.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from bouncer.core.util.files import read_whole, write_private
from bouncer.core.util.folders import Folders

_PROGRAMS = ("git", "tmux", "wl-copy", "xclip", "xsel", "clip.exe", "trash", "trash-put", "gio")
_USUAL = (
    "/opt/homebrew/bin",
    "/home/linuxbrew/.linuxbrew/bin",
    "/opt/local/bin",  # MacPorts
    "/run/current-system/sw/bin",  # NixOS
    "/usr/local/bin",
    "/usr/bin",
    "/bin",
    "/mnt/c/Windows/System32",  # WSL's clip.exe
)


def for_background_gate(folders: Folders) -> str:
    """Return its PATH: the folders that `remember` saved, and then the usual ones."""
    return os.pathsep.join([*_remembered(folders), *filter(os.path.isdir, _USUAL)])


def remember(folders: Folders) -> None:
    """Save the unusual folders in which the person's own PATH finds the gate's programs."""
    eligible = [
        folder for folder in os.get_exec_path() if os.path.isabs(folder) and not _is_here(folder)
    ]
    found = (shutil.which(name, path=os.pathsep.join(eligible)) for name in _PROGRAMS)
    used = {Path(program).parent for program in found if program}
    unusual = [folder for folder in eligible if Path(folder) in used and folder not in _USUAL]
    if unusual != _remembered(folders):
        write_private(folders.search_path, os.fsencode(os.pathsep.join(unusual)))


def _remembered(folders: Folders) -> list[str]:
    with suppress(OSError):
        saved = os.fsdecode(read_whole(folders.search_path)).strip()
        return [folder for folder in saved.split(os.pathsep) if os.path.isabs(folder)]
    return []


def _is_here(folder: str) -> bool:
    """Return whether a folder is in the current project, where an agent may write unasked."""
    from bouncer.core.util.project import find_project  # a gate takes its lock before this loads

    with suppress(FileNotFoundError):  # the working folder has been deleted
        root = find_project(os.getcwd()).root
        is_project = not Path.home().resolve().is_relative_to(root)
        return is_project and Path(folder).resolve().is_relative_to(root)
    return False
