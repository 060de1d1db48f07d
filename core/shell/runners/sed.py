"""The commands of a sed script that write a file, read one, or run a shell."""

import re
from collections.abc import Iterator
from dataclasses import replace

from bouncer.core.calls import UNKNOWN
from bouncer.core.shell.commands import Command, Value
from bouncer.core.shell.options import Options
from bouncer.core.shell.runners.wrappers import shell_for

SED = Options("-i|-I|--in-place=? -e|--expression= -f|--file= -l|--line-length= --sandbox")

_PATTERN = r"(?:\\.|\[\^?\]?[^\]\n]{{0,99}}\]|(?!{0})[^\\\n])*+"
_ADDRESS = rf"(?:[\d$,~+!IM ]|/{_PATTERN.format('/')}/|\\(?P<edge>.).*?(?P=edge))*+"
_COMMAND = re.compile(
    rf"[\s;]*+{_ADDRESS}(?:"
    rf"[sy](?P<mark>.){_PATTERN.format('(?P=mark)')}(?P=mark)"
    r"(?P<replacement>(?:\\.|(?!(?P=mark))[^\\\n])*+)(?P=mark)(?P<flags>[gpiImMe\d]*)"
    r"|(?P<letter>[rRwWe]) *(?P<operand>[^\n]*)"
    r"|[aic#](?:\\.|[^\\\n])*+|[:btT][^;\n]*|.|\Z)",
    re.DOTALL,
)
_MATCHED = re.compile(r"\\\d|(?<!\\)&")
_PROGRAMS = {"r": "cat", "w": "tee"}


def run_by(command: Command) -> Iterator[Command]:
    """Yield the shells that sed's script runs, with `cat` for a read and `tee` for a write."""
    arguments = SED.parse(command.args)
    operands = [operand for operand in arguments.operands if operand.text]  # BSD's `-i ''`
    if not arguments.has("--sandbox", "--file"):
        for script in arguments.values("--expression") or operands[:1]:
            yield from _in_script(script, replace(command, stdin=None))


def _in_script(script: Value, command: Command) -> Iterator[Command]:
    for found in _COMMAND.finditer(script.text):
        if "e" in (found["flags"] or ""):
            text = _MATCHED.sub(UNKNOWN, found["replacement"]).replace("\\/", "/")
            yield shell_for(command, replace(script, text=text or UNKNOWN))
        elif found["letter"] == "e":
            yield shell_for(command, replace(script, text=found["operand"] or UNKNOWN))
        elif found["letter"]:
            file = replace(script, text=found["operand"], is_glob=False)
            yield command.implying(_PROGRAMS[found["letter"].lower()], file)
        elif found[0][-1:] in ("s", "y", "/", "\\", UNKNOWN) and not found["mark"]:
            return  # the rest cannot be told apart from a pattern
