"""Choosing a judge: the providers on offer, a short trial, and the change to the user's config."""

import asyncio
import os
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from bouncer.core.config.loader import Configs
from bouncer.core.errors import Problem
from bouncer.core.judge.chain import Limits
from bouncer.core.redaction.secrets import mask
from bouncer.core.settings.auto import (
    AutoSettings,
    Provider,
    Providers,
    provider_names,
    provider_of,
    why_unusable,
)
from bouncer.core.util.folders import Folders

if TYPE_CHECKING:
    from bouncer.core.judge.evaluation import EvalResult

TRIAL_CASES = 2
"""The first scene of `cases.toml`: one command, which should be allowed once and denied once."""
_NO_KEYS = "That looks like a key. Keys are read from variables, and never saved."


def offered_providers(providers: Providers) -> dict[str, Provider]:
    """Return by name each provider that can serve a judge, the user's own first."""
    usable = [name for name in provider_names(providers) if not why_unusable(name, providers)]
    return {name: provider_of(name, providers) for name in usable}


def server_of(provider: Provider) -> str:
    """Return a provider's host and port, without any password that its address holds."""
    return urlsplit(provider.base_url).netloc.rpartition("@")[2]


@dataclass(frozen=True)
class JudgeChoice:
    """A model to try first, as `provider/id`."""

    entry: str
    new_provider: Provider | None = None
    """Its provider, if that is neither a ready one nor in the config yet."""

    @property
    def provider_name(self) -> str:
        return self.entry.partition("/")[0]

    def providers(self, configured: Providers) -> Providers:
        """Return the user's providers as they would be with this choice."""
        if self.new_provider is None:
            return configured
        return {**configured, self.provider_name: self.new_provider}

    async def trial(self, configured: Providers) -> "list[EvalResult]":
        """Put the made-up cases to the model, within the gate's time limit, until one fails."""
        # Not needed for the first paint.
        from bouncer.core.judge.evaluation import judge_all, load_cases

        auto, providers = AutoSettings(models=(self.entry,)), self.providers(configured)
        results: list[EvalResult] = []
        for case in (await asyncio.to_thread(load_cases))[:TRIAL_CASES]:
            results += [each async for each in judge_all([case], auto, providers, Limits())]
            if results[-1].failure:
                break
        return results

    def accept(self, folders: Folders) -> None:
        """Write the model at the head of `auto.models`. Those that are there stay, behind it."""
        from bouncer.core.config.editing import set_value  # not needed for the first paint

        others = Configs(folders, is_read_only=True).user().settings.auto.models
        if self.new_provider:
            table = self.new_provider.model_dump(exclude_none=True)
            set_value(folders.config_file, ("providers", self.provider_name), table)
        models = list(dict.fromkeys((self.entry, *others)))
        set_value(folders.config_file, ("auto", "models"), models)


def choose(provider_name: str, model: str, providers: Providers) -> JudgeChoice:
    """Return the choice of a known provider's model. Raise `Problem` if the id will not do."""
    _check_model(model, [each.key_env for each in offered_providers(providers).values()])
    return JudgeChoice(f"{provider_name}/{model}")


def choose_server(address: str, key_env: str, model: str, providers: Providers) -> JudgeChoice:
    """Return the choice of a model on any Chat Completions server, or raise `Problem`.

    The variable must be set, so that a key typed in place of its name is never saved.
    """
    if key_env and key_env not in os.environ:
        raise Problem("No variable of that name is set here. Give its name, and never the key.")
    if mask(address) != address or any(character in address for character in "@?#"):
        raise Problem("Give the address alone. Keys are read from variables, and never saved.")
    try:
        provider = Provider(api="openai", base_url=address, key_env=key_env or None)
    except ValueError:
        raise Problem("The address should start with http:// or https://.") from None
    _check_model(model, [provider.key_env])
    for name, known in offered_providers(providers).items():
        if known == provider:
            return JudgeChoice(f"{name}/{model}")
    names = ("custom" if number == 1 else f"custom-{number}" for number in count(1))
    free = next(name for name in names if name not in providers)
    return JudgeChoice(f"{free}/{model}", provider)


def _check_model(model: str, key_variables: list[str | None]) -> None:
    if not model or len(model.split()) > 1:
        raise Problem("Give the model's id, as its provider writes it.")
    keys = [os.environ.get(name, "").strip() for name in key_variables if name]
    if mask(model) != model or model in keys:
        raise Problem(_NO_KEYS)
