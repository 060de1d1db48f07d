"""What git runs: its dashed programs, aliases, and the commands that options and settings name."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from bouncer.core.errors import Unreadable
from bouncer.core.shell.commands import Command, Value, joined_by
from bouncer.core.shell.evaluation.scope import Scope
from bouncer.core.shell.git import GitCommand, git_readings
from bouncer.core.shell.options import Options
from bouncer.core.shell.runners.wrappers import shell_for, split

_MAX_SETTINGS = 64
_KEPT = "git config"  # no variable can have this name, so the scope can keep settings under it
_COMMAND_SETTINGS = re.compile(
    r"core\.(?:pager|editor|sshcommand|fsmonitor|askpass|gitproxy)|pager\..+|sequence\.editor"
    r"|diff\.external|gpg\.program|credential\.(?:.+\.)?helper"
    r"|.+\.(?:textconv|command|cmd|driver|clean|smudge|process|uploadpack|receivepack)"
)
_COMMAND_VARIABLES = [
    *("GIT_ASKPASS", "GIT_EDITOR", "GIT_EXTERNAL_DIFF", "GIT_PAGER", "GIT_PROXY_COMMAND"),
    *("GIT_SEQUENCE_EDITOR", "GIT_SSH", "GIT_SSH_COMMAND", "EDITOR", "PAGER", "VISUAL"),
]
_COMMAND_OPTIONS = {
    "archive": "--exec",
    "difftool": "--extcmd",
    "filter-branch": "--setup --env-filter --tree-filter --index-filter --msg-filter",
    "grep": "--open-files-in-pager",
    "push": "--receive-pack",
    "rebase": "--exec",
    **dict.fromkeys(["clone", "fetch", "ls-remote", "pull"], "--upload-pack"),
}
"""For each subcommand, the options whose value is a shell command."""


def run_by(command: Command, scope: Scope) -> Iterator[Command]:
    """Yield what a git command runs, and keep in `scope` any alias that it defines."""
    if command.program != "git":
        name = command.words[0]
        dashed = (replace(name, text="git"), replace(name, text=command.program[4:]))
        yield command.running((*dashed, *command.args))
        return
    if not (readings := git_readings(command)):
        return
    git = readings[-1]
    _remember_alias(git, scope)
    settings = dict(_settings(command, git, scope))
    for reading in readings:
        if alias := settings.get("alias." + reading.subcommand.lower()):
            yield from _aliased(command, reading, alias)
    texts = [value for key, value in settings.items() if _COMMAND_SETTINGS.fullmatch(key)]
    assigned = set(command.assignments).union(*scope.variables.maps)
    for variable in _COMMAND_VARIABLES:
        if variable in assigned and (value := _variable(variable, command, scope)):
            texts.append(value)
    for text in (*texts, *_in_arguments(git)):
        text = replace(text, text=text.text.removeprefix("!"))
        # A git inside this text inherits the setting, and would run the text again without end.
        is_running = any(
            each.is_implied and each.words[-1].text == text.text for each in command.lineage
        )
        if not is_running:
            yield _shell(command, git, text)


def _variable(name: str, command: Command, scope: Scope) -> Value | None:
    """Return a variable that the command or the line sets, or None if it is unset or empty."""
    if name not in command.assignments and name not in scope.variables:
        return None
    value = command.assignments.get(name) or scope.value(name)
    return value if value.text else None


def _remember_alias(git: GitCommand, scope: Scope) -> None:
    """Keep an alias that `git config` sets in `scope`, for the rest of the line."""
    if git.subcommand == "config":
        operands = [operand for operand in git.arguments.operands if operand.text != "set"]
        if len(operands) == 2 and operands[0].text.startswith("alias."):
            earlier = (scope.value(_KEPT).elements or ())[-_MAX_SETTINGS:]
            setting = joined_by("=", operands)
            scope.assign(_KEPT, replace(setting, elements=(*earlier, setting)))


def _settings(command: Command, git: GitCommand, scope: Scope) -> Iterator[tuple[str, Value]]:
    """Yield the name and value of each setting that the line gives to git, the weakest first."""
    kept = _variable(_KEPT, command, scope)
    pairs = list(kept.elements or ()) if kept else []
    if parameters := _variable("GIT_CONFIG_PARAMETERS", command, scope):
        with suppress(Unreadable):
            pairs += split(parameters)
    if _variable("GIT_CONFIG_COUNT", command, scope):
        for index in range(_MAX_SETTINGS):
            key = _variable(f"GIT_CONFIG_KEY_{index}", command, scope)
            value = _variable(f"GIT_CONFIG_VALUE_{index}", command, scope)
            if key and value:
                pairs.append(joined_by("=", [key, value]))
    for pair in (*pairs, *git.leading.values("-c")):
        name, _, text = pair.text.partition("=")
        yield name.lower(), replace(pair, text=text)
    for pair in git.leading.values("--config-env"):
        name, _, variable = pair.text.partition("=")
        yield name.lower(), _variable(variable, command, scope) or scope.value(variable)


def _aliased(command: Command, git: GitCommand, alias: Value) -> Iterator[Command]:
    """Yield the command that an alias stands for."""
    outer = (reading for each in command.lineage[1:] for reading in git_readings(each))
    if any(reading.subcommand == git.subcommand for reading in outer):
        return  # git refuses an alias that leads back to itself
    if alias.text.startswith("!") or alias.is_unknown:
        text = alias.text.removeprefix("!") + (' "$@"' if git.args else "")
        yield _shell(command, git, replace(alias, text=text), *git.args)
    else:
        before = command.words[: -len(git.args) - 1]
        yield command.running((*before, *split(alias), *git.args))


def _in_arguments(git: GitCommand) -> Iterator[Value]:
    """Yield the shell text that the subcommand's own arguments tell it to run."""
    if options := _COMMAND_OPTIONS.get(git.subcommand):
        arguments = git.arguments
        for option in options.split():
            yield from arguments.values(option)
    elif git.subcommand in ("submodule", "bisect"):
        operands = Options(in_order=True).parse(git.args).operands
        if operands and operands[0].text in ("foreach", "run"):
            words = Options(in_order=True).parse(operands[1:]).operands
            quoted = [replace(word, text=shlex.quote(word.text)) for word in words[1:]]
            if words:
                yield joined_by(" ", [words[0], *quoted])


def _shell(command: Command, git: GitCommand, text: Value, *parameters: Value) -> Command:
    return replace(shell_for(command, text, *parameters), cwd=git.cwd, stdin=None)
