"""Focus an agent's tmux pane. What the agent says of its pane is outside text."""

import re
import subprocess
from collections.abc import Mapping
from typing import NamedTuple

from bouncer.core.errors import Problem

_SERVER = re.compile(r"(/.+),(\d+),-?\d+", re.ASCII)
_PANE = re.compile(r"%\d{1,9}", re.ASCII)
_SECONDS = 3


class Pane(NamedTuple):
    socket: str
    server_pid: str
    """It tells a server from an earlier one on that socket, whose panes had the same ids."""
    id: str


def pane_of(environment: Mapping[str, str]) -> Pane | None:
    """Return the pane in which a process with these variables runs, if they name one."""
    server = _SERVER.fullmatch(environment.get("TMUX", ""))
    pane = _PANE.fullmatch(environment.get("TMUX_PANE", ""))
    return Pane(server[1], server[2], pane[0]) if server and pane else None


def focus(pane: Pane, environment: Mapping[str, str]) -> None:
    """Show the pane in the terminal that shows this process, or raise `Problem`. It blocks.

    It talks only to this process's own server, never to a socket that an agent names.
    """
    own = pane_of(environment)
    if own is None:
        raise Problem("bouncer is not in tmux")
    if own.socket != pane.socket:
        raise Problem("That is another tmux server")
    if own.server_pid != pane.server_pid:
        raise Problem("That tmux server has ended")
    try:
        # Given a pane, switch-client changes session, window and pane.
        done = subprocess.run(
            ["tmux", "-S", own.socket, "switch-client", "-t", pane.id],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise Problem("tmux did not answer") from None
    except OSError as error:
        raise Problem(f"tmux could not be run: {error.strerror}") from None
    if done.returncode:
        raise Problem(f"tmux says: {done.stderr.strip()}")
