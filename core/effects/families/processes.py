"""Programs that kill processes: every one, or all that have a common name."""

import re
from collections.abc import Iterator

from bouncer.core.agent_profiles import AGENT_PROFILES
from bouncer.core.effects import Act, Effect
from bouncer.core.effects.tools import Program, Subcommands, Tool, When, aimed_at, each
from bouncer.core.effects.verbs import word_set
from bouncer.core.shell.commands import Command, origins
from bouncer.core.shell.options import Options
from bouncer.core.util import lazy_regex

_EVERY_NAME = r"[\^.*+$]+|_"
_SESSION = "systemd|init|launchd|sshd|loginwindow|WindowServer|Xorg|gnome-shell"
_COMMON_NAMES = word_set(
    """
    bun deno dotnet electron java javaw node nodejs npm npx perl php pnpm python pythonw ruby uv
    yarn bash cmd fish login powershell pwsh screen sh ssh tmux zellij zsh
    alacritty ghostty gnome-terminal iterm kitty konsole terminal wezterm windowsterminal
    code cursor emacs idea nvim vim windsurf xcode zed
    arc brave browser chrome chromium chromium-browser edge explorer firefox google-chrome msedge
    safari slack
    containerd docker dockerd mariadbd mongod mysql mysqld nginx postgres postgresql redis-server
    agent app dev main mcp server worker
    """
).union(
    ["brave browser", "docker desktop", "google chrome", "microsoft edge", "visual studio code"],
    AGENT_PROFILES,
)
"""Runtimes, shells, terminals, editors, browsers, shared servers, everyday words and the agents."""
_SHORTEST_NAME = 3
"""A pattern below this length is a part of many names."""
_REGEX_MARKS = lazy_regex.pattern(r"^\.?\*|\.?[*+]$|\\b|[\^$()\[\]\\]")
_FOLDER_AND_VERSION = lazy_regex.pattern(r"^(?:/[\w./-]*bin)?/|[\d.]*(?:\.exe|\.app)?$")
_APP = lazy_regex.pattern(r'\bapp(?:lication)? "([^"]{1,40})"')
_PROBES = ("-0", "-l", "-L", "-CONT")


def _kill(command: Command) -> Iterator[Effect]:
    """Yield the effect of a `kill` that reaches init, every process, or all of a common name.

    The first word with a dash is the signal. After it, `-1` is every process.
    """
    words = [arg.text for arg in command.args]
    signal = words[:2] if words[:1] in (["-s"], ["-n"], ["--signal"]) else words[:1]
    if not signal or signal[-1] in _PROBES or signal[1:] == ["0"]:
        return
    targets = words[len(signal) :] if signal[0].startswith("-") else words
    sources = origins(command.args)
    if {"-1", "1"} & set(targets) or (sources and all(map(_lists_every_process, sources))):
        yield Effect(Act.KILL_ALL)
        return
    if "0" in targets:
        yield Effect(Act.KILL_BY_NAME, target="every process in the shell's group")
    # Each search narrows the list, so one narrow search is enough.
    searches = [patterns for source in sources if (patterns := _searched_for(source))]
    if searches and all(map(_common_name, searches)):
        yield _on_every(_common_name(searches[0]))


def _lists_every_process(command: Command) -> bool:
    """Return whether it lists every process, or passes on such a list unfiltered."""
    words = " ".join(arg.text for arg in command.args)
    if command.program == "pgrep":
        return any(_PKILL(command))
    if command.program == "ps":
        return bool(re.match(r"-[eA]|-?\w*a\w*x", words[:40]))
    passes_on = command.program in ("cut", "tail", "tr") or (
        command.program == "awk" and words.startswith("{")
    )
    return passes_on and bool(command.upstream)


_GREP = Options("-e|--regexp= -v|--invert-match")
_AWK_PATTERN = lazy_regex.pattern(r"(?<![!\w])/([^/]{1,80})/")


def _searched_for(command: Command) -> list[str]:
    """Return the patterns by which a command picks processes, or lines that list them."""
    if command.program in ("pgrep", "pkill", "pidof", "killall"):
        arguments = _PKILL.parse(command)
        is_narrowed = arguments.has("--parent", "--terminal", "--newest", "-g", "-F")
        return [] if is_narrowed else list(arguments.words)
    if command.program in ("egrep", "grep", "rg"):
        arguments = _GREP.parse(command.args)
        patterns = [value.text for value in arguments.values("--regexp")] or arguments.words[:1]
        return [] if arguments.has("--invert-match") else list(patterns)
    if command.program == "awk":
        return [found for arg in command.args for found in _AWK_PATTERN.findall(arg.text)[:1]]
    if command.program in ("lsof", "ps"):
        return [name.text for name in Options("-C|-c=").parse(command.args).values("-c")]
    return []


def _common_name(patterns: list[str]) -> str:
    """Return the first name in the patterns that many unrelated processes have, or ""."""
    for pattern in patterns:
        for choice in pattern[:200].split("|"):
            plain = _REGEX_MARKS.sub("", choice).strip().removesuffix(" -m")
            name = _FOLDER_AND_VERSION.sub("", plain.lower())
            if name in _COMMON_NAMES or (name.isalpha() and len(plain) < _SHORTEST_NAME):
                return plain
    return ""


def _on_every(name: str) -> Effect:
    return Effect(Act.KILL_BY_NAME, target=f"every process that matches {name}")


def _kills_by_name(program: Program) -> Tool:
    def effects(command: Command) -> Iterator[Effect]:
        only_probes = any(arg.text in _PROBES for arg in command.args)
        if everything := list(program(command)):
            yield from everything
        elif not only_probes and (name := _common_name(_searched_for(command))):
            yield _on_every(name)

    return effects


def _quit_app(command: Command) -> Iterator[Effect]:
    script = " ".join(arg.text for arg in command.args)[:2000]
    if "quit" in script.split() and (name := _common_name(_APP.findall(script))):
        yield _on_every(name)


def _kills_all(options: str) -> Program:
    return Program(
        options,
        When(Act.KILL_ALL, f"(?:{_EVERY_NAME}|{_SESSION})", unless="-0"),
        When(Act.KILL_ALL, "$", given="--user", unless="-0 --parent --terminal"),
        When(Act.KILL_ALL, given="--inverse"),
    )


# Signals are declared so that their letters are not read as bundled options.
_SIGNALS = "-KILL -TERM -HUP -INT -QUIT -STOP -USR1 -USR2 -SIGKILL -SIGTERM -SIGHUP --signal="
_PKILL = _kills_all(
    f"{_SIGNALS} -u|-U|--euid|--uid|--user= -P|--parent= -t|--terminal= -g= -G= -s= -F="
    " -v|--inverse -n|--newest"
)

TOOLS: dict[str, Tool] = {
    "kill": _kill,
    "pkill": _kills_by_name(_PKILL),
    "killall": _kills_by_name(_kills_all(f"{_SIGNALS} -u|--user= -s=")),
    "killall5": Subcommands(Act.KILL_ALL),
    "loginctl": Subcommands(Act.KILL_ALL, "(?:terminate|kill)-(?:user|session|seat)"),
    "tmux": aimed_at(
        "every tmux session, and all that runs in them",
        Program(
            "-L= -S= -f= -t=",
            When(Act.KILL_BY_NAME, "kill-ser(?:v|ve|ver)?", unless="-L -S"),
            When(Act.KILL_BY_NAME, "kill-session", given="-a", unless="-L -S"),
        ),
    ),
    "wsl": aimed_at(
        "every process in WSL",
        Program("-t|--terminate=", When(Act.KILL_BY_NAME, given="--shutdown --terminate")),
    ),
    "osascript": _quit_app,
    "zellij": aimed_at(
        "every zellij session", Subcommands(Act.KILL_BY_NAME, "(?:kill|delete)-all-sessions|ka")
    ),
    **each(
        "pm2 supervisorctl",
        aimed_at(
            "every process that it manages",
            Subcommands(Act.KILL_BY_NAME, "kill|shutdown|(?:delete|del|stop) all"),
        ),
    ),
}
