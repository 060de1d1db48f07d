"""Asking one `provider/id` for one answer, within a time limit."""

import asyncio
import json
import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from bouncer.core.errors import describe
from bouncer.core.llm import protocols
from bouncer.core.llm.protocols import NoAnswer, Prompt, PromptTooLarge, TuningRejected
from bouncer.core.redaction.secrets import MASK, masked_start
from bouncer.core.settings.auto import Provider, Providers, UnusableModel, provider_of
from bouncer.core.util.http import new_client

if TYPE_CHECKING:
    import httpx

_BYTES_PER_TOKEN = 3  # prose has about four; commands and paths have fewer
_LEAST_REPLY_TOKENS = 128
_MOST_REPLY_TOKENS = 2048  # a model's thinking counts too
_MAX_REPLY_BYTES = 256 * 1024
_MAX_ERROR = 200

OnSend = Callable[[str], object]
"""A callback that is given the body of a request, exactly as it is sent."""


def obstacle(entry: str, providers: Providers, *, is_classifier: bool = False) -> str | None:
    """Return why a model cannot be asked, as far as that is known without asking it."""
    try:
        _resolve(entry, providers, is_classifier=is_classifier)
    except NoAnswer as why:
        return str(why)
    return None


class Models:
    """One pool of connections for all providers. Every failure is a `NoAnswer`."""

    def __init__(self) -> None:
        self._client: httpx.AsyncClient | None = None
        self._opening = asyncio.Lock()
        self._untuned: set[str] = set()

    async def complete(
        self,
        entry: str,
        providers: Providers,
        prompt: Prompt,
        seconds: float,
        on_send: OnSend | None = None,
    ) -> str:
        """Return a model's reply. If it rejects the tuning options, ask once more without them."""
        provider, key = _resolve(entry, providers)
        room = _room_for_reply(provider, prompt.system + prompt.user)
        request = protocols.completion_request(provider.api, entry.partition("/")[2], prompt, room)
        if entry in self._untuned:
            request = {
                name: value for name, value in request.items() if name not in protocols.TUNING
            }
        give_up_at = asyncio.get_running_loop().time() + seconds
        try:
            return protocols.completion_text(
                provider.api, await self._post(provider, key, request, seconds, on_send)
            )
        except TuningRejected:
            if entry in self._untuned or provider.api != "openai":
                raise
        except ValueError:
            raise NoAnswer("unreadable reply") from None
        self._untuned.add(entry)
        left = give_up_at - asyncio.get_running_loop().time()
        return await self.complete(entry, providers, prompt, left, on_send)

    async def classify(
        self,
        entry: str,
        providers: Providers,
        question: Mapping[str, object],
        seconds: float,
        on_send: OnSend | None = None,
    ) -> object:
        provider, key = _resolve(entry, providers, is_classifier=True)
        request = {"model": entry.partition("/")[2], **question}
        _room_for_reply(provider, json.dumps(request, ensure_ascii=False))
        return await self._post(provider, key, request, seconds, on_send)

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()
            self._client = None

    async def open(self) -> "httpx.AsyncClient":
        async with self._opening:
            self._client = self._client or await asyncio.to_thread(new_client)
            return self._client

    async def _post(
        self,
        provider: Provider,
        key: str | None,
        request: Mapping[str, Any],
        seconds: float,
        on_send: OnSend | None,
    ) -> object:
        content = json.dumps(request, ensure_ascii=False).encode(errors="replace")
        if on_send:
            on_send(content.decode())
        try:
            client = await self.open()
            async with asyncio.timeout(seconds):
                status, reply = await _exchange(client, provider, key, content)
        except TimeoutError:
            raise NoAnswer(f"no reply within {seconds:.3g} s") from None
        except Exception as error:  # beside httpx's own: a bad proxy, URL or certificate file
            raise NoAnswer(_safe_error_text(describe(error), key)) from None
        try:
            body = json.loads(reply)
        except (ValueError, RecursionError):
            body = None
        if failure := protocols.error_in(status, body):
            raise type(failure)(_safe_error_text(str(failure), key))
        return body


async def _exchange(
    client: "httpx.AsyncClient", provider: Provider, key: str | None, content: bytes
) -> tuple[int, bytes]:
    url = protocols.url(provider.api, provider.base_url)
    headers = protocols.headers(provider.api, key)
    reply = b""
    async with client.stream("POST", url, headers=headers, content=content) as response:
        async for chunk in response.aiter_bytes():
            reply += chunk
            if len(reply) > _MAX_REPLY_BYTES:
                raise NoAnswer(f"the reply is over {_MAX_REPLY_BYTES // 1024} KB")
    return response.status_code, reply


def _resolve(
    entry: str, providers: Providers, *, is_classifier: bool = False
) -> tuple[Provider, str | None]:
    try:
        provider = provider_of(entry, providers, is_classifier=is_classifier)
    except UnusableModel as problem:
        raise NoAnswer(str(problem)) from None
    if provider.key_env is None:
        return provider, None
    if not (key := os.environ.get(provider.key_env, "").strip()):
        raise NoAnswer(f"no key: {provider.key_env} is not set")
    if not (key.isascii() and key.isprintable()):
        raise NoAnswer(f"no key: {provider.key_env} holds characters that no key has")
    return provider, key


def _room_for_reply(provider: Provider, text: str) -> int:
    if provider.context_tokens is None:
        return _MOST_REPLY_TOKENS
    tokens = len(text.encode(errors="replace")) // _BYTES_PER_TOKEN + _LEAST_REPLY_TOKENS
    if tokens > provider.context_tokens:
        raise PromptTooLarge(f"about {tokens:,} tokens, and it takes {provider.context_tokens:,}")
    return min(_MOST_REPLY_TOKENS, provider.context_tokens - tokens + _LEAST_REPLY_TOKENS)


def _safe_error_text(error: str, key: str | None) -> str:
    """Return an error as one masked line, without the key, which some servers quote back."""
    return " ".join(masked_start(error.replace(key, MASK) if key else error, _MAX_ERROR).split())
