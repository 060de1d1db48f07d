"""A command and a note as one text to edit, with each part of a chain on its own line."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from bouncer.core.calls import Span

DIVIDER = "# --- note for the agent, below ---"

_DIVIDER_LINE = re.compile(r"(?:^|\n)# -+ note for the agent\b[^\n]*\n?")
_OPERATOR = re.compile(r"(&&|\|\||\|&?|(?<!;);)[ \t]*\Z")
_OPERATOR_AND_BREAK = re.compile(r"(&&|\|\||\|&?|(?<!;);)[ \t]*\n[ \t]*\Z")


class CommandAndNote(NamedTuple):
    command: str
    note: str = ""

    @classmethod
    def read(cls, text: str) -> "CommandAndNote":
        """Split the text at its last divider, since the agent may have put one in its command."""
        dividers = list(_DIVIDER_LINE.finditer(text))
        if not dividers:
            return cls(text.strip())
        return cls(text[: dividers[-1].start()].strip(), text[dividers[-1].end() :].strip())

    @property
    def text(self) -> str:
        return f"{self.command}\n{DIVIDER}\n{self.note}"


def unfolded(command: str, parts: Iterable[Span]) -> str:
    """Return the command with a line break after each `&&`, `||`, `|` or `;` between its parts.

    `parts` are where the shell reader found commands, so that a quoted `&&` is left alone.
    """
    return _change_gaps(command, parts, lambda gap: _OPERATOR.sub("\\1\n", gap))


def folded(command: str, parts: Iterable[Span]) -> str:
    """Return the command without the line breaks that `unfolded` adds."""
    return _change_gaps(command, parts, lambda gap: _OPERATOR_AND_BREAK.sub("\\1 ", gap))


def _change_gaps(command: str, parts: Iterable[Span], change: Callable[[str], str]) -> str:
    """Apply `change` to the text between each two parts, unless it holds a comment."""
    if "<<" in command:
        return command  # a new line would start the body of a here-document
    pieces, position = [], 0
    for start, end in sorted(parts, key=lambda part: (part.start, -part.end)):
        if start >= position:
            gap = command[position:start]
            if position and "#" not in gap:
                gap = change(gap)
            pieces += [gap, command[start:end]]
            position = end
    return "".join(pieces) + command[position:]
