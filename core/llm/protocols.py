"""Each API's requests, replies, errors and refusals. Nothing here does I/O."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, Field

from bouncer.core.errors import Problem
from bouncer.core.settings.auto import Api
from bouncer.core.util import lazy_regex

PATHS: Mapping[Api, str] = {
    "openai": "/chat/completions",
    "anthropic": "/v1/messages",
    "jev": "/systemone",
}
TUNING = ("max_tokens", "temperature", "response_format")
"""Chat Completions options that help a small model, and that some other models reject."""

_REFUSAL_CODES = lazy_regex.pattern(r"content_filter|\w*policy_violation|(bio|cyber)_policy")
_FLAGGED = lazy_regex.pattern(r"flagged|usage polic|content filtering polic|moderation", re.I)
_OVERFLOW = lazy_regex.pattern(
    r"context[ _](length|window|size)|prompt (is )?too long|request_too_large", re.I
)


class NoAnswer(Problem):
    """A model could not be asked, or its reply was of no use."""


class PromptTooLarge(NoAnswer):
    pass


class TuningRejected(NoAnswer):
    pass


class Refused(NoAnswer):
    """The provider declined on policy grounds."""


@dataclass(frozen=True, slots=True)
class Prompt:
    system: str
    user: str = field(repr=False)
    schema: Mapping[str, object] | None = None
    """The JSON schema of the reply, for servers that can enforce one."""


def url(api: Api, base_url: str) -> str:
    if api == "anthropic":
        base_url = base_url.removesuffix("/v1")
    return base_url + PATHS[api]


def headers(api: Api, key: str | None) -> dict[str, str]:
    result = {"content-type": "application/json"}
    if api == "anthropic":
        result["anthropic-version"] = "2023-06-01"
        if key:
            result["x-api-key"] = key
    elif key:
        result["authorization"] = f"Bearer {key}"
    return result


def completion_request(api: Api, model: str, prompt: Prompt, max_tokens: int) -> dict[str, Any]:
    body: dict[str, Any] = {"model": model, "max_tokens": max_tokens}
    user = {"role": "user", "content": prompt.user}
    if api == "anthropic":
        return body | {"system": prompt.system, "messages": [user]}
    if prompt.schema:
        schema = {"name": "reply", "strict": True, "schema": prompt.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    system = {"role": "system", "content": prompt.system}
    return body | {"temperature": 0, "messages": [system, user]}


class _Block(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Block] | None = None
    refusal: str | None = None
    stop_reason: str | None = None


class _Choice(BaseModel):
    message: _Message = _Message()
    finish_reason: str | None = None


class _ChatCompletion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


def completion_text(api: Api, body: object) -> str:
    """Return a reply's text. Raise `Refused`, or `ValueError` for a body of another shape."""
    if api == "anthropic":
        message = _Message.model_validate(body)
        ending = message.stop_reason
    else:
        choice = _ChatCompletion.model_validate(body).choices[0]
        message, ending = choice.message, choice.finish_reason
    if message.refusal or ending in ("refusal", "content_filter"):
        raise Refused("refused on policy grounds")
    if isinstance(message.content, list):
        return "".join(block.text for block in message.content if block.type == "text")
    return message.content or ""


def error_in(status: int, body: object) -> NoAnswer | None:
    """Return the error that a response holds, if any.

    OpenRouter also sends errors with status 200, and then gives the real status as their code.
    """
    error = body.get("error") if isinstance(body, dict) else None
    if status == 200 and not error:
        return None
    if not isinstance(error, dict):
        error = body if isinstance(body, dict) and not error else {"message": error}
    code, message = error.get("code"), str(error.get("message") or "")
    if status == 200 and isinstance(code, int):
        status = code
    names = [str(code), str(error.get("type"))]
    told = f"HTTP {status}: {message}" if message else f"HTTP {status}"
    if status not in (200, 400, 403, 413, 422):
        return NoAnswer(told)
    metadata = error.get("metadata")
    if (
        any(_REFUSAL_CODES.fullmatch(name) for name in names)
        or (isinstance(metadata, dict) and "flagged_input" in metadata)
        or _FLAGGED.search(message)
    ):
        return Refused(f"refused on policy grounds ({told})")
    if status == 413 or _OVERFLOW.search(" ".join([*names, message])):
        return PromptTooLarge(told)
    is_tuning = any(name in f"{error.get('param')} {message}" for name in (*TUNING, "schema"))
    return TuningRejected(told) if is_tuning else NoAnswer(told)
