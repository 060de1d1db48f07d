"""The main screen: draws what the gate holds, and turns keys into answers."""

import asyncio
import sqlite3
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, Vertical
from textual.content import Content
from textual.screen import Screen
from textual.widgets import OptionList, Static

from bouncer.console.key_guard import KeyGuard
from bouncer.console.screens.dialogs import HelpDialog, QuitDialog, ReasonDialog, YoloDialog
from bouncer.console.text import visible
from bouncer.console.views import views
from bouncer.console.widgets import history
from bouncer.console.widgets.call_pane import CallPane
from bouncer.console.widgets.key_bar import KeyBar
from bouncer.console.widgets.queue import Queue
from bouncer.console.widgets.top_bar import TopBar
from bouncer.core.calls import Mode, Session, Verdict
from bouncer.core.controls import Controls
from bouncer.core.demo import run_demo
from bouncer.core.desk import Ask
from bouncer.core.errors import describe
from bouncer.core.gate import Gate

_REDRAW_PAUSE = 0.1
_APPROVING = ("allow", "allow_for_session", "yolo")
_NEED_A_CALL = ("allow", "allow_for_session", "deny", "deny_with_reason", "stop")


def _key(key: str, action: str, label: str, tooltip: str, display: str | None = None) -> Binding:
    # Priority bindings run in the order typed. Those of a screen do not reach through a dialog.
    return Binding(key, action, label, bool(label), display, priority=True, tooltip=tooltip)


KEYS = [
    _key("a", "allow", "allow", "Allow this call, once"),
    _key("s", "allow_for_session", "session", "Allow this command here, for this session"),
    _key("d", "deny", "deny", "Deny"),
    _key("escape", "deny", "", "Deny", "Esc"),
    _key("r", "deny_with_reason", "reason", "Deny, and tell the agent why"),
    _key("x", "stop", "stop", "Deny, and stop the agent's turn"),
    _key("Y", "yolo", "YOLO", "YOLO for this session: on, or off"),
    _key("down,j", "move(1)", "", "Next call", "↓ j"),
    _key("up,k", "move(-1)", "", "Previous call", "↑ k"),
    _key("pagedown", "page(1)", "", "Scroll the call down", "PgDn"),
    _key("pageup", "page(-1)", "", "Scroll the call up", "PgUp"),
    _key("D", "demo", "", "Run the demo"),
    _key("question_mark", "help", "help", "This help", "?"),
    _key("q,ctrl+c", "leave", "quit", "Quit", "q"),
    *(_key(view.KEY, f"app.view({name!r})", "", view.SUMMARY) for name, view in views().items()),
]


class MainScreen(Screen[None]):
    BINDINGS = list(KEYS)

    def __init__(self, gate: Gate, *, with_demo: bool) -> None:
        super().__init__()
        self.guard = KeyGuard(self._draw_keys)
        self._gate = gate
        self._with_demo = with_demo
        self._queue, self._call, self._keys = Queue(), CallPane(), KeyBar()
        self.changed = asyncio.Event()
        self._note = ""

    def compose(self) -> ComposeResult:
        yield TopBar()
        yield Static(id="problems")
        with Container(id="panes"):
            yield Vertical(self._queue, self._call, id="work")
            yield history.HistoryPane()
        yield self._keys

    def on_mount(self) -> None:
        self.run_worker(self._follow(), group="follow")
        if self._with_demo:
            self.action_demo()

    @property
    def session_in_view(self) -> Session | None:
        """The session in view: the selected call's, or else the one last heard from."""
        return self._call.ask.call.session if self._call.ask else self._gate.sessions.latest

    # Drawing

    async def _follow(self) -> None:
        """Redraw in batches, so that a busy agent costs a few frames a second and no more."""
        while self.app.is_running:
            self.changed.clear()
            self._draw()
            await self._draw_history()
            await asyncio.sleep(_REDRAW_PAUSE)
            with suppress(TimeoutError):
                await asyncio.wait_for(self.changed.wait(), 1 if self._queue.asks else None)

    async def _draw_history(self) -> None:
        if session := self.session_in_view:
            with suppress(sqlite3.Error):  # calls are being refused for it, with the cause
                latest = await self._gate.log.history(session, history.ROWS)
                if self.app.is_running:  # it may have closed in the meantime
                    self.query_one(history.HistoryPane).show(session, latest)

    def _draw(self) -> None:
        asks, shown = self._gate.desk.asks, self._call.ask
        if set(asks) - set(self._queue.asks):
            self.app.bell()
        self._queue.show(asks)
        self.set_class(bool(asks), "-asking")
        self._call.show(self._queue.selected)
        if self._call.ask is not shown:
            self._note = ""
            self.start_wait()
        self.query_one(TopBar).show(len(asks), self._gate.modes, self.session_in_view)
        problems, banner = (
            [*map(str, self._gate.configs.user().problems)],
            self.query_one("#problems", Static),
        )
        banner.update(Content(visible("\n".join(problems))))
        banner.display = bool(problems)
        self._draw_keys()

    def _draw_keys(self) -> None:
        if self.guard.is_open():
            self._note = ""
        self._keys.show([(key, self._works(key)) for key in KEYS if key.show], self._note)

    def _works(self, key: Binding) -> bool:
        if key.action in _NEED_A_CALL and not self._call.ask:
            return False
        return self.guard.is_open() or not self._approves(key)

    # Stray keys

    def start_wait(self) -> None:
        """The wait starts once what is in view has really been painted."""
        self.guard.hide()
        self.call_after_refresh(lambda: self.guard.show() if self.is_active else None)

    def on_screen_resume(self) -> None:
        self.start_wait()

    def on_resize(self) -> None:
        self.guard.restart()

    def on_screen_suspend(self) -> None:
        self.guard.hide()

    def admits(self, event: events.Key) -> bool:
        self.guard.note_key(event.key, event.time)
        if not self.is_active:
            return True
        key = next((key for key in KEYS if event.key in key.key.split(",")), None)
        if key and self._approves(key) and not self.guard.is_open(event.time):
            self._tell(f"{event.key} was ignored: too soon. Press it again.")
            return False
        if key and self._approves(key) and self._call.is_cramped:
            self._tell("This pane is too small to show the call.")
            return False
        if not key and event.is_printable:
            self.guard.restart()
        return True

    def _approves(self, key: Binding) -> bool:
        switches_off = (
            key.action == "yolo" and self._gate.modes.of(self.session_in_view) is Mode.YOLO
        )
        return key.action in _APPROVING and not switches_off

    def _tell(self, note: str) -> None:
        """It shows for as long as the wait that it starts again."""
        self.guard.restart()
        self._note = note
        self._draw_keys()

    # Answers. Each goes to the call that was in view, by its id.

    def action_allow(self) -> None:
        if ask := self._call.ask:
            self.guard.unless_burst(lambda: self._answer(ask, ask.allowed()))

    def action_allow_for_session(self) -> None:
        ask = self._call.ask
        if ask and ask.is_mirror:
            self._tell("Its own prompts are not remembered: press a.")
        elif ask:
            self.guard.unless_burst(
                lambda: self._start(Controls(self._gate).allow_for_session(ask))
            )

    def action_deny(self) -> None:
        if ask := self._call.ask:
            self._answer(ask, ask.denied())

    def action_stop(self) -> None:
        if ask := self._call.ask:
            self._answer(ask, ask.denied(stop=True))

    async def action_deny_with_reason(self) -> None:
        if ask := self._call.ask:

            def deny(reason: str | None) -> None:
                if reason is not None:
                    self._answer(ask, ask.denied(reason))

            await self.app.push_screen(ReasonDialog(ask), deny)

    def _answer(self, ask: Ask, verdict: Verdict) -> None:
        if not self._gate.desk.answer(ask, verdict):
            self.notify("That call is no longer waiting.", severity="warning")
        self._draw()

    # Everything else

    async def action_yolo(self) -> None:
        session, modes = self.session_in_view, self._gate.modes
        if modes.of(session) is Mode.YOLO:
            self._switch(None if modes.for_all is Mode.YOLO else session, Mode.NORMAL)
        elif session is None or (not self._gate.sessions.get(session) and not self._call.ask):
            self.notify("No session is in view. `bouncer --yolo` covers all of them.")
        else:

            def switch(event: events.Key | None) -> None:
                if event and event.key == "y":
                    self.guard.unless_burst(lambda: self._switch(session, Mode.YOLO), event.time)
                elif event and event.key == "o" and modes.is_any_on:
                    self._switch(None, Mode.NORMAL)

            await self.app.push_screen(YoloDialog(session, is_on_elsewhere=modes.is_any_on), switch)

    def _switch(self, session: Session | None, mode: Mode) -> None:
        self._start(self._gate.switch_mode(session, mode, "key in the console"))

    def action_move(self, rows: int) -> None:
        self._queue.move(rows)
        self.changed.set()
        self._draw()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self._queue.select(event.option.id)
        self.action_move(0)

    def action_page(self, pages: int) -> None:
        self._call.scroll_pages(pages)

    def action_demo(self) -> None:
        async def play() -> None:
            async for _ in run_demo(self._gate.folders):
                pass

        if not self._queue.asks and not any(worker.group == "demo" for worker in self.workers):
            self._start(play(), "demo")

    async def action_help(self) -> None:
        await self.app.push_screen(HelpDialog(KEYS))

    async def action_leave(self) -> None:
        if self._gate.desk.asks:
            await self.app.push_screen(
                QuitDialog(), lambda event: self.app.exit() if event and event.key == "y" else None
            )
        else:
            self.app.exit()

    def _start(self, work: Coroutine[Any, Any, None], group: str = "gate") -> None:
        """A failure is shown, and takes neither the console nor the gate down."""

        async def reporting() -> None:
            try:
                await work
            except Exception as error:
                self.notify(visible(describe(error)), severity="error", markup=False)

        self.run_worker(reporting(), group=group)
