"""The `[prompts]` section."""

from typing import Literal

from pydantic import Field

from bouncer.core.settings.auto import ModelName
from bouncer.core.settings.base import Section

PromptMode = Literal["off", "secrets", "balanced", "strict"]
Tier = Literal["silver", "gold"]


class PromptSettings(Section):
    mode: PromptMode = Field(
        default="secrets",
        description="Which of your prompts are stopped before they reach the model.",
    )
    eco_at: int | None = Field(
        default=None,
        gt=0,
        description="Past this many tokens of context, a new task needs a new session. Try 200000.",
    )
    top_model: Literal["block", "warn", "off"] = Field(
        default="block", description="What happens when routine work is sent to the top model."
    )
    context_window: int | None = Field(
        default=None, gt=0, description="The model's window in tokens, if bouncer gets it wrong."
    )
    model: ModelName | None = Field(
        default=None, description="A model that sizes prompts and names files, as provider/id."
    )
    tier: Tier = Field(
        default="silver", description="`gold` trusts that model more, and has it sum up a handover."
    )
    ask_every_prompt: bool = Field(
        default=False, description="Ask that model about every prompt, at up to 1.5 s each."
    )
