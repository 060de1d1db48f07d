"""Each API's requests, and the ways in which one can fail. Nothing here does I/O."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from bouncer.core.errors import Problem
from bouncer.core.settings.auto import Api

PATHS: Mapping[Api, str] = {
    "openai": "/chat/completions",
    "responses": "/responses",
    "anthropic": "/v1/messages",
    "jev": "/systemone",
}
OPTIONS: Mapping[str, Sequence[str]] = {
    "max_tokens": ["max_tokens"],
    "max_completion_tokens": ["max_completion_tokens"],
    "temperature": ["temperature"],
    "response_format": ["response_format", "schema", "mime type"],
    "reasoning_effort": ["reasoning", "think"],
    "text": ["text.format", "schema"],
    "reasoning": ["reasoning"],
}
"""What a request can do without, with the words by which a server that rejects each names it."""


class NoAnswer(Problem):
    """A model could not be asked, or its reply was of no use."""


class PromptTooLarge(NoAnswer):
    pass


class OptionRejected(NoAnswer):
    def __init__(self, message: str, options: Sequence[str]) -> None:
        super().__init__(message)
        self.options = options
        """Those of `OPTIONS` that the server's complaint names."""


class RateLimited(NoAnswer):
    def __init__(self, message: str, seconds: float | None) -> None:
        super().__init__(message)
        self.seconds = seconds
        """How long to wait, if the server says."""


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


def completion_request(
    api: Api,
    model: str,
    prompt: Prompt,
    *,
    tokens: int,
    effort: str | None,
    rejected: Collection[str],
) -> dict[str, Any]:
    """Return the body of a request, without the options that the model has rejected."""
    if api == "anthropic":
        messages = [{"role": "user", "content": prompt.user}]
        return {"model": model, "max_tokens": tokens, "system": prompt.system, "messages": messages}
    if api == "responses":
        body = _responses_request(prompt, tokens, effort)
    else:
        body = _chat_request(prompt, effort)
        # Reasoning models take only the newer name. Ollama would ignore it, and set no limit.
        body["max_completion_tokens" if "max_tokens" in rejected else "max_tokens"] = tokens
    return {"model": model} | {name: body[name] for name in body if name not in rejected}


def _chat_request(prompt: Prompt, effort: str | None) -> dict[str, Any]:
    body: dict[str, Any] = {"temperature": 0}
    if effort:
        body["reasoning_effort"] = effort
    if prompt.schema:
        schema = {"name": "reply", "strict": True, "schema": prompt.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    system = {"role": "system", "content": prompt.system}
    return body | {"messages": [system, {"role": "user", "content": prompt.user}]}


def _responses_request(prompt: Prompt, tokens: int, effort: str | None) -> dict[str, Any]:
    body: dict[str, Any] = {"max_output_tokens": tokens, "store": False}
    if effort:
        body["reasoning"] = {"effort": effort}
    if prompt.schema:
        schema = {"type": "json_schema", "name": "reply", "strict": True, "schema": prompt.schema}
        body["text"] = {"format": schema}
    return body | {"instructions": prompt.system, "input": prompt.user}
