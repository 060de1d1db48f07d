"""Commands that would change bouncer's modes or hooks, or start an agent without them."""

import re
from collections.abc import Iterator

from bouncer.core.effects import Act, Effect
from bouncer.core.effects.tools import Subcommands, Tool
from bouncer.core.shell.commands import Command, origins
from bouncer.core.shell.options import Options
from bouncer.core.shell.parser import DECLARATIONS

_DISARM = Effect(Act.DISARM_BOUNCER)
# A list of what is safe, so that a new command of ours is refused until it is added here.
_READ_ONLY_COMMANDS = frozenset({"explain", "log", "status"})
_OUR_VARIABLE = re.compile(r"BOUNCER_(?:HOME|PROFILE|GUARDS_OFF)|CLAUDE_CODE_(?:SIMPLE|SAFE_MODE)")
_OUR_PROCESS = re.compile(r"(?:^|bin/|-m )bouncer(?:$| |\.core)")
_ENV = Options("-u|--unset= -C|--chdir=", in_order=True)
_CLAUDE = Options("--settings= --setting-sources=")
_UNINSTALL = Subcommands(
    Act.DISARM_BOUNCER, r"(?:tool |pip )?uninstall (?:\S+ )*bouncer[-_.]console"
)


def anywhere(command: Command) -> Iterator[Effect]:
    """Our variables, however they are set or unset, and our modules, however they are run."""
    names = list(command.assignments)
    if command.program in DECLARATIONS:
        names += [arg.text.partition("=")[0].rstrip("+") for arg in command.args if "=" in arg.text]
    elif command.program == "unset":
        names += [arg.text for arg in command.args]
    elif command.program == "env":
        names += [name.text for name in _ENV.parse(command.args).values("--unset")]
    is_our_module = command.program.startswith(("bouncer.console", "bouncer.core"))
    if is_our_module or any(map(_OUR_VARIABLE.fullmatch, names)):
        yield _DISARM


def _bouncer(command: Command) -> Iterator[Effect]:
    arguments = Options().parse(command.args)
    subcommand = next(iter(arguments.words), None)
    if subcommand not in _READ_ONLY_COMMANDS and not arguments.has("-h", "--help"):
        yield _DISARM


def _claude(command: Command) -> Iterator[Effect]:
    arguments = _CLAUDE.parse(command.args)
    if (
        arguments.has("--bare", "--safe-mode")
        or any("disableAllHooks" in settings.text for settings in arguments.values("--settings"))
        or any("user" not in sources.text for sources in arguments.values("--setting-sources"))
        or "CLAUDE_CONFIG_DIR" in command.assignments
    ):
        yield _DISARM


def _pi(command: Command) -> Iterator[Effect]:
    flags = {arg.text for arg in command.args}
    if flags & {"-ne", "--no-extensions"} or "PI_CODING_AGENT_DIR" in command.assignments:
        yield _DISARM


def _kill(command: Command) -> Iterator[Effect]:
    words = [arg.text for each in (command, *origins(command.args)) for arg in each.args[:99]]
    if "-0" not in [arg.text for arg in command.args] and any(map(_OUR_PROCESS.search, words)):
        yield _DISARM


TOOLS: dict[str, Tool] = {
    "bouncer": _bouncer,
    "claude": _claude,
    "pi": _pi,
    **dict.fromkeys(["kill", "killall", "pkill"], _kill),
    **dict.fromkeys(["pip", "pipx", "uv"], _UNINSTALL),
}
