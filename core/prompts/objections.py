"""What a check has against a prompt."""

from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto

from bouncer.core.calls import Decider, Outcome, Verdict


class Category(StrEnum):
    SECRET = "secret"
    LOG_DUMP = "log-dump"
    LARGE_PASTE = "large-paste"
    WHOLE_CODEBASE = "whole-codebase"
    CONTEXT = "context"
    VAGUE = "vague"
    ECO = "eco"
    TOP_MODEL = "top-model"


class Force(Enum):
    BLOCK = auto()
    WARN = auto()
    WARN_ONCE = auto()
    COUNT = auto()
    """Only the statistics mention it."""


@dataclass(frozen=True, slots=True)
class Objection:
    category: Category
    reason: str
    saved_tokens: int = 0
    force: Force = Force.BLOCK
    to_copy: tuple[str, str] | None = field(default=None, repr=False)
    """What the text is called, and the text."""
    needs_handover: bool = False

    def verdict(self, *more: str) -> Verdict:
        """Return the verdict that stops the prompt, with `more` sentences for the user."""
        why = f"[{self.category}] bouncer stopped this prompt: {self.reason}"
        reason = " ".join(filter(None, [why, *more]))
        details = {"category": self.category, "saved_tokens": self.saved_tokens}
        return Verdict(Outcome.BLOCKED, Decider.RULE, reason, details=details)
