"""Programs that run the command given in their arguments."""

import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import dropwhile, takewhile

from bouncer.core.calls import UNKNOWN
from bouncer.core.errors import Unreadable
from bouncer.core.shell.commands import Command, Value, absolute
from bouncer.core.shell.options import Arguments, Options

PYTHON = re.compile(r"(?:python|pypy)[0-9.]*")
PYTHON_OPTIONS = Options("-W= -X= --check-hash-based-pycs=", in_order=True)
FIND_RUNNERS = frozenset({"-exec", "-execdir", "-ok", "-okdir"})


@dataclass(frozen=True)
class Wrapper:
    options: Options
    own_operands: int = 0
    """How many operands come before the command, such as the duration of `timeout`."""
    runs_nothing_with: tuple[str, ...] = ("--help", "--version")
    takes_assignments: bool = False


def _options(declared: str = "") -> Options:
    return Options(declared, in_order=True)


_WRAPPERS = {
    "builtin": Wrapper(_options()),
    "busybox": Wrapper(_options()),
    "command": Wrapper(_options(), runs_nothing_with=("-v", "-V")),
    "doas": Wrapper(_options("-a= -C= -u=")),
    "env": Wrapper(
        _options("-a|--argv0= -C|--chdir= -P= -S|--split-string= -u|--unset="),
        takes_assignments=True,
    ),
    "exec": Wrapper(_options("-a=")),
    "ionice": Wrapper(_options("-c|--class= -n|--classdata="), runs_nothing_with=("-p", "-P")),
    "nice": Wrapper(_options("-n|--adjustment=")),
    "nohup": Wrapper(_options()),
    "setsid": Wrapper(_options()),
    "stdbuf": Wrapper(_options("-i|--input= -o|--output= -e|--error=")),
    "sudo": Wrapper(
        _options("-C= -D|--chdir= -g|--group= -h= -p|--prompt= -R= -r= -T= -t= -U= -u|--user="),
        takes_assignments=True,
    ),
    "time": Wrapper(_options("-f|--format= -o|--output="), takes_assignments=True),
    "timeout": Wrapper(_options("-k|--kill-after= -s|--signal="), own_operands=1),
    "xargs": Wrapper(
        _options(
            "-a|--arg-file= -d|--delimiter= -E= -e|--eof=? -I= -i|--replace=? -J= -L="
            " -l|--max-lines=? -n|--max-args= -P|--max-procs= -R= -S= -s|--max-chars="
            " --process-slot-var="
        )
    ),
}
_WRAPPERS |= {f"g{name}": _WRAPPERS[name] for name in ("env", "time", "timeout")}  # Homebrew's


def wrapped(command: Command) -> Iterator[Command]:
    """The commands that this one runs directly."""
    program = command.program
    if UNKNOWN in program:
        yield from _if_unknown_is_empty(command)
    elif program == "find":
        yield from _run_by_find(command)
    elif PYTHON.fullmatch(program):
        yield from _run_as_module(command)
    elif wrapper := _WRAPPERS.get(program):
        arguments = wrapper.options.parse(command.args)
        if not arguments.has(*wrapper.runs_nothing_with):
            inner = _unwrap(command, wrapper, arguments)
            if inner.words:
                yield _with_input_as_arguments(inner, arguments) if program == "xargs" else inner


def _if_unknown_is_empty(command: Command) -> Iterator[Command]:
    """`$SUDO rm x` is `rm x` when the variable is empty, as it often is."""
    words = tuple(dropwhile(lambda word: not word.text.strip(UNKNOWN), command.words))
    if words:
        name = replace(words[0], text=words[0].text.replace(UNKNOWN, ""))
        yield replace(command, words=(name, *words[1:]))


def _unwrap(command: Command, wrapper: Wrapper, arguments: Arguments) -> Command:
    words = arguments.operands[wrapper.own_operands :]
    folders = arguments.values("--chdir")
    inner = replace(command, words=words)
    if folders:
        inner = replace(inner, cwd=absolute(folders[-1].text, command.cwd))
    if strings := arguments.values("--split-string"):
        # What `env -S` splits is read as arguments of env again.
        return replace(inner, words=(command.words[0], *_split(strings), *words))
    if not wrapper.takes_assignments:
        return inner
    leading = list(takewhile(lambda word: "=" in word.text or word.text == "-", words))
    assignments = dict(command.assignments)
    for word in leading:
        name, _, text = word.text.partition("=")
        assignments[name] = replace(word, text=text)
    return replace(inner, words=words[len(leading) :], assignments=assignments)


def _split(strings: list[Value]) -> Iterator[Value]:
    for string in strings:
        try:
            words = shlex.split(string.text.replace("\\_", " "))
        except ValueError as error:
            raise Unreadable(
                f"the text of `env -S` is broken: {error}", string.span.start
            ) from None
        yield from (replace(string, text=word) for word in words)


def _with_input_as_arguments(command: Command, xargs: Arguments) -> Command:
    supplied = Value(UNKNOWN, command.span, producers=command.upstream)
    marks = [*xargs.values("-I"), *xargs.values("-J"), *xargs.values("--replace")]
    if marks or xargs.has("--replace"):
        words = _filled_in(command.words, marks[0].text if marks else "{}", supplied)
    else:
        words = (*command.words, supplied)
    return replace(command, words=words, stdin=None)


def _filled_in(words: Iterable[Value], mark: str, supplied: Value) -> tuple[Value, ...]:
    return tuple(
        replace(word, text=word.text.replace(mark, UNKNOWN), producers=supplied.producers)
        if mark and mark in word.text
        else word
        for word in words
    )


def _run_by_find(command: Command) -> Iterator[Command]:
    args = iter(command.args)
    for arg in args:
        if arg.text in FIND_RUNNERS:
            words = takewhile(lambda word: word.text not in (";", "+"), args)
            if filled := _filled_in(
                words, "{}", Value(UNKNOWN, command.span, producers=(command,))
            ):
                yield replace(command, words=filled)


def _run_as_module(command: Command) -> Iterator[Command]:
    """`python -m twine upload` is `twine upload`."""
    for index, arg in enumerate(command.args):
        if module := re.fullmatch(r"-[A-Za-z]*?m(.*)", arg.text):
            if not PYTHON_OPTIONS.parse(command.args[:index]).operands:
                name = (replace(arg, text=module[1]),) if module[1] else ()
                yield replace(command, words=(*name, *command.args[index + 1 :]))
            return
