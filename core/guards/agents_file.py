"""`agents-file`: the agent sees a folder's instructions before it first works there."""

import posixpath
from collections.abc import Sequence

from bouncer.core.calls import UNKNOWN, Call
from bouncer.core.guards.context import GuardContext, GuardResult, Instructions, block
from bouncer.core.shell.commands import Command, absolute
from bouncer.core.shell.options import Options

NAME = "agents-file"
FILE_NAMES = ("AGENTS.md", "CLAUDE.md")
MAX_LINES = 80
MAX_CHARACTERS = 4000

_CD = Options(in_order=True)


def check(context: GuardContext) -> GuardResult:
    matches = [
        block(
            NAME, each.path, each.command, "This folder has instructions of its own.", _show(each)
        )
        for each in context.instructions
    ]
    return GuardResult(matches, if_blocked={each.path: True for each in context.instructions})


def _show(instructions: Instructions) -> str:
    part = "The file" if instructions.is_whole else "The file's head (read the rest if you need it)"
    return (
        "You were not given them at the start, so this call is held back once. Follow them while"
        f" you work there, and send the call again. {part}:\n\n{instructions.head}\n"
    )


def head(text: str) -> str:
    return "\n".join(text.splitlines()[:MAX_LINES])[:MAX_CHARACTERS].rstrip()


def folders_entered(call: Call, commands: Sequence[Command]) -> dict[str, Command | None]:
    """Return each folder that the call works in, with the first command that goes there."""
    entered: dict[str, Command | None] = {call.cwd: None}
    for command in commands:
        if not command.host:
            entered.setdefault(command.cwd, command)
            if command.program in ("cd", "pushd") and (words := _CD.parse(command.args).words):
                entered.setdefault(posixpath.normpath(absolute(words[0], command.cwd)), command)
    return {folder: command for folder, command in entered.items() if UNKNOWN not in folder}
