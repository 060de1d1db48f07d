"""ntfy's HTTP API: publishing, withdrawing and subscribing. Every failure is an `NtfyError`."""

import asyncio
import json
from base64 import b64encode
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from http import HTTPStatus
from typing import Any

import httpx

from bouncer.core.errors import Problem, describe
from bouncer.core.phone.pairing import Pairing
from bouncer.core.util.http import new_client

REQUEST_SECONDS = 10.0
SILENCE_SECONDS = 100.0
"""A stream that is silent this long is dead. The server sends a keepalive every 45 s."""
SHORT_BYTES = 300
"""A size of text that any server is taken to accept."""

_MAX_TEXT_BYTES = 4096
"""The server turns a text of this size or more into an attachment."""
_MAX_JSON_BYTES = 2 * _MAX_TEXT_BYTES
_MAX_FIREBASE_BYTES = 1400
"""The server cuts the text once its envelope for Firebase, which holds it twice, has 4,000."""
_MAX_REPLY_BYTES = 64 * 1024
_NO_ATTACHMENTS = 40014
_INTERNAL_ERROR = 50001


class Fault(StrEnum):
    """The kinds of failure, in the header's words."""

    UNREACHABLE = "reconnecting"
    RATE_LIMITED = "rate-limited"
    REFUSED = "access refused"
    TOO_LARGE = "message too large"
    REJECTED = "request rejected"


class NtfyError(Problem):
    """Its message holds no topic and no login."""

    def __init__(
        self, fault: Fault, message: str, *, may_have_arrived: bool = False, code: object = None
    ) -> None:
        super().__init__(message)
        self.fault = fault
        self.may_have_arrived = may_have_arrived
        self.code = code
        """ntfy's own number for an error on its side."""


@dataclass(frozen=True, repr=False)
class Message:
    id: str
    """Its sequence id, by which it can be replaced or withdrawn."""
    title: str
    text: str
    priority: int = 3
    buttons: Mapping[str, str] = field(default_factory=dict)
    """By its label, the token that each posts to the answer topic."""
    must_arrive_whole: bool = False


def fits(message: Message, pairing: Pairing) -> bool:
    """Return whether a server with the usual limits takes the message as text."""
    is_short = len(message.text.encode()) < _MAX_TEXT_BYTES
    return is_short and len(_body(message, pairing)) <= _MAX_JSON_BYTES


class Ntfy:
    """One pairing's connections to its server."""

    def __init__(self, pairing: Pairing, client: httpx.AsyncClient) -> None:
        self.pairing = pairing
        self._client = client

    async def publish(self, message: Message) -> None:
        body = _body(message, self.pairing)
        try:
            reply = await self._request("POST", "", self.pairing.login, body)
        except NtfyError as error:
            # A server that takes attachments fails when it tries to make one of a JSON message.
            if error.code == _INTERNAL_ERROR and len(message.text.encode()) > 2 * SHORT_BYTES:
                error.fault = Fault.TOO_LARGE
            raise
        if "attachment" in reply:
            raise NtfyError(
                Fault.TOO_LARGE, "The server made a file of the message.", may_have_arrived=True
            )
        if reply.get("event") != "message":
            raise _not_ntfy()

    async def withdraw(self, message_id: str) -> bool:
        """Tell the phone to remove a message. Return False if the server is too old for that."""
        try:
            path = f"{self.pairing.ask_topic}/{message_id}"
            await self._request("DELETE", path, self.pairing.login)
        except NtfyError as error:
            if error.fault is not Fault.REJECTED:
                raise
            return False
        return True

    async def check_health(self) -> None:
        if not (await self._request("GET", "v1/health", self.pairing.login)).get("healthy"):
            raise _not_ntfy()

    async def press(self, token: str) -> None:
        """Post a token just as a button does."""
        pairing = self.pairing
        await self._request("POST", pairing.answer_topic, pairing.button_login, token.encode())

    async def can_read(self, topic: str, login: str) -> bool:
        try:
            await self._request("GET", f"{topic}/json?poll=1&since=none", login)
        except NtfyError as error:
            if error.fault is not Fault.REFUSED:
                raise
            return False
        return True

    async def listen(self, since: str, on_event: Callable[[Mapping[str, Any]], object]) -> None:
        """Pass on each event of the answer topic, until the stream fails or ends, which raises."""
        path = f"{self.pairing.answer_topic}/json?since={since}"
        async with self._exchange("GET", path, self.pairing.login) as response:
            rest = b""
            async for chunk in response.aiter_bytes():
                *lines, rest = (rest + chunk).split(b"\n")
                for line in lines:
                    on_event(_object_in(line))
                if len(rest) > _MAX_REPLY_BYTES:
                    raise _not_ntfy()
        raise NtfyError(Fault.UNREACHABLE, "The server closed the connection.")

    async def _request(
        self, method: str, path: str, login: str, body: bytes | None = None
    ) -> dict[str, Any]:
        try:
            async with (
                asyncio.timeout(REQUEST_SECONDS),
                self._exchange(method, path, login, body) as response,
            ):
                return await _reply_of(response)
        except TimeoutError:
            message = f"The server did not reply within {REQUEST_SECONDS:g} s."
            raise NtfyError(Fault.UNREACHABLE, message, may_have_arrived=True) from None

    @asynccontextmanager
    async def _exchange(
        self, method: str, path: str, login: str, body: bytes | None = None
    ) -> AsyncIterator[httpx.Response]:
        """Yield a successful response. No error is chained, since httpx's hold the address."""
        url = f"{self.pairing.server}/{path}"
        timeout = httpx.Timeout(REQUEST_SECONDS, read=SILENCE_SECONDS)
        try:
            async with self._client.stream(
                method, url, content=body, headers=_authorization(login), timeout=timeout
            ) as response:
                if not response.is_success:
                    raise self._refusal(response.status_code, await _reply_of(response))
                yield response
        except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
            cause = self.pairing.without_secrets(describe(error)).rstrip(":. ")
            was_connected = not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            message = f"The server cannot be reached ({cause})."
            raise NtfyError(Fault.UNREACHABLE, message, may_have_arrived=was_connected) from None

    def _refusal(self, status: int, reply: Mapping[str, Any]) -> NtfyError:
        said = self.pairing.without_secrets(str(reply.get("error", "")))[:200]
        message = f"The server answered {f'{status} {said}'.strip()}."
        if status == HTTPStatus.TOO_MANY_REQUESTS:
            return NtfyError(Fault.RATE_LIMITED, message)
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            return NtfyError(Fault.REFUSED, message)
        if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE or reply.get("code") == _NO_ATTACHMENTS:
            return NtfyError(Fault.TOO_LARGE, message)
        if status < HTTPStatus.INTERNAL_SERVER_ERROR and "code" in reply:  # ntfy's own, no proxy's
            return NtfyError(Fault.REJECTED, message)
        return NtfyError(Fault.UNREACHABLE, message, may_have_arrived=True, code=reply.get("code"))


@asynccontextmanager
async def connect(pairing: Pairing) -> AsyncIterator[Ntfy]:
    async with await asyncio.to_thread(new_client) as client:
        yield Ntfy(pairing, client)


def _body(message: Message, pairing: Pairing) -> bytes:
    """Return a message as JSON, in which no text can become a header, a link or Markdown."""
    fields: dict[str, object] = {
        "topic": pairing.ask_topic,
        "sequence_id": message.id,
        "title": message.title.replace("=?", "= ?"),  # the server would decode it as MIME
        "message": message.text,
        "priority": message.priority,
        "actions": [_button(label, token, pairing) for label, token in message.buttons.items()],
    }
    body = json.dumps(fields, ensure_ascii=False).encode()
    escapes = 5 * sum(map(body.count, (b"<", b">", b"&")))  # Go writes each in six bytes
    if message.must_arrive_whole and len(body) + escapes > _MAX_FIREBASE_BYTES:
        return json.dumps({**fields, "firebase": "no"}, ensure_ascii=False).encode()
    return body


def _button(label: str, token: str, pairing: Pairing) -> dict[str, object]:
    url = f"{pairing.server}/{pairing.answer_topic}"
    button = {"action": "http", "label": label, "url": url, "body": token, "clear": True}
    if pairing.button_login:
        button["headers"] = _authorization(pairing.button_login)
    return button


def _authorization(login: str) -> dict[str, str]:
    """Return the header for a login. ntfy takes an access token as a password with no user."""
    if not login:
        return {}
    pair = login if ":" in login else f":{login}"
    return {"Authorization": f"Basic {b64encode(pair.encode()).decode()}"}


async def _reply_of(response: httpx.Response) -> dict[str, Any]:
    content = b""
    async for chunk in response.aiter_bytes():
        content += chunk
        if len(content) > _MAX_REPLY_BYTES:
            break
    return _object_in(content)


def _object_in(content: bytes) -> dict[str, Any]:
    try:
        value = json.loads(content)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _not_ntfy() -> NtfyError:
    return NtfyError(Fault.UNREACHABLE, "What answers at that address is no working ntfy server.")
