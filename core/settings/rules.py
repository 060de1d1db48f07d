"""`[[rules]]`: a user's own rules, and what they ask of a command."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Annotated, Literal, Self, TypeVar

from pydantic import AfterValidator, AliasChoices, BeforeValidator, Field, model_validator

from bouncer.core.settings import patterns
from bouncer.core.settings.base import Action, Regex, Section, Text

T = TypeVar("T")

_OPERANDS = {
    "all": slice(None),
    "first": slice(1),
    "last": slice(-1, None),
    "all-but-first": slice(1, None),
    "all-but-last": slice(-1),
}


class Condition(Section):
    """A test of one variable. An unset variable counts as empty."""

    exact: str | None = Field(
        default=None,
        validation_alias=AliasChoices("exact", "equals"),
        description="Its whole value.",
    )
    glob: str | None = Field(default=None, description="A glob that its whole value fits.")
    regex: Regex | None = Field(default=None, description="A regex that is found in its value.")
    negate: bool = Field(
        default=False,
        validation_alias=AliasChoices("negate", "negated"),
        description="Reverse the test.",
    )

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, written: object) -> object:
        if isinstance(written, int):
            written = str(written).lower()
        if not isinstance(written, str):
            return written
        text, negate = written.removeprefix("!"), written.startswith("!")
        if prefix := re.match(r"(exact|glob|regex|re):", text):
            kind = "regex" if prefix[1] == "re" else prefix[1]
            return {kind: text[prefix.end() :], "negate": negate}
        return {"glob" if patterns.has_wildcard(text) else "exact": text, "negate": negate}

    @model_validator(mode="after")
    def _has_one_test(self) -> Self:
        if [self.exact, self.glob, self.regex].count(None) != 2:
            raise ValueError("it needs one of `exact`, `glob` and `regex`")
        return self

    def holds(self, value: str) -> bool | None:
        """Return whether the value passes, or None if a regex ran out of time.

        The caller must count None against the call.
        """
        if self.regex is not None:
            fits = patterns.search_value(self.regex, value)
        elif self.glob is not None:
            fits = fnmatchcase(value, self.glob)
        else:
            fits = value == self.exact
        return None if fits is None else fits != self.negate


def _as_operand(written: object) -> object:
    if written is True or written == "*":
        return "all"
    if isinstance(written, str) and re.fullmatch(r"-?\d+", written):
        return int(written)
    return written


def _valid_operand(operand: int | str) -> int | str:
    if isinstance(operand, str) and (name := operand.lower().replace("_", "-")) in _OPERANDS:
        return name
    if operand and (isinstance(operand, int) or operand.startswith("-")):
        return operand
    raise ValueError(f"it should be a position from 1, an option, or one of {', '.join(_OPERANDS)}")


Operand = Annotated[int | str, BeforeValidator(_as_operand), AfterValidator(_valid_operand)]


def chosen(wanted: Sequence[int | str], operands: Sequence[T]) -> list[T]:
    """Return the operands that `reads`, `writes` or `deletes` names, but no options' values."""
    found: list[T] = []
    for each in wanted:
        if isinstance(each, int):
            found += operands[each - 1 : each] if each > 0 else operands[each : each + 1 or None]
        elif each in _OPERANDS:
            found += operands[_OPERANDS[each]]
    return found


class UserRule(Section):
    name: str = Field(default="", description="Shown with each match. By default, the command.")
    command: tuple[Text, ...] = Field(
        min_length=1, description="The program, or several. Words after it count as `args`."
    )
    args: tuple[str, ...] = Field(
        default=(), description="Arguments that must all appear, in this order."
    )
    exact: bool = Field(default=False, description="The command has no arguments but `args`.")
    flags: tuple[Text, ...] = Field(
        default=(), description="Options, of which at least one must appear."
    )
    env: dict[str, Condition] = Field(
        default={}, description="Variables that must all pass their test."
    )
    summary: str = Field(
        default="", description="What the command does, for the person and the agent."
    )
    level: Action | None = Field(
        default=None, description="`ask`, unless the rule only names operands."
    )
    lifts: tuple[Text, ...] = Field(
        default=(), description="For an allow, the only rules that it lifts, on this machine."
    )
    instead: str = Field(default="", description="Refuse in every mode, and tell the agent this.")
    reads: tuple[Operand, ...] = Field(default=(), description="The operands that it reads.")
    writes: tuple[Operand, ...] = Field(default=(), description="The operands that it writes.")
    deletes: tuple[Operand, ...] = Field(default=(), description="The operands that it deletes.")

    @property
    def title(self) -> str:
        return self.name or "-".join([*self.command[0].split(), *self.args])

    @property
    def forms(self) -> list[tuple[str, tuple[str, ...]]]:
        """Each program, spelled as `Command.program` is, with the arguments that must follow."""
        readings = [self.args]
        if len(self.args) == 1 and len(words := self.args[0].split()) > 1 and not self.exact:
            readings.append(tuple(words))  # `args = "run deploy"`
        return [
            (first.rpartition("/")[2].lower(), (*rest, *args))
            for first, *rest in map(str.split, self.command)
            for args in readings
        ]

    @property
    def path_options(self) -> list[str]:
        """The options whose values it reads, writes or deletes."""
        named = (*self.reads, *self.writes, *self.deletes)
        return [each for each in named if isinstance(each, str) and each.startswith("-")]

    @property
    def action(self) -> Action | Literal["steer"] | None:
        """What the rule does, or None if it only says what happens to the operands."""
        if self.instead:
            return "steer"
        if self.reads or self.writes or self.deletes:
            return self.level
        return self.level or "ask"
