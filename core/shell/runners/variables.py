"""Variables whose text a later shell or program runs. It is read where it is assigned."""

from collections.abc import Iterator
from dataclasses import replace

from bouncer.core.shell.commands import Command, Value
from bouncer.core.shell.parsing.parser import DECLARATIONS
from bouncer.core.shell.runners.wrappers import shell_for

_EXPANDED = ": <<END_OF_VALUE\n{}\nEND_OF_VALUE"
_TEMPLATES = {
    "BASH_ENV": '. "{}"',
    **dict.fromkeys(["ENV", "PS0", "PS1", "PS2", "PS4"], _EXPANDED),
    **dict.fromkeys(["LESSCLOSE", "LESSOPEN", "MANPAGER", "PROMPT_COMMAND", "RSYNC_RSH"], "{}"),
}
_READ_WITH_GIT = dict.fromkeys(["EDITOR", "PAGER", "VISUAL"], "{}")


def run_by(command: Command) -> Iterator[Command]:
    """Yield a shell for each variable that the command sets, and whose text will be run."""
    for name, value in _assigned(command):
        template = _TEMPLATES.get(name)
        if command.words and command.program not in ("git", *DECLARATIONS):
            template = template or _READ_WITH_GIT.get(name)
        is_inert = template == _EXPANDED and "$(" not in value.text and "`" not in value.text
        if template and not is_inert and value.text and (value.producers or not value.is_unknown):
            code = replace(value, text=template.format(value.text.lstrip("|; ")))
            yield replace(shell_for(command, code), assignments={}, stdin=None, redirects=())


def _assigned(command: Command) -> Iterator[tuple[str, Value]]:
    """Yield the variables that the command itself sets, and not those that it inherits."""
    inherited = command.runner.assignments if command.runner else {}
    for name, value in command.assignments.items():
        if inherited.get(name) is not value:
            yield name, value
    if command.program in DECLARATIONS:
        for arg in command.args:
            name, _, text = arg.text.partition("=")
            yield name.removesuffix("+"), replace(arg, text=text)
