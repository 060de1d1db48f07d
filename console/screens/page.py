"""What the main screen and the views share: header, key bar, redrawing and the stray-key guard."""

import asyncio
import sqlite3
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from typing import TYPE_CHECKING, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.screen import Screen

from bouncer.console.key_guard import KeyGuard
from bouncer.console.keys import key
from bouncer.console.screens.dialogs import Confirmation
from bouncer.console.text import visible
from bouncer.console.widgets.key_bar import KeyBar
from bouncer.console.widgets.top_bar import TopBar
from bouncer.core.calls import Session
from bouncer.core.errors import describe
from bouncer.core.gate import Gate

if TYPE_CHECKING:
    from bouncer.console.app import Console


class Page(Screen[None]):
    BINDINGS = [key("question_mark", "app.help", "help", "Show the keys", "help")]
    APPROVING: ClassVar[Collection[str]] = ()
    """The names of the keys that approve or loosen something, which a stray key must not do."""
    REDRAW_PAUSE: ClassVar[float] = 0.25

    app: "Console"

    def __init__(self) -> None:
        super().__init__()
        self.guard = KeyGuard(self._draw_keys)
        self._top_bar, self._key_bar = TopBar(), KeyBar()
        self._changed = asyncio.Event()
        self._note = ""

    # For subclasses to fill in

    def body(self) -> ComposeResult:
        """The widgets between the header and the key bar."""
        raise NotImplementedError

    async def load(self) -> None:
        """Draw. It is called on opening, and then whenever the gate has changed, in batches."""

    @property
    def tick(self) -> float | None:
        """Seconds after which to `load` again though nothing has changed."""
        return None

    # For subclasses to use

    @property
    def gate(self) -> Gate:
        return self.app.gate

    @property
    def session(self) -> Session | None:
        """The session in view on the main screen."""
        return self.app.main.session_in_view

    def reload(self) -> None:
        self._changed.set()

    def say(self, text: str, *, is_problem: bool = False) -> None:
        self.notify(visible(text), severity="error" if is_problem else "information", markup=False)

    def attempt(self, work: Awaitable[object], group: str = "gate") -> None:
        """Do it in the background, then `load`. A failure is shown, and takes nothing down."""

        async def reporting() -> None:
            try:
                await work
            except Exception as error:
                self.say(describe(error), is_problem=True)
            self.reload()

        self.app.run_worker(reporting(), group=group)

    async def confirm(
        self, heading: str, text: Content, verb: str, then: Callable[[], Awaitable[object]]
    ) -> None:
        """Open a dialog in which `y` does `verb`. It returns at once."""

        def answered(is_confirmed: bool | None) -> None:
            if is_confirmed:
                self.attempt(then())

        await self.app.push_screen(Confirmation(heading, text, verb), answered)

    # Drawing

    def compose(self) -> ComposeResult:
        yield self._top_bar
        yield from self.body()
        yield self._key_bar

    def on_mount(self) -> None:
        self.run_worker(self._follow(), group="follow")

    async def _follow(self) -> None:
        """Redraw in batches, so that a busy agent costs a few frames a second and no more."""
        while self.app.is_running:
            self._changed.clear()
            if self.is_current:
                with suppress(sqlite3.Error):  # calls are being refused for it, with the cause
                    await self.load()
                self._top_bar.show(len(self.gate.desk.asks), self.gate.modes, self.session)
                self._draw_keys()
            await asyncio.sleep(self.REDRAW_PAUSE)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), self.tick)

    def _draw_keys(self) -> None:
        if self.guard.is_open():
            self._note = ""
        if self.is_attached:
            named = {a.binding.id: a for a in reversed(self.active_bindings.values())}
            keys = [
                (active.binding, active.enabled and self._is_open_to(active.binding))
                for active in reversed(named.values())
                if active.binding.id and active.binding.show
            ]
            self._key_bar.show(keys, self._note)

    # Stray keys

    def start_wait(self) -> None:
        """The wait starts once what is in view has really been painted."""
        self.guard.hide()
        self.call_after_refresh(lambda: self.guard.show() if self.is_active else None)

    def on_screen_resume(self) -> None:
        self.start_wait()
        self.reload()

    def on_screen_suspend(self) -> None:
        self.guard.hide()

    def on_resize(self) -> None:
        self.guard.restart()

    def admits(self, event: events.Key) -> bool:
        """Whether the bindings may see this key."""
        self.guard.note_key(event.key, event.time)
        active = self.active_bindings.get(event.key)
        if active and not self._is_open_to(active.binding, event.time):
            self.refuse(f"{event.key} was ignored: too soon. Press it again.")
            return False
        if not active and event.is_printable:
            self.guard.restart()
        return True

    def approves(self, binding: Binding) -> bool:
        return binding.id in self.APPROVING

    def _is_open_to(self, binding: Binding, at: float | None = None) -> bool:
        return self.guard.is_open(at) or not self.approves(binding)

    def refuse(self, note: str) -> None:
        """Say why a key did nothing, for as long as the wait that this starts again."""
        self.guard.restart()
        self._note = note
        self._draw_keys()
