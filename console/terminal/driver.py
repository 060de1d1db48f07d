"""Whatever becomes of the terminal must not stop the loop that the gate shares."""

import asyncio
import os
import shlex
import signal
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cached_property
from pathlib import Path

from textual.drivers.linux_driver import LinuxDriver

from bouncer.console.terminal.splash import ENTER_SCREEN, Splash
from bouncer.core.errors import Problem
from bouncer.core.util.files import decode

_PARTING_PATIENCE = 1.0
_STDIN, _STDERR = 0, 2
_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"


class RelayDriver(LinuxDriver):
    """Writes from a thread of its own: Textual's writer blocks the loop once 30 writes queue up."""

    is_lent = False
    """Another program has the terminal."""
    _latest: Future[None] | None = None
    _latest_at_last_check: Future[None] | None = None

    @cached_property
    def _relay(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(1, "terminal-relay")

    def write(self, data: str) -> None:
        if data == ENTER_SCREEN and Splash.hand_over():
            return  # entering it again would blank it
        if not self.is_lent or data == "\a":
            self._latest = self._relay.submit(_write_through, data)

    def start_application_mode(self) -> None:
        self.write(_SAVE_TITLE)
        super().start_application_mode()  # type: ignore[no-untyped-call]

    def stop_application_mode(self) -> None:
        super().stop_application_mode()
        self.write(_RESTORE_TITLE)

    def is_backed_up(self) -> bool:
        """True if what had been written by the previous check is still not through."""
        earlier, self._latest_at_last_check = self._latest_at_last_check, self._latest
        return earlier is not None and not earlier.done()

    @property
    def has_hung_up(self) -> bool:
        """Under `nohup`, or a shell that passes on no signal, nothing else tells of it."""
        return not os.isatty(_STDIN)

    def close(self) -> None:
        if self._latest:
            wait([self._latest], _PARTING_PATIENCE)
        super().close()


def _write_through(text: str) -> None:
    """Not through `sys.stderr`, whose lock a stalled write would hold against the loop."""
    data = text.encode(errors="replace")
    while data:
        data = data[os.write(_STDERR, data) :]


class Editor:
    """The person's own editor, which is awaited so that calls go on being answered."""

    def __init__(self) -> None:
        self._process: asyncio.subprocess.Process | None = None

    @property
    def is_open(self) -> bool:
        return self._process is not None

    async def edit(self, text: str) -> str:
        command = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
        with tempfile.TemporaryDirectory(prefix="bouncer-") as folder:
            path = Path(folder, "command.sh")
            await asyncio.to_thread(path.write_text, text, "utf-8", "surrogatepass")
            try:
                self._process = await asyncio.create_subprocess_exec(*shlex.split(command), path)
                if status := await self._process.wait():
                    raise Problem(
                        f"`{command}` ended with status {status}, so nothing was changed."
                    )
                return decode(await asyncio.to_thread(path.read_bytes)).replace("\r\n", "\n")
            except (OSError, ValueError) as error:
                raise Problem(f"Editing with `{command}` failed: {error}") from None
            finally:
                if self._process and self._process.returncode is None:
                    self._process.terminate()
                self._process = None


def stop_until_foreground() -> None:
    """What Ctrl-Z does. After `bg` it stops again, since a console needs the terminal."""
    signal.signal(signal.SIGTSTP, signal.SIG_DFL)
    signal.signal(signal.SIGCONT, signal.SIG_DFL)
    os.kill(os.getpid(), signal.SIGTSTP)
    while os.isatty(_STDIN) and os.tcgetpgrp(_STDIN) != os.getpgrp():
        os.kill(os.getpid(), signal.SIGSTOP)
