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
from typing import TYPE_CHECKING

from textual import events
from textual.app import App, SystemCommand
from textual.binding import Binding
from textual.notifications import SeverityLevel
from textual.screen import Screen

from bouncer import tcss
from bouncer.console import themes
from bouncer.console.keys.bindings import (
    EVERYWHERE,
    bindings_of,
    key_label,
    textual_keys,
)
from bouncer.console.keys.stray import Clock, Keystrokes
from bouncer.console.main.layout import SHORT_BELOW, TWO_COLUMNS_FROM
from bouncer.console.main.screen import MainScreen
from bouncer.console.preferences import Preferences
from bouncer.console.render.board import BoardItem
from bouncer.console.render.text import visible
from bouncer.console.screens.base import BaseScreen
from bouncer.console.screens.dialogs.approval_scope import ScopeDialog
from bouncer.console.screens.dialogs.away import AwayDialog
from bouncer.console.screens.dialogs.base import Confirmation, LineDialog, QuitDialog
from bouncer.console.screens.dialogs.help import HelpDialog
from bouncer.console.screens.dialogs.yolo import YoloDialog
from bouncer.console.screens.host import Host
from bouncer.console.screens.page import Page
from bouncer.console.terminal.alerts import Alerts
from bouncer.console.terminal.crash import CrashReport
from bouncer.console.terminal.driver import RelayDriver
from bouncer.console.terminal.editor import Editor
from bouncer.console.terminal.splash import Splash
from bouncer.console.views.registry import VIEWS
from bouncer.core.calls import Session
from bouncer.core.gate.controls import Controls
from bouncer.core.gate.state import GateState
from bouncer.core.judge.service import JudgedAsk
from bouncer.core.policy.model import Policy
from bouncer.core.session.status import SessionStatus

_TERMINAL_CHECK_SECONDS = 0.3  # two checks find a stall, and must do so before the keys open
_PROBLEM_SECONDS = 10
_REPLY_HEAD_START = 0.025  # an answered call's agent must not wait for the redraw


class Ending(Enum):
    QUIT = auto()
    SUSPEND = auto()
    TERMINATED = auto()


class Console(App[Ending]):
    """The application. Its screens know it as a `Host`."""

    TITLE = "bouncer"
    CSS_PATH = [*sorted(Path(tcss.__file__).parent.glob("*.tcss"))]
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (TWO_COLUMNS_FROM, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-short"), (SHORT_BELOW, "-tall")]
    BINDINGS = [replace(binding, priority=False) for binding in EVERYWHERE]  # a field has undo

    def __init__(
        self,
        state: GateState,
        controls: Controls,
        *,
        splash: Splash | None = None,
        with_demo: bool = False,
        clock: Clock | None = None,
    ) -> None:
        """Build the app. `clock` times the stray-key guard, and defaults to the event loop."""
        super().__init__(driver_class=RelayDriver.taking_over(splash))
        self.state = state
        self.controls = controls
        self.clock: Clock = clock or asyncio.get_running_loop()
        self.keystrokes = Keystrokes(self.clock)
        self.undo_lock = asyncio.Lock()
        """Held to plan or make a rewind, so that a quick second key sees what the first did."""
        self.editor = Editor()
        self.preferences = Preferences(self, state, bindings_by_screen)
        self.animation_level = "none"
        self._with_demo = with_demo
        self._alerts = Alerts(state, self._write, lambda: self.bell())
        self._painting_paused: ExitStack | None = None
        self._is_redraw_due = False
        for theme in (themes.DARK, themes.LIGHT):
            self.register_theme(theme)
        self.preferences.apply()

    def get_default_screen(self) -> MainScreen:
        self.main = MainScreen()
        return self.main

    def on_mount(self) -> None:
        self.state.watch(self.redraw_soon)
        self.controls.use_clipboard(self.copy_to_clipboard)
        self.redraw_soon()
        self.set_keymap(self.preferences.keymap)
        self.set_interval(_TERMINAL_CHECK_SECONDS, self._check_modes_and_terminal)
        if self._with_demo:
            self.main.action_demo()
        if isinstance(self._driver, RelayDriver):
            self._handle_signals()

    def on_board_page_opened(self) -> None:
        self.main.in_background(self._follow_config(), "config")

    def on_unmount(self) -> None:
        self.state.unwatch(self.redraw_soon)
        self.controls.use_clipboard(None)

    def refresh_css(self, animate: bool = True) -> None:
        """Take up a new theme. Before there is a screen, do not parse all the styles for that."""
        if self.screen_stack:
            super().refresh_css(animate)
        else:
            self.stylesheet.set_variables(self.get_css_variables())

    # What the main screen has in view, for the screens above it

    @property
    def session_in_view(self) -> Session | None:
        return self.main.session_in_view

    @property
    def call_in_view(self) -> str | None:
        return self.main.call_in_view

    @property
    def policy_in_view(self) -> Policy:
        return self.main.policy_in_view

    @property
    def judged_in_view(self) -> JudgedAsk | None:
        return self.main.panes.judged

    @property
    def board(self) -> list[SessionStatus]:
        """The sessions, in the order of their rows."""
        return self.main.selection.board

    @property
    def item_in_view(self) -> BoardItem | None:
        return self.main.selection.item

    def browse(self, item: BoardItem) -> None:
        self.main.browse(item)

    def set_up_judge(self) -> None:
        from bouncer.console.views.judge_setup import JudgeSetupView  # not for the first paint

        self.push_screen(JudgeSetupView())

    # Following the gate

    def redraw_soon(self) -> None:
        """Schedule a redraw. The gate calls this on its way to a reply, so it does no work now."""
        if self._is_redraw_due:
            return
        self._is_redraw_due = True
        if self.main.ask and self.main.ask not in self.state.waiting:
            loop = asyncio.get_running_loop()  # a timer of Textual's fails in the gate's tasks
            loop.call_later(_REPLY_HEAD_START, self.main.call_later, self._catch_up)
        else:
            self.main.call_later(self._catch_up)

    def _catch_up(self) -> None:
        """Show the gate's notices, alert the person if need be, and have each page reload."""
        self._is_redraw_due = False
        for text, is_problem in self.controls.take_notices():
            self.say(text, is_problem=is_problem)
        self._alerts.update(self.preferences.bell)
        for screen in self.screen_stack:
            if isinstance(screen, Page):
                screen.reload()

    async def _follow_config(self) -> None:
        """Apply and announce each change to a config file, for ever."""
        async for paths in self.state.config_changes():
            self.preferences.apply()
            for path in sorted(paths):
                text, is_problem = self.preferences.describe_change(path)
                self.controls.announce(text, is_problem=is_problem)

    def say(self, text: str, *, is_problem: bool = False) -> None:
        """Show a message for a few seconds."""
        seconds = _PROBLEM_SECONDS if is_problem else self.NOTIFICATION_TIMEOUT
        if self.main.ask and self.main.has_class("-short") and self.main.is_current:
            self.main.show_note(visible(text), seconds)  # a toast would cover the call
        else:
            severity: SeverityLevel = "error" if is_problem else "information"
            self.notify(visible(text), severity=severity, timeout=seconds, markup=False)

    # Keys

    async def on_event(self, event: events.Event) -> None:
        """Drop stray keys, in the order in which input came, before any binding sees it."""
        screen = self.screen if self.screen_stack else None
        if isinstance(event, events.Key) and not event.is_forwarded:
            self.keystrokes.record(event.key, event.time)
            was_away = self.state.away is not None
            self.controls.note_key()
            if was_away:
                self._come_back()
                return
            if isinstance(screen, BaseScreen) and not screen.admits(event):
                return
        elif isinstance(screen, BaseScreen):
            is_stray_paste = isinstance(event, events.Paste) and not screen.is_typing
            if is_stray_paste or isinstance(event, events.AppFocus | events.Resize):
                screen.key_guard.restart()
        await super().on_event(event)

    def _come_back(self) -> None:
        """Say that the key which ended being away did nothing else, and start the wait again."""
        screen = self.screen if isinstance(self.screen, BaseScreen) else self.main
        key = key_label(self.main.key_of("missed"))
        offer = f" {key} tells what happened." if key and screen is self.main else ""
        screen.refuse(f"Welcome back. That key did nothing else.{offer}")

    def press(self, key: str) -> None:
        """Send a key as if it had been typed, so that a click on its label is guarded alike."""
        event = events.Key(textual_keys(key) or key, None)
        event.time = self.clock.time()
        self.post_message(event)

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        """Offer the page's keys, except those that approve: the palette would cover the call."""
        if isinstance(screen, Page):
            for binding in screen.named_keys():
                if screen.applies(binding) and not screen.approves(binding):
                    run = partial(screen.run_action, binding.action)
                    label = key_label(binding.key) or "none"
                    yield SystemCommand(binding.tooltip, f"Key: {label}", run)

    async def action_view(self, name: str) -> None:
        await self.push_screen(VIEWS[name].load()())

    async def action_help(self) -> None:
        if isinstance(self.screen, Page):
            await self.push_screen(HelpDialog(self.screen))

    # Leaving

    async def action_quit(self) -> None:
        await self._leave(Ending.QUIT, "Quit", "Calls are waiting. Quitting denies them.")

    async def action_suspend_process(self) -> None:  # type: ignore[override]
        await self._leave(Ending.SUSPEND, "Suspend", "Calls are waiting. Suspending denies them.")

    async def _leave(self, ending: Ending, verb: str, consequence: str) -> None:
        if not self.state.waiting:
            self.exit(ending)
        elif not isinstance(self.screen, QuitDialog):
            await self.push_screen(QuitDialog(verb, consequence, partial(self.exit, ending)))

    def _handle_exception(self, error: Exception) -> None:
        """Report a crash without local variables. Textual has no public way to leave them out."""
        super()._handle_exception(CrashReport(error))

    # The terminal

    def _write(self, sequence: str) -> None:
        if self._driver and not self.is_headless:
            self._driver.write(sequence)

    def _handle_signals(self) -> None:
        """Quit on SIGINT and suspend on SIGTSTP, unless they were meant for an open editor."""

        def on_stop() -> None:
            if self.editor.is_open:
                os.killpg(0, signal.SIGCONT)
            else:
                self.exit(Ending.SUSPEND)

        def on_interrupt() -> None:
            if not self.editor.is_open:
                self.exit()

        loop = asyncio.get_running_loop()
        signal.signal(signal.SIGCONT, signal.SIG_DFL)
        loop.add_signal_handler(signal.SIGTSTP, on_stop)
        loop.add_signal_handler(signal.SIGINT, on_interrupt)

    async def edit_outside(self, text: str) -> str:
        """Lend the terminal to the person's editor, and return the text as they saved it."""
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

    async def _check_modes_and_terminal(self) -> None:
        if self.state.has_overdue_mode:
            self.main.in_background(self.controls.end_overdue_modes())
        if isinstance(self._driver, RelayDriver):
            if self._driver.has_hung_up:
                self.exit()
            self._pause_painting(self._driver.is_backed_up())

    @property
    def is_stalled(self) -> bool:
        """Whether the terminal has stopped reading, so that nothing new is in view."""
        return self._painting_paused is not None

    def _pause_painting(self, is_backed_up: bool) -> None:
        """Stop painting and shut the approving keys while the terminal is backed up."""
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


def bindings_by_screen() -> list[list[Binding]]:
    """Return the bindings of each screen, among which a moved key must not clash."""
    from bouncer.console.screens.dialogs.edit import EditDialog  # not needed for the first paint

    dialogs: list[type] = [
        AwayDialog,
        Confirmation,
        EditDialog,
        LineDialog,
        ScopeDialog,
        YoloDialog,
    ]
    pages: list[type] = [MainScreen, *(view.load() for view in VIEWS.values())]
    return [bindings_of(screen) + EVERYWHERE for screen in pages + dialogs]


if TYPE_CHECKING:
    _HOST: type[Host] = Console  # has mypy check that a `Console` is a `Host`
