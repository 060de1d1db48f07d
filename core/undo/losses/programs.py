"""Which commands show on the line all that they can destroy. Any other may destroy anything."""

from collections.abc import Set
from dataclasses import replace

from bouncer.core.effects import Act, Step
from bouncer.core.effects.safe import why_unsafe
from bouncer.core.shell.commands import Command
from bouncer.core.shell.evaluation.inline import SHELLS
from bouncer.core.shell.git import GitCommand, parse_git
from bouncer.core.undo.losses.git_discards import DISCARDS

_UNDERSTOOD = frozenset(
    """
    chgrp chmod chown cp curl dd del-cli find grm gshred install ln mkdir mkfifo mktemp mv rimraf rm
    rmdir rsync scp shred sort sponge srm tee touch trash trash-put truncate uniq unlink wget
    [[ alias cd declare export kill local printf read readonly set shopt typeset umask unset
    """.split()  # noqa: SIM905
)
"""Their effects name every file that they change, or they change none."""
_WRAPPERS = frozenset(
    {*SHELLS, ".", "source", "eval", "exec", "ssh", "trap"}
    | {"builtin", "command", "doas", "env", "nice", "nohup", "sudo", "time", "timeout", "xargs"}
)
"""They do nothing but run other commands, which are steps of their own if they could be read."""
_SYSTEM_FOLDERS = ("/bin/", "/usr/bin/", "/usr/local/bin/", "/opt/homebrew/bin/")
_GIT_KEEPS_WORK = (
    "add",
    "branch",
    "clone",
    "commit",
    "fetch",
    "init",
    "mv",
    "push",
    "stash",
    "tag",
)
_GIT_REPLACES = ("--amend", "--force", "-f", "-C", "-M", "--prune-tags")


def is_read_only(command: Command) -> bool:
    """Return whether the program changes nothing, whatever the command's redirects do."""
    return not why_unsafe(replace(command, redirects=(), assignments={}))


def is_understood(step: Step, runners: Set[Command]) -> bool:
    """Return whether all that a step destroys can be told from the line.

    `runners` are the line's commands that run another of its commands.
    """
    command = step.command
    if not command or is_read_only(command):
        return True
    path = command.words[0].text
    if "/" in path and not path.startswith(_SYSTEM_FOLDERS):
        return False
    if git := parse_git(command):
        return _is_git_understood(git, {effect.act for effect in step.effects})
    if command.program in ("gsed", "sed"):  # its script can write files too
        words = [w for w in command.words if w.text and not w.text.startswith(("-i", "--in-place"))]
        return is_read_only(replace(command, words=tuple(words)))
    if command.program in _WRAPPERS:
        return command in runners
    return command.program in _UNDERSTOOD


def _is_git_understood(git: GitCommand, acts: Set[Act]) -> bool:
    if acts & DISCARDS.keys():
        return True
    arguments = git.arguments
    is_forced = arguments.has(*_GIT_REPLACES) or any(w.startswith("+") for w in arguments.words)
    return git.subcommand in _GIT_KEEPS_WORK and not is_forced


def name_of(command: Command) -> str:
    """Return the program's name, with its subcommand if it is git."""
    git = parse_git(command)
    return f"git {git.subcommand}" if git else command.program
