"""Code that is fetched from the network and run on the same line."""

import re
from collections.abc import Iterator

from bouncer.core.calls import Span
from bouncer.core.effects import Act, Effect, Step
from bouncer.core.shell.commands import Command, Line, Value
from bouncer.core.shell.inline import contents, inline_code
from bouncer.core.shell.options import Options

_DOWNLOADERS = frozenset({"curl", "fetch", "http", "https", "wget", "xh"})
_VERSION = re.compile(r"[0-9.]+$")

# In each, `--code` stands for whatever gives the interpreter its program in an argument.
_INTERPRETERS = {
    name: Options(declared, in_order=True)
    for names, declared in {
        "python pypy": "-c|-m|--code= -W= -X=",
        "node nodejs": "-e|-p|-pe|--eval|--print|--code= -r|--require= --input-type=",
        "perl": "-e|-E|--code= -I= -M= -m=",
        "ruby": "-e|--code= -I= -r=",
        "php": "-r|-R|--code= -d=",
        "csh fish tcsh": "-c|--command|--code=",
        "lua": "-e|--code= -l=",
    }.items()
    for name in names.split()
}


def downloads_run(line: Line, text: str) -> Iterator[Step]:
    fetched_at: dict[Command, int] = {}  # where the pipeline that carries a download starts
    for command in line.commands:
        piped = [fetched_at[writer] for writer in command.upstream if writer in fetched_at]
        start = min([command.span.start, *piped])
        as_argument = any(p in fetched_at for word in command.words for p in word.producers)
        if piped or as_argument or command.program in _DOWNLOADERS:
            fetched_at[command] = start
            code = _code(command)
            if code and any(producer in fetched_at for producer in code.producers):
                span = Span(start, command.span.end)
                fetched_at[command] = command.span.start  # no part is quoted twice
                yield Step(text[slice(*span)], span, (Effect(Act.RUN_DOWNLOAD),))


def _code(command: Command) -> Value | None:
    if inline := inline_code(command):
        return inline.code
    options = _INTERPRETERS.get(_VERSION.sub("", command.program))
    if not options:
        return next(iter(command.words), None)  # `$(curl ...)` runs what it prints
    arguments = options.parse(command.args)
    if arguments.has("--code"):
        return next(iter(arguments.values("--code")), None)
    if arguments.operands and arguments.separator is None:
        return contents(arguments.operands[0], command)
    return command.stdin
