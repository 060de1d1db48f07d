"""Asking one `provider/id` for one answer, within a time limit."""

import asyncio
import json
import os
import secrets
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from bouncer.core.errors import describe
from bouncer.core.llm import protocols, replies
from bouncer.core.llm.protocols import NoAnswer, OptionRejected, Prompt, PromptTooLarge, RateLimited
from bouncer.core.redaction.secrets import MASK, masked_start
from bouncer.core.settings.auto import Provider, Providers, UnusableModel, provider_of

if TYPE_CHECKING:
    import httpx

_BYTES_PER_TOKEN = 3  # prose has about four; commands and paths have fewer
_LEAST_REPLY_TOKENS = 128
_MOST_REPLY_TOKENS = 2048  # a model's thinking counts too
_MAX_REPLY_BYTES = 256 * 1024
_MAX_ERROR = 200
_RETRY_SECONDS = (0.5, 1.0)  # before each retry, where the server does not say
_OLLAMA_PORT = 11434

OnSend = Callable[[str], object]
"""A callback that is given the body of a request, exactly as it is sent."""


def obstacle(entry: str, providers: Providers, *, is_classifier: bool = False) -> str | None:
    """Return why a model cannot be asked, as far as that is known without asking it."""
    try:
        _resolve(entry, providers, is_classifier=is_classifier)
    except NoAnswer as why:
        return str(why)
    return None


def excess_bytes(
    entry: str, providers: Providers, text: str, *, is_classifier: bool = False
) -> int:
    """Return how much shorter a request's text must be to leave the model room for a reply."""
    context = _resolve(entry, providers, is_classifier=is_classifier)[0].context_tokens
    if context is None:
        return 0
    for_reply = max(_LEAST_REPLY_TOKENS, min(context // 8, _MOST_REPLY_TOKENS))
    return max(0, _size(text) - (context - for_reply) * _BYTES_PER_TOKEN)


class Models:
    """One pool of connections for all providers. Every failure is a `NoAnswer`."""

    def __init__(self) -> None:
        self._client: httpx.AsyncClient | None = None
        self._opening = asyncio.Lock()
        self._rejected: dict[tuple[str, Provider], set[str]] = {}
        self._id = secrets.token_hex(16)

    async def complete(
        self,
        entry: str,
        providers: Providers,
        prompt: Prompt,
        seconds: float,
        on_send: OnSend | None = None,
    ) -> str:
        """Return a model's reply. An option that it rejects is left out, now and from then on."""
        provider, key = _resolve(entry, providers)
        name, _, model = entry.partition("/")
        tokens = _room_for_reply(provider, prompt.system + prompt.user)
        effort = _effort(name, provider)
        rejected = self._rejected.setdefault((entry, provider), set())
        if _host(provider) == "api.openai.com":
            rejected.add("max_tokens")
        async with self._time_limit(seconds) as give_up_at:
            while True:
                request = protocols.completion_request(
                    provider.api, model, prompt, tokens=tokens, effort=effort, rejected=rejected
                )
                try:
                    body = await self._post(provider, key, request, give_up_at, on_send)
                except OptionRejected as rejection:
                    # What this request held counts, since a parallel one may have learnt more.
                    sent = [option for option in rejection.options if option in request]
                    if not sent or provider.api == "anthropic":
                        raise
                    rejected.update(sent)
                else:
                    return replies.completion_text(provider.api, body)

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
        _room_for_reply(provider, json.dumps(question, ensure_ascii=False))
        async with self._time_limit(seconds) as give_up_at:
            return await self._post(provider, key, request, give_up_at, on_send)

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()
            self._client = None

    async def open(self) -> "httpx.AsyncClient":
        async with self._opening:
            self._client = self._client or await asyncio.to_thread(_new_client)
            return self._client

    @asynccontextmanager
    async def _time_limit(self, seconds: float) -> AsyncIterator[float]:
        """Yield the loop's time at which the limit ends. It starts once the client is loaded."""
        await self.open()
        give_up_at = asyncio.get_running_loop().time() + seconds
        try:
            async with asyncio.timeout_at(give_up_at):
                yield give_up_at
        except TimeoutError:
            raise NoAnswer(f"no reply within {seconds:.3g} s") from None

    async def _post(
        self,
        provider: Provider,
        key: str | None,
        request: Mapping[str, Any],
        give_up_at: float,
        on_send: OnSend | None,
    ) -> object:
        """Return a reply's body. Wait out a rate limit that takes at most half the time left."""
        content = json.dumps(request, ensure_ascii=False).encode(errors="replace")
        if on_send:
            on_send(content.decode())
        for usual_wait in _RETRY_SECONDS:
            try:
                return await self._post_once(provider, key, content)
            except RateLimited as limit:
                wait = usual_wait if limit.seconds is None else limit.seconds
                if not wait <= (give_up_at - asyncio.get_running_loop().time()) / 2:  # or is NaN
                    raise
            await asyncio.sleep(wait)
        return await self._post_once(provider, key, content)

    async def _post_once(self, provider: Provider, key: str | None, content: bytes) -> object:
        url = protocols.url(provider.api, provider.base_url)
        headers = protocols.headers(provider.api, key)
        if _host(provider) == "opencode.ai":
            headers["x-opencode-session"] = self._id  # it may refuse a request that has none
        try:
            response, reply = await _exchange(await self.open(), url, headers, content)
        except Exception as error:  # httpx's own have no common base
            raise NoAnswer(_safe_error_text(describe(error), key)) from None
        try:
            body = json.loads(reply)
        except (ValueError, RecursionError):
            body = None
        if failure := replies.error_in(response.status_code, response.headers, body):
            failure.args = (_safe_error_text(str(failure), key),)
            raise failure
        return body


def _new_client() -> "httpx.AsyncClient":
    from bouncer.core.util.http import new_client

    return new_client()


async def _exchange(
    client: "httpx.AsyncClient", url: str, headers: Mapping[str, str], content: bytes
) -> "tuple[httpx.Response, bytes]":
    reply = b""
    async with client.stream("POST", url, headers=headers, content=content) as response:
        async for chunk in response.aiter_bytes():
            reply += chunk
            if len(reply) > _MAX_REPLY_BYTES:
                raise NoAnswer(f"the reply is over {_MAX_REPLY_BYTES // 1024} KB")
    return response, reply


def _host(provider: Provider) -> str | None:
    return urlsplit(provider.base_url).hostname


def _effort(name: str, provider: Provider) -> str | None:
    """Return how much a model should think. Unless told, Ollama's would outlast the time limit."""
    if provider.reasoning_effort:
        return provider.reasoning_effort
    is_ollama = name == "ollama" or urlsplit(provider.base_url).port == _OLLAMA_PORT
    return "none" if is_ollama else None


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
    tokens = _size(text) // _BYTES_PER_TOKEN + _LEAST_REPLY_TOKENS
    if tokens > provider.context_tokens:
        raise PromptTooLarge(f"about {tokens:,} tokens, and it takes {provider.context_tokens:,}")
    return min(_MOST_REPLY_TOKENS, provider.context_tokens - tokens + _LEAST_REPLY_TOKENS)


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _safe_error_text(error: str, key: str | None) -> str:
    """Return an error as one masked line, without the key, which some servers quote back."""
    return " ".join(masked_start(error.replace(key, MASK) if key else error, _MAX_ERROR).split())
