"""Putting text on the person's clipboard, wherever their terminal is."""

import asyncio
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from bouncer.core.util.files import write_atomically
from bouncer.core.util.folders import Folders

_TOOL_SECONDS = 2
# Pasted into a terminal, these could end the paste and act as keys.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_TOOLS = (
    (None, ["pbcopy"]),
    ("WAYLAND_DISPLAY", ["wl-copy"]),
    ("DISPLAY", ["xclip", "-selection", "clipboard"]),
    ("DISPLAY", ["xsel", "--clipboard", "--input"]),
    ("WSL_DISTRO_NAME", ["clip.exe"]),
)
_DESKTOP = re.compile(
    r"(WAYLAND_)?DISPLAY|XDG_RUNTIME_DIR|XAUTHORITY|WSL_DISTRO_NAME|SSH_CONNECTION|TMUX"
)

SendOsc52 = Callable[[str], object]
"""A console's `copy_to_clipboard`."""
Environment = Mapping[str, str]


async def copy(
    text: str, send_osc52: SendOsc52 | None, folders: Folders, saved_as: Path | None = None
) -> str:
    """Copy text, and return a sentence that says where it is."""
    return f"Copied: it is {await place(text, send_osc52, folders, saved_as)}."


async def place(
    text: str,
    send_osc52: SendOsc52 | None,
    folders: Folders,
    saved_as: Path | None = None,
    agent_environment: Environment | None = None,
) -> str:
    """Copy text, and return where it now is, as in "on the clipboard".

    It is also saved to a file if copying may have failed. A gate that a hook started knows the
    person's desktop only from `agent_environment`.
    """
    text = _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)
    if send_osc52:
        send_osc52(text)
    given = agent_environment or {}
    desktop = {name: value for name, value in given.items() if _DESKTOP.fullmatch(name)}
    if where := await asyncio.to_thread(_copy_by_tool, text, {**os.environ, **desktop}):
        return f"{where}, and in {saved_as}" if saved_as else where
    if not saved_as:
        saved_as = folders.data / "copied.txt"
        await asyncio.to_thread(write_atomically, saved_as, text.encode())
    maybe = "on the clipboard if your terminal allows it, and " if send_osc52 else ""
    return f"{maybe}in {saved_as}"


def _copy_by_tool(text: str, environment: Environment) -> str | None:
    """Copy with tmux or the desktop's tool, and return where the text is, or None on failure.

    A terminal never says whether it took OSC 52, and tmux passes on only its own.
    """
    tmux = ["tmux", "load-buffer", "-w", "-"]
    in_tmux = "TMUX" in environment and _pipe_into(tmux, text, environment)
    if any(_pipe_into(argv, text, environment) for argv in _local_tools(environment)):
        return "on the clipboard"
    if in_tmux:
        return "in tmux's buffer (and on the clipboard, if your terminal allows it)"
    return None


def _local_tools(environment: Environment) -> Iterator[list[str]]:
    for variable, argv in _TOOLS:
        is_at_hand = environment.get(variable) if variable else "SSH_CONNECTION" not in environment
        if is_at_hand:
            yield argv


def _pipe_into(argv: list[str], text: str, environment: Environment) -> bool:
    if argv == ["pbcopy"]:  # it reads its input in the locale's encoding
        environment = {**environment, "LANG": "en_US.UTF-8", "LC_ALL": "en_US.UTF-8"}
    if shutil.which(argv[0]):
        with suppress(OSError, subprocess.SubprocessError):
            subprocess.run(
                argv,
                input=text.encode("utf-16" if argv == ["clip.exe"] else "utf-8"),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=environment,
                timeout=_TOOL_SECONDS,
                check=True,
            )
            return True
    return False
