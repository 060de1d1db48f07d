"""`[auto]` and `[providers]`, which only the user's own config may hold."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, HttpUrl, TypeAdapter

from bouncer.core.errors import Problem
from bouncer.core.settings.base import Section

Api = Literal["openai", "responses", "anthropic", "jev"]


def _model_name(name: str) -> str:
    provider, _, model = name.partition("/")
    if not provider.strip() or not model.strip():
        raise ValueError(f"write it as provider/id, such as ollama/qwen3:8b, not {name!r}")
    return name.strip()


def _url(url: str) -> str:
    try:
        TypeAdapter(HttpUrl).validate_python(url)
    except ValueError:
        raise ValueError("it should be an http:// or https:// address") from None
    return url.strip().rstrip("/")


ModelName = Annotated[str, AfterValidator(_model_name)]
"""`provider/id`. The id may hold slashes of its own."""
_Cutoff = Annotated[float, Field(gt=0.5, le=1, strict=True)]


class Provider(Section):
    api: Api = Field(
        description="`openai` for any Chat Completions server, `responses`, `anthropic` or `jev`"
    )
    base_url: Annotated[str, AfterValidator(_url)] = Field(description="Where the API is served")
    key_env: str | None = Field(
        default=None,
        pattern=r"^[A-Za-z_][A-Za-z0-9_]*$",
        description="The variable that holds the key. Without it, no key is sent",
    )
    context_tokens: int | None = Field(
        default=None, gt=0, strict=True, description="A request is cut to fit this, or is not sent"
    )
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = (
        Field(default=None, description="How much its models think. For Ollama, `none` if unset")
    )


class JevSettings(Section):
    model: ModelName = Field(default="opencode-jev/jev-1.14", description="The classifier")
    allow_at: _Cutoff = Field(default=0.9, description="The allow score from which it allows")
    deny_at: _Cutoff | None = Field(
        default=None, description="The deny score from which it denies. Unset, it never denies"
    )
    allow_from: Literal["deny-score", "combined", "safety"] = Field(
        default="deny-score",
        description="The allow score is 1 - the deny score, or with `safety`, P(safe)."
        " `combined` is another name for `deny-score`",
    )


class AutoSettings(Section):
    models: tuple[ModelName, ...] = Field(
        default=(),
        description="The models that answer routine asks in auto mode, each as provider/id.",
    )
    first_by_provider: dict[str, ModelName] = Field(
        default={}, description="The entry to try first, by who provides the agent's own model"
    )
    always_ask: tuple[str, ...] = Field(
        default=(), description="Commands that start with one of these go to you, never to a model"
    )
    environment: tuple[str, ...] = Field(
        default=(), description="Facts about your setup that the judge should know"
    )
    jev: JevSettings | None = Field(
        default=None, description="A fast classifier in front of the models"
    )

    def models_for(self, agent_provider: str | None) -> list[str]:
        """Return the judges in order, with the one preferred for this provider first."""
        first = self.first_by_provider.get(agent_provider or "")
        return sorted(dict.fromkeys(self.models), key=lambda entry: entry != first)


Providers = Mapping[str, Provider | None]
"""The user's tables. None stands for one with a fault, so that no ready entry takes its place."""

_READY: dict[str, tuple[Api, str, str | None, int | None]] = {
    "anthropic": ("anthropic", "https://api.anthropic.com", "ANTHROPIC_API_KEY", 200_000),
    "openai": ("openai", "https://api.openai.com/v1", "OPENAI_API_KEY", 128_000),
    "google": (
        "openai",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI_API_KEY",
        1_000_000,
    ),
    "deepseek": ("openai", "https://api.deepseek.com", "DEEPSEEK_API_KEY", None),
    "groq": ("openai", "https://api.groq.com/openai/v1", "GROQ_API_KEY", None),
    "mistral": ("openai", "https://api.mistral.ai/v1", "MISTRAL_API_KEY", None),
    "opencode": ("openai", "https://opencode.ai/inference/openai/v1", "OPENCODE_API_KEY", None),
    "openrouter": ("openai", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", None),
    "xai": ("openai", "https://api.x.ai/v1", "XAI_API_KEY", None),
    # Ollama cuts a longer prompt short without a word, and this is its smallest default.
    "ollama": ("openai", "http://127.0.0.1:11434/v1", None, 4096),
    "llamacpp": ("openai", "http://127.0.0.1:8080/v1", None, None),
    "lmstudio": ("openai", "http://127.0.0.1:1234/v1", None, None),
    "vllm": ("openai", "http://127.0.0.1:8000/v1", None, None),
    "opencode-jev": ("jev", "https://opencode.ai/inference/systemone/v1", "OPENCODE_API_KEY", None),
    "openrouter-jev": ("jev", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", None),
    "typesafe": ("jev", "https://api.typesafe.ai/v1", "TYPESAFE_API_KEY", 64_000),
}


def provider_names(providers: Providers) -> list[str]:
    """Return the name of every provider: the user's own, then the ready ones."""
    return list(dict.fromkeys((*providers, *_READY)))


class UnusableModel(Problem):
    """A model's provider is missing, faulty or of the wrong kind."""


def provider_of(entry: str, providers: Providers, *, is_classifier: bool = False) -> Provider:
    """Return a model's provider, or raise `UnusableModel`.

    A user's table replaces a ready one whole.
    """
    name, _, model = entry.partition("/")
    if name in providers:
        provider = providers[name]
    elif name in _READY:
        api, base_url, key_env, tokens = _READY[name]
        if name == "opencode":
            api, base_url = _opencode_route(model) or (api, base_url)
        provider = Provider(api=api, base_url=base_url, key_env=key_env, context_tokens=tokens)
    else:
        raise UnusableModel(f"there is no [providers.{name}]")
    if provider is None:
        raise UnusableModel(f"[providers.{name}] has a fault")
    if is_classifier and provider.api != "jev":
        raise UnusableModel(f'{name} does not have api = "jev"')
    if not is_classifier and provider.api == "jev":
        raise UnusableModel(f"{name} is a classifier, which belongs in [auto.jev]")
    return provider


def _opencode_route(model: str) -> tuple[Api, str] | None:
    """Return the API and address of a model that OpenCode does not serve by Chat Completions."""
    if model.startswith("gemini-"):
        raise UnusableModel("opencode serves Gemini only by Google's own API: use `google`")
    if model.startswith("claude-"):
        return "anthropic", "https://opencode.ai/inference/anthropic"
    if model.startswith(("gpt-", "grok-", "muse-")):
        return "responses", "https://opencode.ai/inference/openai/v1"
    return None


def why_unusable(entry: str, providers: Providers, *, is_classifier: bool = False) -> str | None:
    """Return why a model has no provider that fits, or None if it has one."""
    try:
        provider_of(entry, providers, is_classifier=is_classifier)
    except UnusableModel as problem:
        return str(problem)
    return None


def problems(auto: AutoSettings, providers: Providers) -> Iterator[str]:
    """Yield what is wrong between settings that are each well formed."""
    for entry in auto.models:
        if why := why_unusable(entry, providers):
            yield f"`auto.models`: {entry} cannot be used: {why}"
    for name, entry in auto.first_by_provider.items():
        if entry not in auto.models:
            yield f"`auto.first_by_provider.{name}` is ignored: {entry} is not in `auto.models`"
    if auto.jev and (why := why_unusable(auto.jev.model, providers, is_classifier=True)):
        yield f"`auto.jev` is off: {why}"
