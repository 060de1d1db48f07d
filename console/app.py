"""The console's application: one screen over a gate that shares its event loop."""

import asyncio
from contextlib import ExitStack
from pathlib import Path

from textual import events
from textual.app import App
from textual.binding import Binding

from bouncer import tcss
from bouncer.console.screens.main import MainScreen
from bouncer.console.terminal import RelayDriver
from bouncer.core.calls import Mode
from bouncer.core.folders import Folders
from bouncer.core.gate import Gate
from bouncer.core.service import on_termination, open_service

_STYLES = Path(tcss.__file__).parent
_TERMINAL_CHECK_SECONDS = 0.3  # two checks find a stall, and must do so before the keys open


class Console(App[None]):
    TITLE = "bouncer"
    CSS_PATH = [_STYLES / "main.tcss", _STYLES / "dialogs.tcss"]
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-short"), (22, "-tall")]
    BINDINGS = [Binding("ctrl+q", "screen.leave", show=False)]

    def __init__(self, gate: Gate, *, with_demo: bool = False) -> None:
        super().__init__(driver_class=RelayDriver)
        self.theme = "tokyo-night"
        self.main = MainScreen(gate, with_demo=with_demo)
        self._painting_paused: ExitStack | None = None

    def get_default_screen(self) -> MainScreen:
        return self.main

    def on_mount(self) -> None:
        self.set_interval(_TERMINAL_CHECK_SECONDS, self._pause_while_backed_up)

    async def on_event(self, event: events.Event) -> None:
        """Input is vetted here, in the order it came, before any binding sees it."""
        if isinstance(event, events.AppFocus | events.Paste):
            self.main.guard.restart()
        if isinstance(event, events.Key) and not (event.is_forwarded or self.main.admits(event)):
            return
        await super().on_event(event)

    def _pause_while_backed_up(self) -> None:
        is_backed_up = isinstance(self._driver, RelayDriver) and self._driver.is_backed_up()
        if is_backed_up and not self._painting_paused:
            self._painting_paused = ExitStack()
            self._painting_paused.enter_context(self.batch_update())
            self.main.guard.hide()
        elif self._painting_paused and not is_backed_up:
            self._painting_paused.close()
            self._painting_paused = None
            self.screen.refresh(layout=True)
            self.main.start_wait()


async def run_console(folders: Folders, mode: Mode, *, with_demo: bool) -> int:
    """For the holder of the pipe's lock. Returns the exit status."""
    async with open_service(folders, is_attended=True, mode=mode) as service:
        console = Console(service.gate, with_demo=with_demo)
        on_termination(console.exit)
        closed = asyncio.Event()
        watch = asyncio.create_task(service.run_until(closed))
        watch.add_done_callback(lambda _: None if closed.is_set() else console.exit())
        await console.run_async()
        closed.set()
        await watch
        return console.return_code or 0
