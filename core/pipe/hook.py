"""The command line that runs the client."""

import sys
from pathlib import Path

from bouncer.core.util.folders import Folders

# Imported, not run as a script: only then does Python use the bytecode that it has cached.
LAUNCHER = "import sys;sys.path.insert(0,sys.argv.pop(1));import client as bouncer;bouncer.main()"
SIGNATURE = "import client as bouncer"

ASK_DEADLINE = 86_400
"""Seconds that the agent gives a hook which may wait for a person."""
NOTICE_DEADLINE = 15


def hook_argv(agent: str, event: str, deadline: int, folders: Folders) -> list[str]:
    """Return the command line that an agent on this machine runs for one event."""
    client = client_argv(sys.executable, Path(__file__).parent)
    return [*client, agent, event, str(deadline), str(folders.data), str(folders.config)]


def client_argv(python: str, folder: Path) -> list[str]:
    """Return the start of a command line that runs the client.py in `folder`."""
    return [python, "-I", "-S", "-c", LAUNCHER, str(folder)]
