"""git's ways of throwing work away, here or on a remote."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import dropwhile

from bouncer.core.calls import UNKNOWN
from bouncer.core.effects import Act, Effect
from bouncer.core.effects.tools import Tool, on_paths
from bouncer.core.shell.commands import Command, Value, absolute, origins
from bouncer.core.shell.options import Arguments, Options

_NOT_A_BRANCH = re.compile(r"^[.:/]|/$|[*?[]")
_GLOBAL = Options(
    "-C= -c= --git-dir= --work-tree= --namespace= --config-env= --attr-source= -h|--help",
    in_order=True,
)


def git(command: Command) -> Iterator[Effect]:
    leading = _GLOBAL.parse(command.args)
    words = list(dropwhile(lambda word: word.text == UNKNOWN, leading.operands))  # `git $OPTS push`
    if leading.has("--help") or not words or words[0].text not in _SUBCOMMANDS:
        return
    options, effects = _SUBCOMMANDS[words[0].text]
    arguments = options.parse(words[1:])
    cwd = command.cwd
    for folder in leading.values("-C"):
        cwd = absolute(folder.text, cwd)
    if not arguments.has("-h", "--help", "--dry-run"):
        yield from effects(arguments, replace(command, cwd=cwd))


def _clean(arguments: Arguments, command: Command) -> Iterator[Effect]:
    yield Effect(Act.CLEAN_UNTRACKED)


def _reset(arguments: Arguments, command: Command) -> Iterator[Effect]:
    if arguments.has("--hard"):
        yield Effect(Act.RESET_HARD)


def _checkout(arguments: Arguments, command: Command) -> Iterator[Effect]:
    names, separator = arguments.words, arguments.separator
    has_paths = len(names) > 1 or any(map(_is_path, arguments.operands))
    if separator is not None:
        has_paths = len(names) > separator
    if has_paths or arguments.has(
        "--force", "--patch", "--ours", "--theirs", "--pathspec-from-file"
    ):
        yield Effect(Act.CHECK_OUT_OVER_CHANGES)
    elif separator is None and not arguments.has("-b", "-B", "--orphan", "--track", "--detach"):
        yield from on_paths(Act.CHECK_OUT, arguments.operands, command)


def _is_path(operand: Value) -> bool:
    """No branch can be called this, or it comes from a list of files."""
    lists_files = {"diff", "ls-files", "status"}
    return bool(_NOT_A_BRANCH.search(operand.text)) or any(
        origin.program == "git" and lists_files & {arg.text for arg in origin.args}
        for origin in origins([operand])
    )


def _switch(arguments: Arguments, command: Command) -> Iterator[Effect]:
    if arguments.has("--force", "--discard-changes"):
        yield Effect(Act.CHECK_OUT_OVER_CHANGES)


def _restore(arguments: Arguments, command: Command) -> Iterator[Effect]:
    if arguments.has("--worktree") or not arguments.has("--staged"):
        yield Effect(Act.RESTORE_OVER_CHANGES)


def _stash(arguments: Arguments, command: Command) -> Iterator[Effect]:
    if arguments.words[:1] in (("drop",), ("clear",)) and arguments.separator != 0:
        yield Effect(Act.DROP_STASH)


def _push(arguments: Arguments, command: Command) -> Iterator[Effect]:
    refspecs = arguments.words
    if arguments.has("--force", "--mirror") or any(ref.startswith("+") for ref in refspecs):
        yield Effect(Act.REWRITE_REMOTE)
    deletes = any(ref.lstrip("+").startswith(":") and ref.strip("+:") for ref in refspecs)
    if deletes or arguments.has("--delete", "--prune"):
        yield Effect(Act.DELETE_REMOTE_REF)


_SUBCOMMANDS: dict[str, tuple[Options, Callable[[Arguments, Command], Iterator[Effect]]]] = {
    "checkout": (
        Options(
            "-f|--force -p|--patch -b= -B= --orphan= -t|--track=? -d|--detach -2|--ours"
            " -3|--theirs --conflict= --pathspec-from-file="
        ),
        _checkout,
    ),
    "clean": (Options("-n|--dry-run -e|--exclude="), _clean),
    "push": (
        Options(
            "-f|--force --force-with-lease=? --force-if-includes --follow-tags --mirror"
            " -d|--delete --prune --progress -n|--dry-run -o|--push-option= --repo="
            " --exec|--receive-pack="
        ),
        _push,
    ),
    "reset": (Options("--hard"), _reset),
    "restore": (Options("-S|--staged -W|--worktree -s|--source="), _restore),
    "stash": (Options("-m|--message="), _stash),
    "switch": (Options("-f|--force --discard-changes -c|--create= -C|--force-create="), _switch),
}

TOOLS: dict[str, Tool] = {"git": git}
