"""tmux, screen and their like, which start commands and type into shells."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from bouncer.core.shell.commands import Command, Value, absolute, joined_by
from bouncer.core.shell.escapes import unescape
from bouncer.core.shell.options import Arguments, Options
from bouncer.core.shell.runners.wrappers import shell_for

_TMUX = Options("-c= -f= -L= -S= -T=", in_order=True)
_START = Options("-c= -e= -F= -f= -l= -n= -p= -s= -t= -x= -y=", in_order=True)
_SEND = Options("-c= -N= -t=", in_order=True)
_SCREEN = Options("-c= -e= -h= -p= -S= -s= -T= -t= -Logfile= -ls|-list|-wipe|-r", in_order=True)
_DTACH = Options("-e= -r=", in_order=True)
_ZELLIJ = Options(
    "-s|--session= -c|--config= --config-dir= --data-dir= -l|--layout= --max-panes=", in_order=True
)
_ZELLIJ_PANE = Options(
    "--cwd= -d|--direction= -n|--name= --height= --width= -x|--x= -y|--y= -b|--borderless="
    " --pinned= --blocking --block-until-exit --block-until-exit-failure --block-until-exit-success"
)
_STARTERS = {
    "new": "new-session",
    "neww": "new-window",
    "splitw": "split-window",
    "respawnp": "respawn-pane",
    "respawnw": "respawn-window",
    "run": "run-shell",
    "popup": "display-popup",
    "pipep": "pipe-pane",
    "if": "if-shell",
}
"""The tmux subcommands that start a command, by their aliases."""
_ALIASES = _STARTERS | {
    "send": "send-keys",
    "detach": "detach-client",
    "display": "display-message",  # or it would be taken for the start of `display-popup`
}
_KEYS = {"Space": " ", "Tab": " ", "Escape": ""} | dict.fromkeys(
    ["Enter", "KPEnter", "C-m", "C-j", "C-c", "C-d", "C-u", "C-l"], "\n"
)


def _tmux(command: Command) -> Iterator[Command]:
    arguments = _TMUX.parse(command.args)
    yield from (shell_for(command, text) for text in arguments.values("-c"))
    groups = groupby(arguments.operands, key=lambda word: word.text == ";")
    subcommands = [list(words) for is_separator, words in groups if not is_separator]
    names = [_full_name(words[0].text) for words in subcommands]
    detaches = "detach-client" in names
    for name, (_, *args) in zip(names, subcommands, strict=True):
        if name in _STARTERS.values():
            is_detached = _is_detached(name, _START.parse(args), detaches)
            for inner in _started(command, args):
                yield inner.detached() if is_detached else inner
        elif name == "send-keys" and (keys := _SEND.parse(args).operands):
            typed = [replace(key, text=_KEYS.get(key.text, key.text)) for key in keys]
            yield shell_for(command, joined_by("", typed)).detached()


def _full_name(written: str) -> str:
    """Return a tmux subcommand's name. tmux takes an alias, or a start that fits only one name."""
    if written in _ALIASES:
        return _ALIASES[written]
    fitting = [name for name in _ALIASES.values() if name.startswith(written)]
    return fitting[0] if len(fitting) == 1 else written


def _is_detached(subcommand: str, arguments: Arguments, line_detaches: bool) -> bool:
    """Return whether tmux returns at once, and leaves the subcommand's job running."""
    if subcommand == "new-session":
        return arguments.has("-d") or line_detaches
    if subcommand in ("run-shell", "if-shell"):
        return arguments.has("-b")
    return subcommand != "display-popup"


def _started(command: Command, args: Sequence[Value]) -> Iterator[Command]:
    """Yield the command that a tmux subcommand such as `new-window` starts."""
    arguments = _START.parse(args)
    if words := arguments.operands:
        inner = command.running(words) if words[1:] else shell_for(command, words[0])
        folder = next((folder.text for folder in arguments.values("-c")), None)
        yield replace(inner, cwd=absolute(folder, command.cwd)) if folder else inner


def _screen(command: Command) -> Iterator[Command]:
    arguments = _SCREEN.parse(command.args)
    words = arguments.operands
    if not words or arguments.has("-r", "-x"):
        return
    if not arguments.has("-X"):
        inner = command.running(words)
        yield inner.detached() if arguments.has("-d", "-D") else inner
    elif words[0].text == "stuff" and words[1:]:
        typed = unescape(words[1].text).replace("^M", "\n").replace("\r", "\n")
        yield shell_for(command, replace(words[1], text=typed)).detached()
    elif words[0].text in ("exec", "screen") and words[1:]:
        yield command.running(words[1:]).detached()


def _dtach(command: Command) -> Iterator[Command]:
    """Yield the command in `dtach MODE SOCKET [OPTIONS] COMMAND`."""
    words = _DTACH.parse(command.args[2:]).operands
    if words and (mode := command.args[0].text) in ("-A", "-c", "-n", "-N"):
        inner = command.running(words)
        yield inner.detached() if mode == "-n" else inner


def _zellij(command: Command) -> Iterator[Command]:
    operands = _ZELLIJ.parse(command.args).operands
    match [word.text for word in operands]:
        case ["run" | "r", *_]:
            yield from _in_zellij_pane(command, operands[1:])
        case ["action" | "ac", "new-pane", *_]:
            yield from _in_zellij_pane(command, operands[2:])


def _in_zellij_pane(command: Command, args: Sequence[Value]) -> Iterator[Command]:
    arguments = _ZELLIJ_PANE.parse(args)
    if not arguments.operands:
        return
    inner = command.running(arguments.operands)
    if folders := arguments.values("--cwd"):
        inner = replace(inner, cwd=absolute(folders[-1].text, command.cwd))
    waits = any(option.startswith("--block") for option in arguments.options)
    yield inner if waits else inner.detached()


RUNNERS: dict[str, Callable[[Command], Iterator[Command]]] = {
    **dict.fromkeys(["tmux", "byobu", "byobu-tmux"], _tmux),
    **dict.fromkeys(["screen", "byobu-screen"], _screen),
    "dtach": _dtach,
    "zellij": _zellij,
}
