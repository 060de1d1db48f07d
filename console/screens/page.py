"""What the main screen and the views share: the header, and redrawing in batches."""

import asyncio
from contextlib import suppress
from typing import ClassVar

from textual import events
from textual.app import ComposeResult

from bouncer.console.keys.bindings import GENERAL, key, section
from bouncer.console.screens.base import BaseScreen
from bouncer.console.widgets.top_bar import Header, StatusLine, TopBar
from bouncer.core.calls import Session
from bouncer.core.errors import Problem

_BATCHES_TO_A_STREAM = 3
_STREAM_PAUSE = 4.0
"""Over a hundred times what a large frame takes, so that under 1% of verdicts wait for one."""


class Page(BaseScreen):
    """A full screen that follows the gate. A subclass gives `body` and `load`."""

    BINDINGS = [
        *section(
            GENERAL,
            key("question_mark", "app.help", "help", "Show the keys", "help"),
            key("q,ctrl+c", "app.quit", "quit", "Quit", "quit"),
        )
    ]
    REDRAW_PAUSE: ClassVar[float] = 0.25

    def __init__(self) -> None:
        super().__init__()
        self._top_bar = TopBar()
        self._status_line = StatusLine()
        self._changed = asyncio.Event()
        self._hurried = asyncio.Event()
        self._busy_batches = 0
        self._last_failure = ""

    # For subclasses to fill in

    def body(self) -> ComposeResult:
        """Yield the widgets between the header and the key bar."""
        raise NotImplementedError

    async def load(self) -> None:
        """Read what the page shows, and draw it. It runs on opening, and after each `reload`."""

    @property
    def redraw_interval(self) -> float | None:
        """Seconds after which to `load` again though nothing has changed, if ever."""
        return None

    # For subclasses to use

    @property
    def session(self) -> Session | None:
        """The session that is selected on the main screen, or None for all sessions."""
        return self.host.session_in_view

    def reload(self) -> None:
        """Have `load` run in the next batch."""
        self._changed.set()

    def hurry(self) -> None:
        """Redraw at the usual pace even under a stream of calls, since the person is watching."""
        self._busy_batches = 0
        self._hurried.set()

    # Drawing

    def compose(self) -> ComposeResult:
        yield self._top_bar
        yield self._status_line
        yield from self.body()
        yield self.key_bar

    def on_mount(self) -> None:
        self.draw_frame()
        self.run_worker(self._follow(), group="follow")

    def admits(self, event: events.Key) -> bool:
        self.hurry()
        return super().admits(event)

    def on_screen_resume(self) -> None:
        self.hurry()
        self.reload()

    def draw_frame(self) -> None:
        """Draw the header and the key bar."""
        state = self.state
        header = Header(
            place=" · ".join(filter(None, (type(self).TITLE, self.sub_title))),
            waiting=len(state.waiting),
            in_own_window=len(state.waiting_in_own_window),
            missed=len(state.missed),
            away=state.away,
            phone=state.phone,
            mode=state.mode_status(self.session),
            autopilot=state.autopilot_status(self.session),
        )
        self._top_bar.show(header)
        self._status_line.show(header)
        self.draw_keys()

    async def _follow(self) -> None:
        """Redraw in batches, so that a busy agent costs a few frames a second and no more."""
        while self.app.is_running:
            self._changed.clear()
            if self.is_current:
                await self._load_or_say_why()
                self.draw_frame()
            await self._pause()
            await _wait(self._changed, self.redraw_interval)

    async def _pause(self) -> None:
        """Wait between batches, and longer under a stream of calls: verdicts wait for a frame."""
        await asyncio.sleep(self.REDRAW_PAUSE)
        self._busy_batches = self._busy_batches + 1 if self._changed.is_set() else 0
        if self._busy_batches >= _BATCHES_TO_A_STREAM:
            self._hurried.clear()
            await _wait(self._hurried, min(self.redraw_interval or _STREAM_PAUSE, _STREAM_PAUSE))

    async def _load_or_say_why(self) -> None:
        try:
            await self.load()
        except Exception as error:
            # Other errors' messages may quote a call, secrets and all.
            failure = str(error) if isinstance(error, Problem) else type(error).__name__
            if failure != self._last_failure and self.app.is_running:
                self.say(f"This screen could not be drawn: {failure}", is_problem=True)
            self._last_failure = failure
        else:
            self._last_failure = ""


async def _wait(event: asyncio.Event, seconds: float | None) -> None:
    """Wait for the event, or for `seconds` at most."""
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)
