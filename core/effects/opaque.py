"""Commands that run what the line does not show."""

import re
from collections.abc import Iterator

from bouncer.core.calls import UNKNOWN
from bouncer.core.effects import Act, Effect, Step
from bouncer.core.effects.downloads import running_downloads
from bouncer.core.shell.commands import Code, Command, Line, Value, origins
from bouncer.core.shell.evaluation.filters import FILTERS
from bouncer.core.shell.evaluation.inline import OTHER_SHELL, SHELL
from bouncer.core.util import lazy_regex

# Commands that print shell code to set up their tool, meant for `eval` or `source`.
_SET_UP = lazy_regex.pattern(
    r"(?:ssh-agent|gpg-agent|keychain|dircolors|lesspipe(?:\.sh)?|dbus-launch|path_helper|resize"
    r"|register-python-argcomplete\d?|getopt|locale|thefuck"
    r"|(?:\w+env|anyenv|starship|zoxide|atuin|oh-my-posh|mcfly) (?:virtualenv-)?init"
    r"|direnv (?:hook|export)|(?:brew|devbox) shellenv|(?:mise|rtx) (?:activate|env|hook-env)"
    r"|(?:conda|mamba|micromamba) shell\S*|(?:fnm|opam|go|docker-machine|luarocks) (?:env|path)"
    r"|opam config env|minikube (?:\S+ )*(?:docker|podman)-env|pixi shell-hook|nix print-dev-env"
    r"|poetry env activate|pdm venv activate|jump shell"
    r"|fzf --(?:bash|zsh)|op signin|perl .*-Mlocal::lib\S*"
    r"|aws configure export-credentials|\S+ (?:generate-shell-)?completions?)(?: |$)"
)
_ALARMING = lazy_regex.pattern(r"(?i)\b(?:rm -|sudo |eval |iex\b|invoke-expression|remove-item)")
_COPY_TEXT = ("cat", "envsubst", "git", "grep", "head", "sed", "tail", "tee")
# What these type may be meant for any program.
_TYPED_INTO = ("tmux", "screen", "byobu", "byobu-tmux", "byobu-screen")
_WILDCARD = re.compile(r"[^*?]*+[*?]|[^[]*+\[.+\]", re.DOTALL)


def opaque_steps(line: Line, text: str) -> Iterator[Step]:
    """Yield a step for each command that runs unseen code, opens a shell or forks for ever."""
    acts = {command: act for command in line.commands if (act := _of_command(command))}
    acts |= {code.command: act for code in line.code if (act := _of_code(code))}
    downloads = running_downloads(line) if acts else {}
    for command, act in acts.items():
        if command not in downloads or downloads[command].unless_there:
            source = command.text or text[slice(*command.span)]
            yield Step(source, command.span, (Effect(act),), command)


def _of_command(command: Command) -> Act | None:
    if command.forks_itself:
        return Act.FORK_BOMB
    if not command.words:
        return None
    name = command.words[0]
    is_pattern = name.is_glob and _WILDCARD.match(command.program)
    if is_pattern and (name.text.startswith("/") or "/" not in name.text):
        return Act.RUN_OPAQUE
    is_hidden = UNKNOWN in command.program and not _is_set_up(name)
    return Act.RUN_OPAQUE if is_hidden or _is_disguised(name) else None


def _of_code(code: Code) -> Act | None:
    source, runner = code.source, code.command.runner
    is_typed = runner is not None and runner.program in _TYPED_INTO
    if source is None:
        return None if is_typed or (runner and runner.is_implied) else Act.OPEN_SHELL
    if _is_disguised(source):
        return Act.RUN_OPAQUE
    if code.is_unreadable:
        is_other_syntax = is_typed or code.language == OTHER_SHELL
        return None if is_other_syntax and not _ALARMING.search(source.text) else Act.RUN_OPAQUE
    is_hidden = source.is_unknown and not _is_kept_in_a_file(source) and not _is_set_up(source)
    is_script = code.language != SHELL and [p.program for p in source.producers] == ["cat"]
    return Act.RUN_OPAQUE if is_hidden and not is_script else None


def _is_kept_in_a_file(source: Value) -> bool:
    """Return whether it is a script that was there before the line, or a copy of one.

    Such a script is not read, so a copy of it hides nothing more.
    """
    return bool(source.file) and all(
        origin.program in _COPY_TEXT and (not origin.stdin or origin.stdin.file or origin.upstream)
        for origin in origins([source])
    )


def _is_disguised(value: Value) -> bool:
    """Return whether it was decoded on the way, which harmless code has no need of."""
    filters = [FILTERS.get(origin.program) for origin in origins([value])]
    return any(row and row.disguises for row in filters)


def _is_set_up(value: Value) -> bool:
    """Return whether it is only the output of commands such as `ssh-agent` or `pyenv init`."""
    return bool(value.producers) and all(
        _SET_UP.match(" ".join([producer.program, *(arg.text[:64] for arg in producer.args[:8])]))
        for producer in value.producers
    )
