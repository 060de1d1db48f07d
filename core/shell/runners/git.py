"""What git runs: its dashed programs, aliases, and the commands that options and settings name."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from bouncer.core.errors import Unreadable
from bouncer.core.shell.commands import Command, Value, absolute, joined_by
from bouncer.core.shell.evaluation.scope import Scope
from bouncer.core.shell.options import Arguments, Options
from bouncer.core.shell.runners.wrappers import shell_for, split

_GIT = Options("-C= -c= --config-env= --git-dir= --work-tree= --namespace=", in_order=True)
_CONFIG = Options("-f|--file= --type=")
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
    name: Options(declared)
    for names, declared in {
        "rebase": "-x|--exec|--code= -s= -X=",
        "difftool": "-x|--extcmd|--code= -t=",
        "grep": "-O|--open-files-in-pager|--code=? -e=",
        "clone": "-u|--upload-pack|--code= -b= -o=",
        "fetch pull ls-remote push archive": "--upload-pack|--receive-pack|--exec|--code=",
        "filter-branch": "--tree-filter|--index-filter|--env-filter|--msg-filter|--setup|--code=",
    }.items()
    for name in names.split()
}


def run_by(command: Command, scope: Scope) -> Iterator[Command]:
    if command.program != "git":
        name = command.words[0]
        dashed = (replace(name, text="git"), replace(name, text=command.program[4:]))
        yield command.running((*dashed, *command.args))
        return
    arguments = _GIT.parse(command.args)
    if not arguments.operands:
        return
    _remember(arguments, scope)
    settings = dict(_settings(command, arguments, scope))
    if alias := settings.get("alias." + arguments.words[0].lower()):
        yield from _aliased(command, arguments, alias)
    texts = [value for key, value in settings.items() if _COMMAND_SETTINGS.fullmatch(key)]
    assigned = set(command.assignments).union(*scope.variables.maps)
    texts += [
        v for n in _COMMAND_VARIABLES if n in assigned and (v := _variable(n, command, scope))
    ]
    for text in (*texts, *_in_arguments(arguments)):
        text = replace(text, text=text.text.removeprefix("!"))
        if not any(
            each.is_implied and each.words[-1].text == text.text for each in command.lineage
        ):
            yield _shell(command, arguments, text)  # once, though a git in it would run it again


def _variable(name: str, command: Command, scope: Scope) -> Value | None:
    if name not in command.assignments and name not in scope.variables:
        return None
    value = command.assignments.get(name) or scope.value(name)
    return value if value.text else None


def _remember(arguments: Arguments, scope: Scope) -> None:
    """Keep what `git config` sets, for the rest of the line."""
    if arguments.words[0] == "config":
        operands = [o for o in _CONFIG.parse(arguments.operands[1:]).operands if o.text != "set"]
        if len(operands) == 2 and operands[0].text.startswith("alias."):
            earlier = (scope.value(_KEPT).elements or ())[-_MAX_SETTINGS:]
            setting = joined_by("=", operands)
            scope.assign(_KEPT, replace(setting, elements=(*earlier, setting)))


def _settings(command: Command, arguments: Arguments, scope: Scope) -> Iterator[tuple[str, Value]]:
    kept = _variable(_KEPT, command, scope)
    pairs = list(kept.elements or ()) if kept else []
    if parameters := _variable("GIT_CONFIG_PARAMETERS", command, scope):
        with suppress(Unreadable):
            pairs += split(parameters)
    for index in range(_MAX_SETTINGS if _variable("GIT_CONFIG_COUNT", command, scope) else 0):
        key, value = (
            _variable(f"GIT_CONFIG_{x}_{index}", command, scope) for x in ("KEY", "VALUE")
        )
        pairs += [joined_by("=", [key, value])] if key and value else []
    for pair in (*pairs, *arguments.values("-c")):
        name, _, text = pair.text.partition("=")
        yield name.lower(), replace(pair, text=text)
    for pair in arguments.values("--config-env"):
        name, _, variable = pair.text.partition("=")
        yield name.lower(), _variable(variable, command, scope) or scope.value(variable)


def _aliased(command: Command, arguments: Arguments, alias: Value) -> Iterator[Command]:
    name, *rest = arguments.operands
    outer = [each for each in command.lineage[1:] if each.program == "git"]
    if any(_GIT.parse(each.args).words[:1] == (name.text,) for each in outer):
        return  # git refuses such a loop
    if alias.text.startswith("!") or alias.is_unknown:
        text = alias.text.removeprefix("!") + (' "$@"' if rest else "")
        yield _shell(command, arguments, replace(alias, text=text), *rest)
    else:
        yield command.running((*command.words[: -len(arguments.operands)], *split(alias), *rest))


def _in_arguments(arguments: Arguments) -> Iterator[Value]:
    name, *args = arguments.operands
    if options := _COMMAND_OPTIONS.get(name.text):
        yield from options.parse(args).values("--code")
    elif name.text in ("submodule", "bisect"):
        operands = Options(in_order=True).parse(args).operands
        if operands and operands[0].text in ("foreach", "run"):
            words = Options(in_order=True).parse(operands[1:]).operands
            quoted = [replace(word, text=shlex.quote(word.text)) for word in words[1:]]
            yield from [joined_by(" ", [words[0], *quoted])] if words else []


def _shell(command: Command, arguments: Arguments, text: Value, *parameters: Value) -> Command:
    cwd = command.cwd
    for folder in arguments.values("-C"):
        cwd = absolute(folder.text, cwd)
    return replace(shell_for(command, text, *parameters), cwd=cwd, stdin=None)
