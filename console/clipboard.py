"""Putting text on the person's clipboard, wherever their terminal is."""

import asyncio
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import suppress

from bouncer.console.text import short_path
from bouncer.core.files import write_atomically
from bouncer.core.folders import Folders

_PATIENCE_SECONDS = 2
# Pasted into a terminal, these could end the paste and act as keys.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_TOOLS = (
    (None, ["pbcopy"]),
    ("WAYLAND_DISPLAY", ["wl-copy"]),
    ("DISPLAY", ["xclip", "-selection", "clipboard"]),
    ("DISPLAY", ["xsel", "--clipboard", "--input"]),
    ("WSL_DISTRO_NAME", ["clip.exe"]),
)


async def copy(text: str, send_osc52: Callable[[str], object], folders: Folders) -> str:
    """Says where the text is. `send_osc52` is the app's `copy_to_clipboard`."""
    text = _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)
    send_osc52(text)
    return await asyncio.to_thread(_copy_by_other_means, text, folders)


def _copy_by_other_means(text: str, folders: Folders) -> str:
    """A terminal never says whether it took OSC 52, and tmux passes on only its own."""
    in_tmux = "TMUX" in os.environ and _takes(["tmux", "load-buffer", "-w", "-"], text)
    if any(_takes(argv, text) for argv in _local_tools()):
        return "Copied."
    if in_tmux:
        return "Copied to tmux's buffer, and to the clipboard if your terminal allows it."
    write_atomically(kept := folders.data / "copied.txt", text.encode())
    return f"Copied, if your terminal allows it. The text is also in {short_path(str(kept))}."


def _local_tools() -> Iterator[list[str]]:
    for variable, argv in _TOOLS:
        if os.environ.get(variable) if variable else "SSH_CONNECTION" not in os.environ:
            yield argv


def _takes(argv: list[str], text: str) -> bool:
    if shutil.which(argv[0]):
        with suppress(OSError, subprocess.SubprocessError):
            subprocess.run(
                argv,
                input=text.encode("utf-16" if argv == ["clip.exe"] else "utf-8"),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=_PATIENCE_SECONDS,
                check=True,
            )
            return True
    return False
