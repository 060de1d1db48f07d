"""The console's application: one screen over a gate that shares its event loop."""

import asyncio
from contextlib import ExitStack
from pathlib import Path

from textual import events
from textual.app import App
from textual.binding import Binding
from textual.notifications import SeverityLevel

from bouncer import tcss
from bouncer.console.screens.dialogs import HelpDialog
from bouncer.console.screens.main import MainScreen
from bouncer.console.screens.page import Page
from bouncer.console.terminal import RelayDriver
from bouncer.console.text import visible
from bouncer.console.views import views
from bouncer.core.calls import Mode
from bouncer.core.controls import Controls
from bouncer.core.folders import Folders
from bouncer.core.gate import Gate
from bouncer.core.service import on_termination, open_service

_STYLES = Path(tcss.__file__).parent
_TERMINAL_CHECK_SECONDS = 0.3  # two checks find a stall, and must do so before the keys open


class Console(App[None]):
    TITLE = "bouncer"
    CSS_PATH = [*sorted(_STYLES.glob("*.tcss"))]
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-short"), (22, "-tall")]
    BINDINGS = [Binding("ctrl+q", "screen.leave", show=False)]

    def __init__(self, gate: Gate, *, with_demo: bool = False) -> None:
        super().__init__(driver_class=RelayDriver)
        self.theme = "tokyo-night"
        self.gate = gate
        self.controls = Controls(gate)
        self.main = MainScreen(gate, with_demo=with_demo)
        self._painting_paused: ExitStack | None = None

    def get_default_screen(self) -> MainScreen:
        return self.main

    def on_mount(self) -> None:
        self.set_interval(_TERMINAL_CHECK_SECONDS, self._pause_while_backed_up)
        self.gate.desk.on_change = self._on_change

    def _on_change(self) -> None:
        for text, is_problem in self.gate.desk.take_notices():
            severity: SeverityLevel = "error" if is_problem else "information"
            self.notify(visible(text), severity=severity, markup=False)
        self.main.changed.set()
        for screen in self.screen_stack:
            if isinstance(screen, Page):
                screen.reload()

    async def action_view(self, name: str) -> None:
        await self.push_screen(views()[name]())

    async def action_help(self) -> None:
        await self.push_screen(HelpDialog(a.binding for a in self.screen.active_bindings.values()))

    async def on_event(self, event: events.Event) -> None:
        """Input is vetted here, in the order it came, before any binding sees it."""
        if isinstance(event, events.AppFocus | events.Paste):
            self.main.guard.restart()
        if isinstance(event, events.Key) and not (event.is_forwarded or self.main.admits(event)):
            return
        page = self.screen if isinstance(event, events.Key) and not event.is_forwarded else None
        if isinstance(page, Page) and isinstance(event, events.Key) and not page.admits(event):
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
