"""The `[guards]` section: each name is `true`, `false` or a table of options."""

from collections.abc import Mapping
from functools import cached_property
from typing import Literal

from pydantic import ConfigDict, Field, model_validator

from bouncer.core.settings.base import Section

SWITCH = "BOUNCER_GUARDS_OFF"
_IGNORE_THE_SWITCH = frozenset({"git-gate"})


class Guard(Section):
    enabled: bool = Field(default=True, description="False keeps the options, with the guard off.")

    @model_validator(mode="before")
    @classmethod
    def _from_switch(cls, value: object) -> object:
        return {"enabled": value} if isinstance(value, bool) else value


class Epistemic(Guard):
    max_blocks: int = Field(
        default=3, ge=0, description="Blocks in an unattended run. 0 only observes, in any run."
    )
    footer: bool = Field(
        default=True, description="List unverified specifics under the agent's final answer."
    )


class AsciiPunctuation(Guard):
    scope: Literal["all", "prose"] = Field(
        default="all", description="Every file, or only prose files and messages."
    )
    fix: bool = Field(
        default=False, description="Swap the characters instead of blocking, where that is safe."
    )


class GuardSettings(Section):
    model_config = ConfigDict(
        alias_generator=lambda name: name.replace("_", "-"), populate_by_name=True
    )

    epistemic: Epistemic = Field(
        default=Epistemic(enabled=False),
        description="Block versions, links, dates and figures that the session has not seen.",
    )
    ai_tell: Guard = Field(
        default=Guard(enabled=False), description="Block seven stock shapes of machine prose."
    )
    ascii_punctuation: AsciiPunctuation = Field(
        default=AsciiPunctuation(enabled=False),
        description="Block long dashes, curly quotes and the ellipsis character.",
    )
    confidential: Guard = Field(
        default=Guard(enabled=False),
        description="Have the agent vet its drafts for names. Blocked terms hold even when off.",
    )
    git_gate: Guard = Field(
        default=Guard(enabled=False),
        description="Ask a person before each git or gh command that changes state.",
    )
    agents_file: Guard = Field(
        default=Guard(enabled=False),
        description="Show the agent the AGENTS.md or CLAUDE.md of a folder that it enters.",
    )

    @property
    def enabled(self) -> frozenset[str]:
        """The names of the guards that the config switches on."""
        return self._enabled

    @cached_property
    def _enabled(self) -> frozenset[str]:
        """Kept, since each call asks several times. pydantic lists a public one as a field."""
        return frozenset(name for name in NAMES if getattr(self, name.replace("-", "_")).enabled)

    def active(self, environment: Mapping[str, str]) -> frozenset[str]:
        """Return the names of the guards that hold for an agent with these variables."""
        if SWITCH not in environment:
            return self._enabled
        return self._enabled - switched_off(environment)


NAMES = tuple(name.replace("_", "-") for name in GuardSettings.model_fields)


def switched_off(environment: Mapping[str, str]) -> frozenset[str]:
    """Return the guards that the agent's own variable switches off."""
    written = environment.get(SWITCH, "").lower().replace("_", "-").replace(",", " ").split()
    return frozenset(written).intersection(NAMES) - _IGNORE_THE_SWITCH
