"""A command and a note as one text to edit, with each part of a chain on its own line."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from bouncer.core.calls import Span

DIVIDER = "# --- note for the agent, below ---"

_DIVIDER_LINE = re.compile(r"(?:^|\n)# -+ note for the agent\b[^\n]*\n?")
_JOINT = re.compile(r"(&&|\|\||\|&?|(?<!;);)[ \t]*\Z")
_BROKEN_JOINT = re.compile(r"(&&|\|\||\|&?|(?<!;);)[ \t]*\n[ \t]*\Z")


class Draft(NamedTuple):
    command: str
    note: str = ""

    @classmethod
    def read(cls, text: str) -> "Draft":
        """The last divider counts, since the agent may have put one in its command."""
        dividers = list(_DIVIDER_LINE.finditer(text))
        if not dividers:
            return cls(text.strip())
        return cls(text[: dividers[-1].start()].strip(), text[dividers[-1].end() :].strip())

    @property
    def text(self) -> str:
        return f"{self.command}\n{DIVIDER}\n{self.note}"


def unfolded(command: str, parts: Iterable[Span]) -> str:
    """`parts` are where the reader found commands, so that no quoted `&&` is taken for a joint."""
    return _with_joints(command, parts, lambda gap: _JOINT.sub("\\1\n", gap))


def folded(command: str, parts: Iterable[Span]) -> str:
    return _with_joints(command, parts, lambda gap: _BROKEN_JOINT.sub("\\1 ", gap))


def _with_joints(command: str, parts: Iterable[Span], change: Callable[[str], str]) -> str:
    if "<<" in command:
        return command  # a new line would start the body of a here-document
    pieces, position = [], 0
    for start, end in sorted(parts, key=lambda part: (part.start, -part.end)):
        if start >= position:
            gap = command[position:start]
            pieces += [change(gap) if position and "#" not in gap else gap, command[start:end]]
            position = end
    return "".join(pieces) + command[position:]
