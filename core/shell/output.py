"""What commands print, for the few whose output can be read off the line itself."""

import re
from collections.abc import Sequence
from itertools import takewhile, zip_longest

from bouncer.core.calls import UNKNOWN
from bouncer.core.shell.commands import Command
from bouncer.core.shell.escapes import unescape
from bouncer.core.shell.source import MAX_WORK, Budget

_ECHO_FLAGS = re.compile(r"-[neE]+")
_CONVERSION = re.compile(r"(?<!%)%[-+#0-9.]{0,9}[A-Za-z]")


def output_of(commands: Sequence[Command], budget: Budget) -> str:
    outputs = []
    for command in commands:
        outputs.append(_output(command))
        budget.copy(len(outputs[-1]))
    return "".join(outputs)


def _output(command: Command) -> str:
    targets = [
        r.target.text for r in command.redirects if r.descriptor in ("", "1") and ">" in r.operator
    ]
    if set(targets) - {"1", "/dev/stdout"}:
        return ""
    args = [arg.text for arg in command.args]
    match command.program, args:
        case "echo", _:
            return _echo(args)
        case "printf", ["--", template, *values] | [template, *values]:
            return _printf(template, values)
        case ("cat", [] | ["-"]) | ("tee", _) if command.stdin:
            return command.stdin.text
        case "pwd", []:
            return command.cwd
        case ("which", [program]) | ("command", ["-v", program]):
            return program
    return UNKNOWN + "\n"


def _echo(args: list[str]) -> str:
    flags = "".join(takewhile(_ECHO_FLAGS.fullmatch, args))
    text = " ".join(args[flags.count("-") :]) + ("" if "n" in flags else "\n")
    return _decoded(text) if "e" in flags else text


def _printf(template: str, values: list[str]) -> str:
    if len(template) * len(values) > MAX_WORK:
        return UNKNOWN
    first, *literals = _CONVERSION.split(_decoded(template))
    if not literals:
        return first
    rounds = [values[at : at + len(literals)] for at in range(0, len(values) or 1, len(literals))]
    return "".join(
        first + "".join(map("".join, zip_longest(taken, literals, fillvalue="")))
        for taken in rounds
    )


def _decoded(text: str) -> str:
    return unescape(text).replace("\0", "")  # as a shell does with the NULs that it is fed
