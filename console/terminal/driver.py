"""A Textual driver with which a stalled terminal cannot stop the loop that the gate shares."""

import os
import signal
from concurrent.futures import Future, wait
from functools import cached_property

from textual.drivers.linux_driver import LinuxDriver

from bouncer.console.terminal.relay import Relay
from bouncer.console.terminal.splash import ENTER_SCREEN, Splash

_CLOSING_SECONDS = 1.0
_STDIN = 0
_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"


class RelayDriver(LinuxDriver):
    """Writes from a thread of its own: Textual's writer blocks the loop once 30 writes queue up."""

    is_lent = False
    """Whether another program has the terminal, so that only the bell may be written."""
    splash: Splash | None = None
    _latest: Future[None] | None = None
    _latest_at_last_check: Future[None] | None = None

    @classmethod
    def taking_over(cls, shown: Splash | None) -> type["RelayDriver"]:
        """Return a driver class that takes the screen over from a splash.

        Textual builds the driver itself, and gives no way to pass it an argument.
        """

        class Driver(RelayDriver):
            splash = shown

        return Driver

    @cached_property
    def _relay(self) -> Relay:
        return Relay()

    def write(self, data: str) -> None:
        if data == ENTER_SCREEN and self.splash and self.splash.take_over():
            return  # entering it again would blank it
        if not self.is_lent or data == "\a":
            self._latest = self._relay.write(data)

    def start_application_mode(self) -> None:
        self.write(_SAVE_TITLE)
        super().start_application_mode()  # type: ignore[no-untyped-call]

    def stop_application_mode(self) -> None:
        super().stop_application_mode()
        self.write(_RESTORE_TITLE)

    def is_backed_up(self) -> bool:
        """Return whether output from before the previous call of this is still not through."""
        earlier, self._latest_at_last_check = self._latest_at_last_check, self._latest
        return earlier is not None and not earlier.done()

    @property
    def has_hung_up(self) -> bool:
        """Whether the terminal is gone. Under `nohup` or some shells, no signal says so."""
        return not os.isatty(_STDIN)

    def close(self) -> None:
        if self._latest:
            wait([self._latest], _CLOSING_SECONDS)
        super().close()


def stop_until_foreground() -> None:
    """Stop this process, as Ctrl-Z does. Stop again after `bg`: a console needs the terminal."""
    signal.signal(signal.SIGTSTP, signal.SIG_DFL)
    signal.signal(signal.SIGCONT, signal.SIG_DFL)
    os.kill(os.getpid(), signal.SIGTSTP)
    while os.isatty(_STDIN) and os.tcgetpgrp(_STDIN) != os.getpgrp():
        os.kill(os.getpid(), signal.SIGSTOP)
