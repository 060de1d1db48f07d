"""What commands print, for the few whose output can be read off the line itself."""

import posixpath
import re
from collections.abc import Sequence
from itertools import takewhile

from bouncer.core.calls import UNKNOWN
from bouncer.core.shell.commands import Command, Redirect, absolute
from bouncer.core.shell.escapes import unescape
from bouncer.core.shell.evaluation.filters import filtered
from bouncer.core.shell.evaluation.scope import Scope
from bouncer.core.shell.options import Options
from bouncer.core.shell.parsing.source import MAX_WORK, Budget
from bouncer.core.shell.windows.paths import mounted
from bouncer.core.util.paths import is_within

_ECHO_FLAGS = re.compile(r"-[neE]+")
_CONVERSION = re.compile(r"(?<!%)%[-+#0-9.]{0,9}([A-Za-z])")
_OCTAL_OF_ECHO = re.compile(r"\\0(?=[0-7]{3})")
_MKTEMP = Options("-d|--directory -p= --tmpdir=? --suffix= -u|--dry-run")
_PRINT = Options(in_order=True)
_ANYWHERE = Scope.start(UNKNOWN, {})


def output_of(
    commands: Sequence[Command],
    budget: Budget,
    scope: Scope = _ANYWHERE,
    into: Redirect | None = None,
) -> str:
    """Return what the commands print to standard output, or else to the redirect `into`."""
    outputs = []
    for command in commands:
        if stdout_redirect(command) in (None, into):
            outputs.append(_output(command, scope))
            budget.copy(len(outputs[-1]))
    return "".join(outputs)


def stdout_redirect(command: Command) -> Redirect | None:
    """Return the redirect that takes the command's standard output elsewhere, if any."""
    for redirect in reversed(command.redirects):
        if redirect.is_stdout:
            return None if redirect.target.text in ("1", "/dev/stdout") else redirect
    return None


def formatted(args: list[str]) -> str:
    """Return what `printf` makes of a template and its values."""
    template, *values = args or [""]
    if len(template) * len(values) > MAX_WORK:
        return UNKNOWN
    first, *rest = _CONVERSION.split(unescape(template))
    conversions = list(zip(rest[::2], rest[1::2], strict=True))
    pieces, remaining = [], iter(values)
    for _ in range(0, len(values) or 1, len(conversions) or len(values) or 1):
        pieces.append(first)
        for letter, literal in conversions:
            value = next(remaining, "")
            pieces += [_as_echo_decodes(value) if letter == "b" else value, literal]
    return "".join(pieces)


def _output(command: Command, scope: Scope) -> str:
    args = [arg.text for arg in command.args]
    match command.program, args:
        case "echo", _:
            return _echo(args, decodes=scope.is_zsh)
        case "print", _ if scope.is_zsh:
            return _print(command)
        case "printf", ["--", *rest] | rest:
            return "" if rest[:1] == ["-v"] else formatted(rest)
        case "" | "cd" | "true" | ":" | "export" | "local" | "set" | "read" | "shift" | "[", _:
            return ""
        case ("which", [program]) | ("command", ["-v", program]) | ("type", ["-p" | "-P", program]):
            return program + "\n"
        case "mktemp", _:
            return _mktemp(command, scope) + "\n"
    path = _printed_path(command, [arg for arg in args if arg != "--"], scope)
    return path + "\n" if path else filtered(command)


def _printed_path(command: Command, args: list[str], scope: Scope) -> str:
    """Return the path that `pwd`, `dirname` or the like prints, or "" if it is unknown."""
    if any(arg.is_glob or UNKNOWN in arg.text for arg in command.args):
        return ""
    match command.program, args:
        case "pwd", [] | ["-P" | "-L"]:
            return command.cwd
        case "dirname", [path]:
            return posixpath.dirname(path.rstrip("/") or path) or "."
        case "basename", [path]:
            return posixpath.basename(path.rstrip("/")) or path
        case ("realpath", [path]) | ("readlink", ["-f" | "-e" | "-m", path]):
            return absolute(path, command.cwd) + "/."  # so that a link is followed
        case "wslpath", [path] | ["-a" | "-m" | "-u" | "-w" | "-aw" | "-wa", path]:
            return absolute(mounted(path), command.cwd)  # either spelling names the same file
        case "git", ["rev-parse", "--show-toplevel"]:
            is_inside = is_within(command.cwd, scope.repository)
            return scope.repository if is_inside and not command.assignments else ""
    return ""


def _echo(args: list[str], *, decodes: bool) -> str:
    flags = "".join(takewhile(_ECHO_FLAGS.fullmatch, args))
    text = " ".join(args[flags.count("-") :])
    if "n" not in flags:
        text += "\n"
    return _as_echo_decodes(text) if "e" in flags or (decodes and "E" not in flags) else text


def _print(command: Command) -> str:
    """Return what zsh's `print` prints."""
    arguments = _PRINT.parse(command.args)
    if set(arguments.options) - {"-l", "-n", "-r", "-R"}:
        return UNKNOWN + "\n"
    text = ("\n" if arguments.has("-l") else " ").join(arguments.words)
    if not arguments.has("-n"):
        text += "\n"
    return text if arguments.has("-r", "-R") else unescape(text)


def _as_echo_decodes(text: str) -> str:
    return unescape(_OCTAL_OF_ECHO.sub(r"\\", text))


def _mktemp(command: Command, scope: Scope) -> str:
    """Return the path that `mktemp` prints, with its random part unknown."""
    arguments = _MKTEMP.parse(command.args)
    name = next(iter(arguments.words), "tmp.XXX")
    start, _, suffix = name.rpartition("X")
    if start.endswith("XX"):  # the last run of them is the random part
        name = start.rstrip("X") + UNKNOWN + suffix
    if UNKNOWN not in name:
        name += "." + UNKNOWN
    if folders := [*arguments.values("-p"), *arguments.values("--tmpdir")]:
        return posixpath.join(folders[-1].text, name)
    if arguments.words and not arguments.has("-t", "--tmpdir"):
        return name
    return posixpath.join(scope.process_of(command).temp, name)
