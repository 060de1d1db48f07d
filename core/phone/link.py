"""The link to the phone, for one pairing and one version of `[phone]`."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from bouncer.core.phone.answers import AnswerStream
from bouncer.core.phone.messages import Composer
from bouncer.core.phone.ntfy import Fault, NtfyError, connect
from bouncer.core.phone.outbox import Outbox
from bouncer.core.session.notices import Notices
from bouncer.core.session.phone_status import CONNECTED, CONNECTING, PhoneStatus

_CLOSING_SECONDS = 2


class Link:
    """Runs the outbox and, if the phone may answer, the stream of its answers."""

    def __init__(
        self, composer: Composer, notices: Notices, show: Callable[[PhoneStatus], object]
    ) -> None:
        self._composer, self._notices, self._show = composer, notices, show
        self._parts = ["sending", "listening"] if composer.settings.answers else ["sending"]
        self._errors: dict[str, NtfyError | None] = {}
        """How each part's latest contact with the server went, if it has had one."""

    async def run(self) -> None:
        """Run until cancelled, and then withdraw the messages whose buttons die with the link."""
        composer, changes = self._composer, self._notices.changes
        self._show(CONNECTING)
        async with connect(composer.pairing) as ntfy:
            outbox = Outbox(ntfy, composer, partial(self._report, "sending"), self._warn)
            stream = AnswerStream(ntfy, composer.tokens.redeem, partial(self._report, "listening"))
            changes.watch(outbox.wake)
            try:
                async with asyncio.TaskGroup() as tasks:
                    tasks.create_task(outbox.run())
                    if composer.settings.answers:
                        tasks.create_task(stream.run())
            finally:
                changes.unwatch(outbox.wake)
                with suppress(TimeoutError):
                    async with asyncio.timeout(_CLOSING_SECONDS):
                        await outbox.withdraw_all()

    def _report(self, part: str, error: NtfyError | None) -> None:
        """Show the state. Only a fault that will not pass by itself is announced too."""
        was_known = any(
            each and error and each.fault is error.fault for each in self._errors.values()
        )
        if error and error.fault is not Fault.UNREACHABLE and not was_known:
            self._warn(f"The phone is cut off. {error} `bouncer doctor` says more.")
        self._errors[part] = error
        if failed := next(filter(None, self._errors.values()), None):
            self._show(PhoneStatus(f"phone: {failed.fault}", is_problem=True))
        elif len(self._errors) == len(self._parts):
            self._show(CONNECTED)

    def _warn(self, text: str) -> None:
        self._notices.announce(text, is_problem=True)
