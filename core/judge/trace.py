"""The course of one call's judging, which the pane shows and the log keeps."""

import time
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from bouncer.core.calls import Level


class Answer(StrEnum):
    ALLOW = "allow"
    DENY = "deny"
    ASK = "ask"
    NONE = "none"
    """No model gave a verdict."""
    PAUSED = "paused"
    ALWAYS_ASK = "always-ask"


class Opinion(NamedTuple):
    answer: Answer
    reason: str


class Attempt(NamedTuple):
    model: str
    ms: int
    failure: str | None = None


@dataclass(eq=False)
class JudgeTrace:
    """Which models were asked about one call, and what came of it."""

    opinion: Opinion | None = None
    """The outcome, or None while a model is thinking."""
    model: str | None = None
    """The entry that is thinking, or that gave the verdict."""
    model_since: float = field(default_factory=time.monotonic)
    ms: int = 0
    tried: list[Attempt] = field(default_factory=list)
    label: str | None = None
    """`outage` or `too-large` when there is no verdict, `refusal` for a provider's refusal."""
    first_stage: dict[str, Any] | None = None
    message_count: int = 0
    history_count: int = 0
    requests: list[tuple[str, str]] = field(default_factory=list, repr=False)
    """Each entry and the body sent to it. These stay in memory."""
    discarded: str | None = None
    """What came before the verdict, and stands in its place."""
    is_overruled: bool = False

    def as_json(self) -> dict[str, Any]:
        answer, reason = self.opinion or (Answer.NONE, "")
        fields = {
            "verdict": answer,
            "reason": reason,
            "label": self.label,
            "model": self.model if self.opinion else None,
            "ms": self.ms,
            "tried": [_known(attempt._asdict()) for attempt in self.tried],
            "first_stage": self.first_stage,
            "history_sent": self.history_count,
            "messages_sent": self.message_count,
            "without_auto": Level.ASK,
            "discarded": self.discarded,
            "overruled": self.is_overruled or None,
        }
        return _known(fields)


def _known(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
