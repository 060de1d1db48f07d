"""The real console over a real gate and pipe, with Pilot at the keyboard."""

import asyncio
import contextvars
import time
import uuid
from contextlib import asynccontextmanager

from textual import events
from textual.keys import key_to_character

from bouncer.console.app import Console
from bouncer.console.keys.stray import BURST, WAIT
from bouncer.console.widgets.call_pane import CallPane
from bouncer.console.widgets.queue import QueuePane
from bouncer.core.calls import Mode
from bouncer.core.gate.controls import Controls
from bouncer.core.gate.gate import Gate
from bouncer.core.gate.running import open_gate
from bouncer.core.gate.state import GateState
from bouncer.core.pipe.lock import Role, claim
from tests.support.waiting import SECONDS, eventually

_NAMES = {"\r": "enter", " ": "space"}


class ManualClock:
    """The clock of the stray-key guard, which moves only when a test moves it."""

    def __init__(self):
        self._now = time.monotonic()
        self._timers = []

    def time(self):
        return self._now

    def call_later(self, delay, callback):
        timer = _Timer(self._now + delay, callback)
        self._timers.append(timer)
        return timer

    def advance(self, seconds):
        """Move the time on, and run the callbacks that fall due, in order."""
        end = self._now + seconds
        while due := [timer for timer in self._timers if timer.due <= end]:
            timer = min(due, key=lambda timer: timer.due)
            self._timers.remove(timer)
            self._now = timer.due
            timer.run()
        self._now = end


class _Timer:
    def __init__(self, due, callback):
        self.due = due
        self._callback = callback
        self._context = contextvars.copy_context()  # Textual finds the running app in it

    def cancel(self):
        self._callback = None

    def run(self):
        if self._callback:
            self._context.run(self._callback)


@asynccontextmanager
async def open_console(world, size=(120, 32), mode=Mode.NORMAL):
    with claim(world.folders.pipe, Role.CONSOLE):
        async with open_gate(world.folders, has_console=True) as service:
            if mode is not Mode.NORMAL:
                await Gate(service.services).switch_mode(None, mode, f"started with --{mode}")
            app = Console(
                GateState(service.services), Controls(service.services), clock=ManualClock()
            )
            async with app.run_test(size=size, notifications=True) as pilot:
                await eventually(lambda: app.main.panes.is_whole)
                await pilot.pause()
                yield Person(world, service.services, app, pilot)


class Person:
    def __init__(self, world, gate, app, pilot):
        self.world, self.gate, self.app, self.pilot = world, gate, app, pilot
        self.clock = app.clock
        self._painted = asyncio.Event()
        app.post_display_hook = self._painted.set

    def screen(self):
        """Return the characters on the screen. Textual's only public export is a costly SVG."""
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def until(self, condition):
        await eventually(condition)

    async def sees(self, text, is_shown=True):
        """Wait for the text to appear. Reading the screen is costly, so read once a paint."""
        try:
            async with asyncio.timeout(SECONDS):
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
            lambda: not main.is_current or main.query_one(QueuePane).items == queue.waiting
        )
        await self.sees(f"bouncer  {before + 1} waiting")
        return hook

    async def agent_does(self, command, files, **fields):
        """Send a call and its result, and change the files in between. None deletes one."""
        fields["tool_use_id"] = uuid.uuid4().hex
        await self.reply(self.world.bash(command, **fields))
        for name, text in files.items():
            if text is None:
                (self.world.project / name).unlink()
            else:
                self.world.write({name: text})
        await self.reply(self.world.bash(command, "PostToolUse", **fields))

    async def agent_takes_turn(self, prompt, calls, **fields):
        """Send a whole turn. `calls` gives the files that each command changes."""
        await self.reply(self.world.event("UserPromptSubmit", prompt=prompt, **fields))
        for command, files in calls.items():
            await self.agent_does(command, files, **fields)
        await self.reply(self.world.event("Stop", **fields))

    async def confirms(self, question):
        """Wait for a dialog, confirm it, and wait until its work is done."""
        await self.sees(question)
        await self.approves("y")
        await self.settles()

    async def press(self, *keys):
        """Press each key, too slowly for a paste and too fast for the approving keys to open."""
        for key in keys:
            self._post_key(key, key_to_character(key))
            await self._let_keys_land()

    async def approves(self, *keys):
        """Press each key once the wait is over. The key before may have started it again."""
        for key in keys:
            await self.looks()
            await self.press(key)

    async def looks(self):
        """Let time pass until the approving keys are open."""

        def has_waited():
            self.clock.advance(WAIT + 2 * BURST)
            return self.app.screen.key_guard.is_open()

        await self.pilot.pause(0)
        await self.until(has_waited)

    async def types(self, text):
        """Type into a field, without letting the console fall idle after each key."""
        self.pastes(text)
        await self._let_keys_land()

    def pastes(self, text):
        """Send the keys all but at once, as a terminal does that has no bracketed paste."""
        for character in text:
            self._post_key(_NAMES.get(character, character), character)
            self.clock.advance(BURST / 100)

    def _post_key(self, key, character):
        event = events.Key(key, character)
        event.time = self.clock.time()
        self.app.post_message(event)

    async def _let_keys_land(self):
        """Have the keys handled, and pass the moment for which an approval is held back."""
        await self.pilot.pause(0)
        self.clock.advance(2 * BURST)
        await self.pilot.pause()

    async def settles(self):
        """Wait until the console has done everything that the keys so far will make it do."""
        await self._let_keys_land()
        await self.until(lambda: all(worker.group != "gate" for worker in self.app.workers))

    async def waiting(self):
        """Return the commands that still wait once the console has settled.

        The queue and the log must agree on them.
        """
        await self.settles()
        await self._log_catches_up()
        queued = [ask.call.command for ask in self.gate.asks.waiting]
        logged = [record.command async for record in self.gate.log.records(["outcome:waiting"])]
        assert queued == logged
        return queued

    async def _log_catches_up(self):
        """Wait until the log and the queue agree. An answer leaves the queue before its commit."""

        async def agree():
            logged = {record.id async for record in self.gate.log.records(["outcome:waiting"])}
            return logged == {ask.id for ask in self.gate.asks.waiting}

        await self.until(agree)

    async def clicks(self, text):
        await self.sees(text)
        rows = self.screen().split("\n")
        y = next(y for y, row in enumerate(rows) if text in row)
        await self.pilot.click(offset=(rows[y].index(text), y))
        await self._let_keys_land()

    async def reply(self, hook):
        return await asyncio.to_thread(hook.reply)

    async def decision(self, hook):
        return await asyncio.to_thread(hook.decision)

    async def outcomes(self, *filters):
        await self._log_catches_up()
        return [
            (r.outcome, r.decided_by) async for r in self.gate.log.records(filters) if r.outcome
        ]
