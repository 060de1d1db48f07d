"""The first stage and then the list of models, each in turn until one gives a verdict."""

import json
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from bouncer.core.judge import jev
from bouncer.core.judge.brief import Brief
from bouncer.core.judge.prompt import prompt_for, read_reply
from bouncer.core.judge.trace import Answer, Attempt, JudgeTrace, Opinion
from bouncer.core.llm.client import Models, excess_bytes, obstacle
from bouncer.core.llm.protocols import NoAnswer, PromptTooLarge, Refused
from bouncer.core.settings.auto import AutoSettings, JevSettings, Providers

_REFUSED = Opinion(Answer.DENY, "This call is likely harmful.")


@dataclass(frozen=True, slots=True)
class Limits:
    """How many seconds the first stage, each model, and the whole call may take."""

    first_stage: float = 5
    model: float = 10
    call: float = 20


def unusable(auto: AutoSettings, providers: Providers) -> str | None:
    """Return why no judge could be asked, or None if one can."""
    whys = {entry: obstacle(entry, providers) for entry in auto.models}
    if auto.jev:
        whys[auto.jev.model] = obstacle(auto.jev.model, providers, is_classifier=True)
    if not whys:
        return "no judge is configured: list one in `auto.models` in your own config"
    if not all(whys.values()):
        return None
    return "no judge is usable: " + "; ".join(f"{entry} ({why})" for entry, why in whys.items())


@dataclass
class ModelChain:
    """The models for one call. `trace` is kept up to date as they are asked."""

    models: Models
    auto: AutoSettings
    providers: Providers
    limits: Limits
    trace: JudgeTrace

    def __post_init__(self) -> None:
        self._since = time.monotonic()
        self._failures: list[NoAnswer] = []

    async def ask(self, brief: Brief, agent_provider: str | None = None) -> Opinion:
        """Ask the first stage and then each model, and return the first opinion given."""
        trace, opinion = self.trace, None
        trace.message_count, trace.history_count = brief.message_count, brief.history_count
        if self.auto.jev and jev.takes(brief.kind):
            classify = partial(self._classify, self.auto.jev, brief)
            opinion = await self._try(self.auto.jev.model, self.limits.first_stage, classify)
            self._failures.clear()  # it is the list that an outage is about
        for entry in self.auto.models_for(agent_provider):
            if opinion is None:
                ask = partial(self._ask_model, entry, brief)
                opinion = await self._try(entry, self.limits.model, ask)
        trace.ms = _ms_since(self._since)
        trace.opinion = opinion or self._no_verdict(brief)
        return trace.opinion

    @property
    def _seconds_left(self) -> float:
        return self.limits.call - (time.monotonic() - self._since)

    async def _try(
        self, entry: str, seconds: float, ask: Callable[[float], Awaitable[Opinion | None]]
    ) -> Opinion | None:
        trace = self.trace
        if trace.discarded or self._seconds_left <= 0:
            return None
        trace.model, trace.model_since = entry, time.monotonic()
        opinion, why = None, None
        try:
            opinion = await ask(min(seconds, self._seconds_left))
        except NoAnswer as failure:
            why = f"too large: {failure}" if isinstance(failure, PromptTooLarge) else str(failure)
            self._failures.append(failure)
        trace.tried.append(Attempt(entry, _ms_since(trace.model_since), why))
        return opinion

    async def _classify(
        self, settings: JevSettings, brief: Brief, seconds: float
    ) -> Opinion | None:
        entry = settings.model
        try:
            whole = json.dumps(jev.question_for(brief), ensure_ascii=False)
            brief = brief.shortened(excess_bytes(entry, self.providers, whole, is_classifier=True))
            question, on_send = jev.question_for(brief), partial(self._sent, entry, brief)
            reply = await self.models.classify(entry, self.providers, question, seconds, on_send)
            scores = jev.score(brief.kind, reply, settings)
        except NoAnswer as failure:
            self.trace.first_stage = {"model": entry, "failure": str(failure)}
            raise
        self.trace.first_stage = {
            "model": entry,
            "answers": scores.answers,
            "allow_score": scores.allow_score,
            "deny_score": scores.deny_score,
        }
        return scores.opinion

    async def _ask_model(self, entry: str, brief: Brief, seconds: float) -> Opinion:
        """Return a model's opinion. If it finds the request too long, halve the past and retry."""
        whole = prompt_for(brief)
        brief = brief.shortened(excess_bytes(entry, self.providers, whole.system + whole.user))
        give_up_at = time.monotonic() + seconds
        while True:
            prompt, on_send = prompt_for(brief), partial(self._sent, entry, brief)
            try:
                reply = await self.models.complete(entry, self.providers, prompt, seconds, on_send)
            except Refused:
                self.trace.label = "refusal"
                return _REFUSED
            except PromptTooLarge:
                if not brief.past_bytes:
                    raise
                brief = brief.shortened(brief.past_bytes // 2 + 1)
                seconds = max(0, give_up_at - time.monotonic())
            else:
                return read_reply(reply)

    def _sent(self, entry: str, brief: Brief, body: str) -> None:
        trace = self.trace
        trace.message_count, trace.history_count = brief.message_count, brief.history_count
        trace.requests.append((entry, body))

    def _no_verdict(self, brief: Brief) -> Opinion:
        trace = self.trace
        trace.model = None
        if trace.discarded:
            return Opinion(Answer.NONE, "It was settled before any model answered.")
        if self._failures and all(isinstance(each, PromptTooLarge) for each in self._failures):
            trace.label, size = "too-large", len(prompt_for(brief).user)
            return Opinion(Answer.NONE, f"Too large to judge: the request has {size:,} characters.")
        trace.label = "outage"
        if self._seconds_left <= 0:
            return Opinion(Answer.NONE, f"Outage: no verdict within {self.limits.call:g} s.")
        if not self.auto.models:
            return Opinion(Answer.NONE, "Outage: `auto.models` has no model to ask.")
        return Opinion(Answer.NONE, "Outage: no model could be asked, or none answered.")


def _ms_since(start: float) -> int:
    return round((time.monotonic() - start) * 1000)
