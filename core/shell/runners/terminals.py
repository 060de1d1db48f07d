"""tmux and screen, which start commands and type into shells."""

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
_STARTERS = """
    new new-session neww new-window splitw split-window respawnp respawn-pane respawnw
    respawn-window run run-shell popup display-popup pipep pipe-pane if if-shell
""".split()  # noqa: SIM905
_KEYS = {"Space": " ", "Tab": " ", "Escape": ""} | dict.fromkeys(
    ["Enter", "KPEnter", "C-m", "C-j", "C-c", "C-d", "C-u", "C-l"], "\n"
)


def _tmux(command: Command) -> Iterator[Command]:
    arguments = _TMUX.parse(command.args)
    yield from (shell_for(command, text) for text in arguments.values("-c"))
    for is_separator, group in groupby(arguments.operands, key=lambda word: word.text == ";"):
        name, *args = group
        if not is_separator and name.text in _STARTERS:
            is_detached = _is_detached(name.text, _START.parse(args))
            for inner in _started(command, args):
                yield inner.detached() if is_detached else inner
        elif name.text in ("send", "send-keys") and (keys := _SEND.parse(args).operands):
            typed = [replace(key, text=_KEYS.get(key.text, key.text)) for key in keys]
            yield shell_for(command, joined_by("", typed)).detached()


def _is_detached(subcommand: str, arguments: Arguments) -> bool:
    """Return whether tmux returns at once, and leaves the subcommand's job running."""
    if subcommand in ("new", "new-session"):
        return arguments.has("-d")
    if subcommand in ("run", "run-shell", "if", "if-shell"):
        return arguments.has("-b")
    return subcommand not in ("popup", "display-popup")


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


RUNNERS: dict[str, Callable[[Command], Iterator[Command]]] = {"tmux": _tmux, "screen": _screen}
