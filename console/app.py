"""The console's application: screens over a gate that shares their event loop."""

import asyncio
import os
import signal
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from enum import Enum, auto
from functools import partial
from pathlib import Path

from textual import events
from textual.app import App, SystemCommand
from textual.notifications import SeverityLevel
from textual.screen import Screen

from bouncer import tcss
from bouncer.console import themes
from bouncer.console.keys import bindings as keys
from bouncer.console.keys.stray import Clock, Keystrokes
from bouncer.console.main.screen import MainScreen
from bouncer.console.preferences import Preferences
from bouncer.console.render.text import visible
from bouncer.console.screens.base import BaseScreen
from bouncer.console.screens.dialogs.base import Dialog, QuitDialog
from bouncer.console.screens.dialogs.help import HelpDialog
from bouncer.console.screens.page import Page
from bouncer.console.terminal.alerts import Alerts
from bouncer.console.terminal.crash import CrashReport
from bouncer.console.terminal.driver import Editor, RelayDriver
from bouncer.console.views import views
from bouncer.core.gate.controls import Controls
from bouncer.core.gate.services import Services

_TERMINAL_CHECK_SECONDS = 0.3  # two checks find a stall, and must do so before the keys open
_PROBLEM_SECONDS = 10
_REPLY_HEAD_START = 0.025  # an answered call's agent must not wait for the redraw


class Ending(Enum):
    QUIT = auto()
    SUSPEND = auto()


class Console(App[Ending]):
    TITLE = "bouncer"
    CSS_PATH = [*sorted(Path(tcss.__file__).parent.glob("*.tcss"))]
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-short"), (22, "-tall")]
    BINDINGS = [replace(binding, priority=False) for binding in keys.EVERYWHERE]  # a field has undo

    def __init__(
        self, gate: Services, *, with_demo: bool = False, clock: Clock | None = None
    ) -> None:
        super().__init__(driver_class=RelayDriver)
        self.gate, self.controls = gate, Controls(gate)
        self.clock: Clock = clock or asyncio.get_running_loop()
        self.keystrokes = Keystrokes(self.clock)
        self.editor = Editor()
        self.preferences = Preferences(self)
        self.animation_level = "none"
        self._with_demo = with_demo
        self._attention = Alerts(gate, self._write, lambda: self.bell())
        self._painting_paused: ExitStack | None = None
        self._has_news = False
        for theme in (themes.DARK, themes.LIGHT):
            self.register_theme(theme)
        self.preferences.apply()

    def get_default_screen(self) -> MainScreen:
        self.main = MainScreen()
        return self.main

    def on_mount(self) -> None:
        self.gate.changes.watch(self._note_change)
        self.gate.prompts.send_osc52 = self.copy_to_clipboard
        self._note_change()
        self.set_keymap(self.preferences.keymap)
        self.set_interval(_TERMINAL_CHECK_SECONDS, self._check)
        self.call_after_refresh(lambda: self.main.attempt(self.preferences.follow(), "config"))
        if self._with_demo:
            self.main.action_demo()
        if isinstance(self._driver, RelayDriver):
            self._take_signals()

    def on_unmount(self) -> None:
        self.gate.changes.unwatch(self._note_change)
        self.gate.prompts.send_osc52 = None

    # Following the gate

    def _note_change(self) -> None:
        """The gate calls this on its way to a reply, so the work is left for later."""
        if self._has_news:
            return
        self._has_news = True
        if self.main.ask and self.main.ask not in self.gate.asks.waiting:
            loop = asyncio.get_running_loop()  # a timer of Textual's fails in the gate's tasks
            loop.call_later(_REPLY_HEAD_START, self.main.call_later, self._spread_news)
        else:
            self.main.call_later(self._spread_news)

    def _spread_news(self) -> None:
        self._has_news = False
        for text, is_problem in self.gate.notices.take():
            self.say(text, is_problem=is_problem)
        self._attention.update(self.preferences.bell)
        for screen in self.screen_stack:
            if isinstance(screen, Page):
                screen.reload()

    def say(self, text: str, *, is_problem: bool = False) -> None:
        seconds = _PROBLEM_SECONDS if is_problem else self.NOTIFICATION_TIMEOUT
        if self.main.ask and self.main.has_class("-short") and self.main.is_current:
            self.main.show_note(visible(text), seconds)  # a toast would cover the call
        else:
            severity: SeverityLevel = "error" if is_problem else "information"
            self.notify(visible(text), severity=severity, timeout=seconds, markup=False)

    # Keys

    async def on_event(self, event: events.Event) -> None:
        """Input is vetted here, in the order it came, before any binding sees it."""
        screen = self.screen if self.screen_stack else None
        if isinstance(event, events.Key) and not event.is_forwarded:
            self.keystrokes.record(event.key, event.time)
            if isinstance(screen, BaseScreen) and not screen.admits(event):
                return
        elif isinstance(screen, BaseScreen):
            is_typing = isinstance(screen, Dialog) and screen.is_typing
            is_stray_paste = isinstance(event, events.Paste) and not is_typing
            if is_stray_paste or isinstance(event, events.AppFocus | events.Resize):
                screen.key_guard.restart()
        await super().on_event(event)

    def action_press(self, key: str) -> None:
        """A click on a key's label is that key, and is vetted like one."""
        event = events.Key(keys.spelled(key) or key, None)
        event.time = self.clock.time()
        self.post_message(event)

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        """The page's keys, but for those that approve: the palette hides what they would."""
        if isinstance(screen, Page):
            for binding in screen.named_keys():
                if screen.state_of(binding) and not screen.approves(binding):
                    run = partial(screen.run_action, binding.action)
                    yield SystemCommand(binding.tooltip, f"Key: {keys.shown(binding.key)}", run)

    async def action_view(self, name: str) -> None:
        await self.push_screen(views()[name]())

    async def action_help(self) -> None:
        if isinstance(self.screen, Page):
            await self.push_screen(HelpDialog(self.screen))

    # Leaving

    async def action_quit(self) -> None:
        await self._leave(Ending.QUIT, "Quit", "Calls are waiting. Quitting denies them.")

    async def action_suspend_process(self) -> None:  # type: ignore[override]
        await self._leave(Ending.SUSPEND, "Suspend", "Calls are waiting. Suspending denies them.")

    async def _leave(self, ending: Ending, verb: str, consequence: str) -> None:
        if not self.gate.asks.waiting:
            self.exit(ending)
        elif not isinstance(self.screen, QuitDialog):
            await self.push_screen(QuitDialog(verb, consequence, partial(self.exit, ending)))

    def _handle_exception(self, error: Exception) -> None:
        """Textual would print every local variable, and has no public way to stop that."""
        super()._handle_exception(CrashReport(error))

    # The terminal

    def _write(self, sequence: str) -> None:
        if self._driver and not self.is_headless:
            self._driver.write(sequence)

    def _take_signals(self) -> None:
        """Ctrl-C and Ctrl-Z in an editor reach us too, and are not meant for us."""

        def on_stop() -> None:
            if self.editor.is_open:
                os.killpg(0, signal.SIGCONT)
            else:
                self.exit(Ending.SUSPEND)

        loop = asyncio.get_running_loop()
        signal.signal(signal.SIGCONT, signal.SIG_DFL)
        loop.add_signal_handler(signal.SIGTSTP, on_stop)
        loop.add_signal_handler(signal.SIGINT, lambda: None if self.editor.is_open else self.exit())

    async def edit_outside(self, text: str) -> str:
        if not isinstance(driver := self._driver, RelayDriver):
            return await self.editor.edit(text)
        with self.batch_update(), self.suspend():
            driver.is_lent = True
            # Textual takes the terminal back only if nothing is raised in here.
            (edited,) = await asyncio.gather(self.editor.edit(text), return_exceptions=True)
            driver.is_lent = False
        self.screen.refresh(layout=True)
        if isinstance(edited, BaseException):
            raise edited
        return edited

    async def _check(self) -> None:
        if self.gate.modes.overdue:
            self.main.attempt(self.controls.end_overdue_modes())
        if isinstance(self._driver, RelayDriver):
            if self._driver.has_hung_up:
                self.exit()
            self._pause_painting(self._driver.is_backed_up())

    @property
    def is_stalled(self) -> bool:
        """The terminal is not reading, so nothing new is in view."""
        return self._painting_paused is not None

    def _pause_painting(self, is_backed_up: bool) -> None:
        screen = self.screen if isinstance(self.screen, BaseScreen) else self.main
        if is_backed_up and not self._painting_paused:
            self._painting_paused = ExitStack()
            self._painting_paused.enter_context(self.batch_update())
            screen.cancel_wait()
        elif self._painting_paused and not is_backed_up:
            self._painting_paused.close()
            self._painting_paused = None
            self.screen.refresh(layout=True)
            screen.start_wait()
