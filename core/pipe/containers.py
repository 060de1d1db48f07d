"""A container's own pipe folder, and where it and the client are mounted."""

import re
from pathlib import Path

from bouncer.core.errors import Problem
from bouncer.core.pipe.hook import client_argv
from bouncer.core.pipe.lock import make_pipe_folder
from bouncer.core.util.folders import Folders

CLIENT = Path(__file__).with_name("client.py")
MOUNTED_CLIENT = Path("/run/bouncer/client.py")
MOUNTED_PIPE = Path("/run/bouncer/pipe")

_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,63}", re.ASCII)


def containers_beside(pipe: Path) -> Path:
    return pipe.with_name("containers")


def make_folder(folders: Folders, name: str) -> Path:
    if not _NAME.fullmatch(name):
        raise Problem(f"{name!r} cannot name a container: use letters, digits, `.`, `_` and `-`")
    folder = containers_beside(folders.pipe) / name
    make_pipe_folder(folder.parent)
    make_pipe_folder(folder)
    return folder


def hook_argv(agent: str, event: str, deadline: int) -> list[str]:
    client = client_argv("python3", MOUNTED_CLIENT.parent)
    return [*client, agent, event, str(deadline), str(MOUNTED_PIPE)]
