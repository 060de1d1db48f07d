"""Read a line as bash, as zsh, or as both when it is not known which of them will run it."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress

from bouncer.core.errors import Unreadable
from bouncer.core.shell.commands import Line
from bouncer.core.shell.runners import zsh

_ZSH_PROGRAMS = frozenset({*zsh.RUNNERS, "emulate", "foreach", "print", "repeat", "setopt"})
_SETS_STATE = frozenset({"", ".", "cd", "eval", "export", "pushd", "read", "source"})
# A modifier, a subscript or a flag. Each alternative starts with a fixed character, for speed.
_PARAMETER = re.compile(r"\$(?:[=^~]|\{[(=^~$:\"]|\{?[\w@*]++(?:\[(?![@*]\])|:[A-Za-z#]))")
_IN_COMMAND = re.compile(
    r">&?[!|]|>>&|=\(|<[0-9]*-[0-9]*>|\s=[A-Za-z]|/\*\*/"
    r"|\A(?:[={]|(?:set|read) +-\w*A|cd +[^\s\"'>-]+ +[^\s\"'>2&]|echo\s[^\\]*+\\)"
)


def readings(
    text: str, scripts: Iterable[str], shell: str, read: Callable[[str, bool], Line]
) -> list[Line]:
    """Return the line as each shell that may run it reads it, or raise `Unreadable`.

    `shell` is `bash`, `zsh` or "". `read` reads a text, as zsh if its second argument says so.
    """
    if shell:
        return [read(text, shell == "zsh")]
    try:
        as_bash = read(text, False)
    except Unreadable as error:
        return _past_fault(text, error, read)
    if not (_may_differ(as_bash) or any(map(_PARAMETER.search, (text, *scripts)))):
        return [as_bash]
    try:
        return [as_bash, read(text, True)]
    except Unreadable as error:
        if error.rule != "unparseable":
            raise
        return [as_bash]


def _past_fault(text: str, fault: Unreadable, read: Callable[[str, bool], Line]) -> list[Line]:
    """Return zsh's reading of a text that bash refuses, or raise bash's fault."""
    if fault.rule != "unparseable":
        raise fault
    try:
        lines = [read(text, True)]
    except Unreadable:
        raise fault from None
    with suppress(Unreadable):  # bash runs the lines that come before the one that it refuses
        lines.append(read(text[: text.rfind("\n", 0, fault.position or 0) + 1], False))
    return lines


def _may_differ(as_bash: Line) -> bool:
    """Return whether zsh may do something that bash's reading does not show."""
    # Thousands of commands can share the text of the one that runs them.
    if any(map(_IN_COMMAND.search, {command.text for command in as_bash.commands})):
        return True
    for command in as_bash.commands:
        if command.program in _ZSH_PROGRAMS:
            return True
        if command.stdin and command.program in _SETS_STATE:  # a pipe's end is no subshell in zsh
            return True
        redirects = command.redirects
        if command.stdin and any(redirect.is_stdin for redirect in redirects[1:]):
            return True
        if redirects[1:] and sum(redirect.is_stdout for redirect in redirects) > 1:
            return True
    return False
