"""Keeps the phone in step with the news: sends what falls due, and withdraws what is over."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from bouncer.core.phone.answers import Report
from bouncer.core.phone.backoff import Backoff
from bouncer.core.phone.messages import Composer
from bouncer.core.phone.news import Item, Waiting
from bouncer.core.phone.ntfy import Fault, Message, Ntfy, NtfyError
from bouncer.core.session.asks import Ask

_HEALTH_SECONDS = 60
_BATCH_SECONDS = 0.05
"""A busy gate signals a change for every call, and one look will do for many."""


@dataclass(repr=False)
class _Delivery:
    message: Message
    """Every try sends this same one, so that the phone shows it once."""
    may_have_arrived: bool = False
    is_done: bool = False
    was_shortened: bool = False


class Outbox:
    """There is no queue. After any outage, it does what the news calls for by then."""

    def __init__(
        self, ntfy: Ntfy, composer: Composer, report: Report, warn: Callable[[str], object]
    ) -> None:
        self._ntfy, self._composer, self._report, self._warn = ntfy, composer, report, warn
        self._deliveries: dict[Item, _Delivery] = {}
        self._to_withdraw: list[str] = []
        self._changed = asyncio.Event()
        self._check_at = 0.0
        self._was_refused = False

    def wake(self) -> None:
        self._changed.set()

    async def run(self) -> None:
        backoff = Backoff()
        while True:
            self._changed.clear()
            try:
                seconds = await self._step()
            except NtfyError as error:
                self._report(error)
                self._check_at = 0
                self._was_refused |= error.fault in (Fault.REFUSED, Fault.RATE_LIMITED)
                await backoff.wait(error.fault)
                continue
            if seconds > 0:
                backoff.reset()
                with suppress(TimeoutError):
                    async with asyncio.timeout(seconds):
                        await self._changed.wait()
                await asyncio.sleep(_BATCH_SECONDS)

    async def withdraw_all(self) -> None:
        """Withdraw whatever would otherwise seem to wait. Give up at the first failure."""
        for item in list(self._deliveries):
            self._retire(item)
        with suppress(NtfyError):
            for message_id in self._to_withdraw:
                await self._ntfy.withdraw(message_id)

    async def _step(self) -> float:
        """Do the most urgent thing and return 0, or return the seconds until there is one."""
        items = self._items()
        for item in self._deliveries.keys() - items.keys():
            self._retire(item)
        unsent = {item: seconds for item, seconds in items.items() if not self._is_sent(item)}
        if due := [item for item, seconds in unsent.items() if seconds <= 0]:
            await self._send(due[0])
        elif self._to_withdraw:
            await self._ntfy.withdraw(self._to_withdraw[0])
            del self._to_withdraw[0]
            self._note_success()
        elif (until_check := self._check_at - time.monotonic()) > 0:
            return min([until_check, *unsent.values()])
        else:
            await self._check_server()
        return 0

    def _items(self) -> dict[Item, float]:
        return self._composer.news.items(self._composer.settings)

    def _is_sent(self, item: Item) -> bool:
        return item in self._deliveries and self._deliveries[item].is_done

    async def _send(self, item: Item) -> None:
        if item not in self._deliveries:
            self._deliveries[item] = _Delivery(await self._composer.compose(item))
            return  # it may have been answered meanwhile
        delivery = self._deliveries[item]
        had_arrived, delivery.may_have_arrived = delivery.may_have_arrived, True  # if cancelled
        try:
            await self._ntfy.publish(delivery.message)
        except NtfyError as error:
            delivery.may_have_arrived = had_arrived or error.may_have_arrived
            if error.fault not in (Fault.TOO_LARGE, Fault.REJECTED):
                raise
            if not delivery.was_shortened:
                delivery.message = self._composer.shortened(item, delivery.message)
                delivery.was_shortened = True
                return
            self._warn(f"A message did not reach the phone. {error}")  # it must not hold up others
        delivery.is_done = True
        self._note_success()

    def _retire(self, item: Item) -> None:
        """Forget an item that is over. Word of a finished turn or a missed call stays true."""
        delivery = self._deliveries.pop(item)
        if isinstance(item, Ask):
            self._composer.tokens.revoke(item)
        if delivery.may_have_arrived and isinstance(item, Ask | Waiting):
            self._to_withdraw.append(delivery.message.id)

    async def _check_server(self) -> None:
        """Find out whether a message would get through, without showing one."""
        if self._was_refused:  # the server's health says nothing of our right to write
            await self._ntfy.withdraw("check")
        else:
            await self._ntfy.check_health()
        self._note_success()

    def _note_success(self) -> None:
        self._check_at = time.monotonic() + _HEALTH_SECONDS
        self._was_refused = False
        self._report(None)
