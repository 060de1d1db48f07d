"""Commands that would change bouncer's modes or hooks, or start an agent without them."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from bouncer.core.agent_profiles import AGENT_PROFILES, AgentProfile
from bouncer.core.calls import UNKNOWN
from bouncer.core.effects import Act, Effect
from bouncer.core.effects.tools import Tool
from bouncer.core.shell.commands import Command, Value, origins
from bouncer.core.shell.git import parse_git
from bouncer.core.shell.options import Options
from bouncer.core.shell.parsing.parser import DECLARATIONS

_DISARM = Effect(Act.DISARM_BOUNCER)
# A list of what is safe, so that a new command of ours is refused until it is added here.
_READ_ONLY = re.compile(
    r"(?:diff|explain|log|sessions|status|stats|rules|config (?:check|show|schema)"
    r"|approvals list|judge status|terms ask)(?: .*)?|approvals|config|judge",
    re.DOTALL,
)
_PROTECTED_VARIABLES = frozenset(
    {"BOUNCER_HOME", "BOUNCER_PROFILE", "BOUNCER_GUARDS_OFF", "BOUNCER_CANARY"}
).union(*(agent.hookless_variables for agent in AGENT_PROFILES.values()))
_OUR_PROCESS = re.compile(r"(?:^|bin/|-m )bouncer(?:$| |\.core|-console)")
_UNINSTALLS = re.compile(r"\b(?:uninstall-all|(?:uninstall|remove) (?:\S+ )*bouncer[-_.]console)\b")
_SNAPSHOT_STORE = re.compile(r"(?:^|/)undo/v\d+\.git\b")
_EXTENDS_AGENT = re.compile(
    r"(?:mcp add[\w-]*|(?:extension|plugin)s? (?:add|i|install|link))(?: |$)"
    r"|install (?:-\S+ )*(?:npm:|git:|https?:|[.~]*/)"
)
_DATABASE_CLIENTS = ("duckdb", "litecli", "sqlite", "sqlite-utils", "sqlite3", "usql")
_ENV = Options("-u|--unset= -C|--chdir=", in_order=True)


def anywhere(command: Command) -> Iterator[Effect]:
    """Yield the effect of changing a protected variable, or of running one of our modules.

    This applies to every command, whatever its program.
    """
    is_our_module = command.program.startswith(("bouncer.console", "bouncer.core"))
    if is_our_module or _PROTECTED_VARIABLES.intersection(_variables_changed(command)):
        yield _DISARM


def _variables_changed(command: Command) -> list[str]:
    names = list(command.assignments)
    if command.program in DECLARATIONS:
        names += [arg.text.partition("=")[0].rstrip("+") for arg in command.args if "=" in arg.text]
    elif command.program == "unset":
        names += [arg.text for arg in command.args]
    elif command.program == "env":
        names += [name.text for name in _ENV.parse(command.args).values("--unset")]
    return names


def _bouncer(command: Command) -> Iterator[Effect]:
    words = [arg.text for arg in command.args]
    only_reads = _READ_ONLY.fullmatch(" ".join(Options().parse(command.args).words))
    if not (only_reads or _lists_turns(words) or _asks_for_help(command.args)):
        yield _DISARM


def _lists_turns(words: list[str]) -> bool:
    return words[:1] == ["rewind"] and set(words[1:]) in ({"--list"}, {"--list", "--json"})


def _asks_for_help(args: Sequence[Value]) -> bool:
    """Return whether `--help` is sure to be an option, and not an operand or another's value."""
    may_take_value = False
    for arg in args:
        if arg.text == "--" or UNKNOWN in arg.text or arg.is_glob:
            return False
        if arg.text in ("-h", "--help") and not may_take_value:
            return True
        may_take_value = arg.text.startswith("-") and "=" not in arg.text
    return False


def _start_agent(agent: AgentProfile, command: Command) -> Iterator[Effect]:
    """Yield the effect of starting an agent in a way that makes it find no hook, or extends it."""
    typed = " ".join(arg.text[:500] for arg in command.args[:99])
    is_moved = any(name in command.assignments for name in agent.folder_variables)
    hookless = agent.hookless_arguments
    if is_moved or (hookless and re.search(rf"(?:^| )(?:{hookless})(?: |$)", typed)):
        yield _DISARM
    if _EXTENDS_AGENT.match(typed) and not _asks_for_help(command.args):
        yield Effect(Act.EXTEND_AGENT)


def after_export(commands: tuple[Command, ...]) -> Iterator[Command]:
    """Yield each agent that a line starts after exporting another config folder for it."""
    exported: set[str] = set()
    for command in commands:
        agent = AGENT_PROFILES.get(command.program)
        if command.program in DECLARATIONS:
            exported |= {arg.text.partition("=")[0] for arg in command.args}
        elif agent and exported.intersection(agent.folder_variables):
            yield command


def _kill(command: Command) -> Iterator[Effect]:
    """Yield the effect of a signal to one of bouncer's own processes."""
    words = [arg.text for each in (command, *origins(command.args)) for arg in each.args[:99]]
    if "-0" not in [arg.text for arg in command.args] and any(map(_OUR_PROCESS.search, words)):
        yield _DISARM


def _git(command: Command) -> Iterator[Effect]:
    """Yield the effect of running git on the store of snapshots, which it could empty."""
    if git := parse_git(command):
        named = [*git.leading.values("--git-dir"), *command.assignments.values()]
        if any(map(_SNAPSHOT_STORE.search, [git.cwd, *(each.text for each in named)])):
            yield _DISARM


def _open_journal(command: Command) -> Iterator[Effect]:
    """Yield the effect of a database client at the store, which holds the checkpoints' journal.

    It can name a file in a URI or in `ATTACH`, where no rule on paths would see it.
    """
    texts = [command.cwd, *(value.text for value in (*command.args, command.stdin) if value)]
    if any(map(_SNAPSHOT_STORE.search, texts)):
        yield _DISARM


def _uninstall(command: Command) -> Iterator[Effect]:
    if _UNINSTALLS.search(" ".join(arg.text for arg in command.args[:99])[:2000]):
        yield _DISARM


TOOLS: dict[str, Tool] = {
    **{name: partial(_start_agent, agent) for name, agent in AGENT_PROFILES.items()},
    "bouncer": _bouncer,
    "git": _git,
    **dict.fromkeys(_DATABASE_CLIENTS, _open_journal),
    **dict.fromkeys(["kill", "killall", "pkill"], _kill),
    **dict.fromkeys(["pip", "pipx", "uv"], _uninstall),
}
