"""Each API's replies, errors and refusals. Nothing here does I/O."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from pydantic import BaseModel, Field

from bouncer.core.llm.protocols import (
    OPTIONS,
    NoAnswer,
    OptionRejected,
    PromptTooLarge,
    RateLimited,
    Refused,
)
from bouncer.core.settings.auto import Api
from bouncer.core.util import lazy_regex

_REFUSAL_CODES = lazy_regex.pattern(r"content_filter|\w*policy_violation|(bio|cyber)_policy")
_FLAGGED = lazy_regex.pattern(
    r"\b(prompt|input|output|content|request|message|chat|conversation)s?\b[^.]{0,40}\bflagged"
    r"|usage polic|content filtering polic|moderation",
    re.I,
)
_ABOUT_THE_ACCOUNT = lazy_regex.pattern(
    r"\b(key|account|organi[sz]ation|project) (is|was|has been) (\w+ )?"
    r"(flagged|suspended|disabled|deactivated|blocked|banned)",
    re.I,
)
_OVERFLOW = lazy_regex.pattern(
    r"context[ _](length|window|size|limit)|(prompt|input) (is )?too long|request_too_large"
    r"|input token count|maximum prompt length|reduce the length of the messages",
    re.I,
)
_OUT_OF_TOKENS = ("length", "max_tokens", "max_output_tokens", "model_context_window_exceeded")


class _Block(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Block] | None = None
    refusal: str | None = None
    stop_reason: str | None = None


class _Choice(BaseModel):
    message: _Message | None = None
    finish_reason: str | None = None


class _ChatCompletion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


class _Item(BaseModel):
    content: list[_Block] | None = None


class _Incomplete(BaseModel):
    reason: str | None = None


class _Response(BaseModel):
    output: list[_Item]
    incomplete_details: _Incomplete | None = None


def completion_text(api: Api, body: object) -> str:
    """Return a reply's text, or raise `NoAnswer`."""
    try:
        message, ending = _message_and_ending(api, body)
    except ValueError:
        raise NoAnswer("unreadable reply") from None
    blocks = message.content or []
    if isinstance(blocks, str):
        blocks = [_Block(type="text", text=blocks)]
    kinds = [*(block.type for block in blocks), (ending or "").partition(":")[0]]
    # Gemini adds its reason, as in "content_filter: PROHIBITED_CONTENT".
    if message.refusal or "refusal" in kinds or "content_filter" in kinds:
        raise Refused("refused on policy grounds")
    if ending == "error":
        raise NoAnswer("the provider failed partway through its reply")
    text = "".join(block.text for block in blocks if block.type in ("text", "output_text"))
    if ending in _OUT_OF_TOKENS and not _after_thinking(text):
        remedy = "set the provider's `reasoning_effort`"
        if api == "anthropic":  # it is sent no effort
            remedy = "choose a model that thinks less"
        raise NoAnswer(f"thinking used up its token limit: {remedy}")
    return text


def _message_and_ending(api: Api, body: object) -> tuple[_Message, str | None]:
    if api == "anthropic":
        message = _Message.model_validate(body)
        return message, message.stop_reason
    if api == "responses":
        response = _Response.model_validate(body)
        blocks = [block for item in response.output for block in item.content or ()]
        return _Message(content=blocks), (response.incomplete_details or _Incomplete()).reason
    choice = _ChatCompletion.model_validate(body).choices[0]
    return choice.message or _Message(), choice.finish_reason


def _after_thinking(text: str) -> str:
    if text.lstrip().startswith("<think>"):
        text = text.partition("</think>")[2]
    return text.strip()


def error_in(status: int, headers: Mapping[str, str], body: object) -> NoAnswer | None:
    """Return the error that a response holds, if any."""
    error = _error_fields(body)
    if status == 200 and not error:
        return None
    if not error and isinstance(body, dict):
        error = body
    code, message = error.get("code"), str(error.get("message") or "")
    if status == 200 and isinstance(code, int):  # OpenRouter gives the real status here
        status = code
    names = [str(code), str(error.get("type"))]
    told = f"HTTP {status}: {message}" if message else f"HTTP {status}"
    if status == 429 and "insufficient_quota" not in names:
        return RateLimited(told, _seconds_to_wait(headers, error))
    if status not in (200, 400, 403, 413, 422):
        return NoAnswer(told)
    metadata = error.get("metadata")
    if (
        any(_REFUSAL_CODES.fullmatch(name) for name in names)
        or (isinstance(metadata, dict) and "flagged_input" in metadata)
        or (_FLAGGED.search(message) and not _ABOUT_THE_ACCOUNT.search(message))
    ):
        return Refused(f"refused on policy grounds ({told})")
    if status == 413 or _OVERFLOW.search(" ".join([*names, message])):
        return PromptTooLarge(told)
    # OpenRouter passes the provider's own words on in the metadata.
    options = _options_in(str(error.get("param"))) or _options_in(f"{message} {metadata}")
    return OptionRejected(told, options) if options else NoAnswer(told)


def _error_fields(body: object) -> Mapping[str, Any]:
    """Return a body's error. Gemini wraps it in a list, and OpenRouter may put it in a choice."""
    match body:
        case [{"error": error}, *_] | {"error": error} if error:
            pass
        case {"choices": [{"error": error}, *_]} if error:
            pass
        case _:
            return {}
    return error if isinstance(error, dict) else {"message": error}


def _options_in(complaint: str) -> list[str]:
    complaint = complaint.lower()
    return [name for name, words in OPTIONS.items() if any(word in complaint for word in words)]


def _seconds_to_wait(headers: Mapping[str, str], error: Mapping[str, Any]) -> float | None:
    """Return how long a server asks to be left alone, if it says. Gemini says so in the body."""
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError, OverflowError):
        when = parsedate_to_datetime(headers["retry-after"])
        return (when.replace(tzinfo=when.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    with suppress(KeyError, TypeError, ValueError):
        (delay,) = (each["retryDelay"] for each in error["details"] if "retryDelay" in each)
        return float(str(delay).removesuffix("s"))
    return None
