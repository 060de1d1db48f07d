"""The real console over a real gate and pipe, with Pilot at the keyboard."""

import asyncio
from contextlib import asynccontextmanager

from textual import events

from bouncer.console.app import Console
from bouncer.console.keys.stray import BURST
from bouncer.console.widgets.call_pane import CallPane
from bouncer.console.widgets.queue import Queue
from bouncer.core.calls import Mode
from bouncer.core.gate.gate import Gate
from bouncer.core.gate.running import open_gate
from bouncer.core.pipe.lock import Role, claim

_NAMES = {"\r": "enter", " ": "space"}


@asynccontextmanager
async def open_console(world, size=(120, 32), mode=Mode.NORMAL):
    with claim(world.folders.pipe, Role.CONSOLE):
        async with open_gate(world.folders, has_console=True) as service:
            if mode is not Mode.NORMAL:
                await Gate(service.services).switch_mode(None, mode, f"started with --{mode}")
            app = Console(service.services)
            async with app.run_test(size=size, notifications=True) as pilot:
                yield Person(world, service.services, app, pilot)


class Person:
    def __init__(self, world, gate, app, pilot):
        self.world, self.gate, self.app, self.pilot = world, gate, app, pilot
        self.press = pilot.press
        self._painted = asyncio.Event()
        app.post_display_hook = self._painted.set

    def screen(self):
        """The characters that are on the screen."""
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def until(self, condition):
        async with asyncio.timeout(15):
            while not condition():
                await asyncio.sleep(0.01)

    async def sees(self, text, is_shown=True):
        """Reading the screen is costly, so it is read once for each paint."""
        try:
            async with asyncio.timeout(15):
                while (text in self.screen()) != is_shown:
                    self._painted.clear()
                    await self._painted.wait()
        except TimeoutError:
            never = "appeared in" if is_shown else "left"
            raise AssertionError(f"{text!r} never {never}:\n{self.screen()}") from None

    async def sees_no(self, text):
        await self.sees(text, is_shown=False)

    def in_view(self):
        ask = self.app.main.query_one(CallPane).ask
        return ask and ask.call.command

    async def queued(self, command, *event, **fields):
        """Send a call, and wait until it is in the queue."""
        before = len(self.gate.asks.waiting)
        hook = self.world.bash(command, *event, **fields)
        await self.until(lambda: len(self.gate.asks.waiting) > before)
        main, queue = self.app.main, self.gate.asks
        await self.until(
            lambda: not main.is_current or main.query_one(Queue).items == queue.waiting
        )
        await self.sees(f"bouncer  {before + 1} waiting")
        return hook

    async def approves(self, *keys):
        """Each key waits its turn, since the one before it may have started the wait again."""
        for key in keys:
            await self.looks()
            await self.press(key)

    async def looks(self):
        await self.pilot.pause()
        await self.until(lambda: self.app.screen.guard.is_open())

    async def types(self, text):
        """Faster than `press`, which waits for the console to fall idle after each key."""
        await asyncio.sleep(2 * BURST)
        self.pastes(text)
        await self.pilot.pause()

    def pastes(self, text):
        """As a terminal does that has no bracketed paste."""
        keys = [events.Key(_NAMES.get(character, character), character) for character in text]
        for key in keys:
            self.app.post_message(key)

    async def clicks(self, text):
        await self.sees(text)
        rows = self.screen().split("\n")
        y = next(y for y, row in enumerate(rows) if text in row)
        await self.pilot.click(offset=(rows[y].index(text), y))

    async def reply(self, hook):
        return await asyncio.to_thread(hook.reply)

    async def decision(self, hook):
        return await asyncio.to_thread(hook.decision)

    async def outcomes(self, *filters):
        return [
            (r.outcome, r.decided_by) async for r in self.gate.log.records(filters) if r.outcome
        ]
