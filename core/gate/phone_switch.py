"""Runs the link to the phone while the user's config has a `[phone]`, and follows each change."""

import asyncio
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING

from bouncer.core.calls import Event
from bouncer.core.config.loader import Configs
from bouncer.core.errors import Problem
from bouncer.core.session.asks import AskQueue
from bouncer.core.session.events import RequestContext
from bouncer.core.session.live import Sessions
from bouncer.core.session.missed import MissedCalls
from bouncer.core.session.notices import Notices
from bouncer.core.session.phone_status import CONNECTED, PhoneStatus
from bouncer.core.session.presence import Presence
from bouncer.core.settings.phone import PhoneSettings
from bouncer.core.undo.service import UndoService
from bouncer.core.util.folders import Folders

if TYPE_CHECKING:
    from bouncer.core.phone.news import News
    from bouncer.core.phone.pairing import Pairing

CHECK_SECONDS = 1.0

_RESTART_SECONDS = 30
_NOT_PAIRED = PhoneStatus("phone: not paired", is_problem=True)
_FAILED = PhoneStatus("phone: failed", is_problem=True)


@dataclass(repr=False)
class PhoneSwitch:
    folders: Folders
    configs: Configs
    notices: Notices
    presence: Presence
    asks: AskQueue
    missed: MissedCalls
    sessions: Sessions
    undo: UndoService

    status: PhoneStatus | None = field(default=None, init=False)
    _news: "News | None" = field(default=None, init=False)
    _following: asyncio.Task[None] | None = field(default=None, init=False)
    _linking: asyncio.Task[None] | None = field(default=None, init=False)

    def is_on(self, event: Event, context: RequestContext) -> bool:
        return self._news is not None

    async def on_event(self, event: Event, context: RequestContext) -> None:
        if self._news:
            self._news.hear(event)

    def start(self) -> None:
        """Begin to follow the config. Only a gate with a console may, since only it holds asks."""
        self._following = asyncio.create_task(self._follow_config())

    async def close(self) -> None:
        await _stop(self._following)
        await _stop(self._linking)

    async def _follow_config(self) -> None:
        running: tuple[PhoneSettings | None, Pairing | None] = (None, None)
        while True:
            await asyncio.sleep(CHECK_SECONDS)  # first, so that the first screen does not wait
            settings = self.configs.user().settings.phone
            pairing = self._pairing() if settings else None
            if (settings, pairing) == running:
                continue
            running = settings, pairing
            await _stop(self._linking)
            self._news = None
            if settings and pairing:
                self._linking = asyncio.create_task(self._keep_link(settings, pairing))
            elif settings:
                self._show(_NOT_PAIRED)
                text = "The config has a [phone], but none is paired. Run `bouncer phone setup`."
                self.notices.announce(text, is_problem=True)
            else:
                self._show(None)

    def _pairing(self) -> "Pairing | None":
        from bouncer.core.phone import pairing

        try:
            return pairing.load(self.folders)
        except Problem:
            return None

    async def _keep_link(self, settings: PhoneSettings, pairing: "Pairing") -> None:
        """Run the link, and start it again if it fails. No fault of its may reach the gate."""
        while True:
            try:
                await self._run_link(settings, pairing)
            except Exception as error:
                while isinstance(error, ExceptionGroup):
                    error = error.exceptions[0]
                cause = error if isinstance(error, Problem) else type(error).__name__  # no topic
                if self.status != _FAILED:
                    self.notices.announce(f"The phone is cut off: {cause}", is_problem=True)
                self._show(_FAILED)
            await asyncio.sleep(_RESTART_SECONDS)

    async def _run_link(self, settings: PhoneSettings, pairing: "Pairing") -> None:
        await asyncio.to_thread(import_module, "bouncer.core.phone.link")  # httpx takes 0.1 s
        from bouncer.core.phone.answers import Tokens
        from bouncer.core.phone.link import Link
        from bouncer.core.phone.messages import Composer
        from bouncer.core.phone.news import News

        self._news = News(self.asks, self.missed, self.sessions, self.presence)
        tokens = Tokens(self.asks, self.undo)
        composer = Composer(
            settings,
            pairing,
            self.folders,
            self.configs,
            self.sessions,
            self.undo,
            self._news,
            tokens,
        )
        await Link(composer, self.notices, self._show).run()

    def _show(self, status: PhoneStatus | None) -> None:
        # A phone that cannot answer counts too: the person is told, and can walk back to the desk.
        # No running clock is set anew, or a link that comes and goes would prolong a wait.
        self.presence.has_phone = status == CONNECTED
        if status != self.status:
            self.status = status
            self.notices.changes.signal()


async def _stop(task: asyncio.Task[None] | None) -> None:
    """Cancel a task, and wait until it has cleared up."""
    if task and not task.done():
        if not task.cancelling():
            task.cancel()
        await asyncio.wait([task])
