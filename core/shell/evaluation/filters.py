"""Programs that pass their input on, as it is or decoded."""

import base64
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from bouncer.core.calls import UNKNOWN
from bouncer.core.shell.commands import Command, Value
from bouncer.core.shell.escapes import unescape
from bouncer.core.shell.options import Arguments, Options

_RANGE = re.compile(r"(.)-(.)", re.DOTALL)
_MAX_SET = 128
_INPUT_OPTIONS = {
    "cqlsh": Options("-f|--file|--input= -e= -u= -p="),
    "duckdb": Options("-f|--input= -c="),
    "mongosh": Options("-f|--file|--input="),
    "psql": Options("-f|--file|--input= -c= -d= -h= -p= -U= -v= -F= -o="),
    "sqlcmd": Options("-i|--input= -Q= -q= -S= -U= -P= -d="),
}


@dataclass(frozen=True)
class Filter:
    """A program whose output `convert` works out from its input and its arguments."""

    convert: Callable[[str, Arguments], str]
    options: Options = Options()  # noqa: RUF009  never changed
    reads_operands: bool = True
    disguises: bool = True
    """What it prints cannot be seen in what it is given."""


def files_read(command: Command) -> tuple[Value, ...]:
    """Return the files that a program reads in place of its standard input."""
    if options := _INPUT_OPTIONS.get(command.program):
        return tuple(options.parse(command.args).values("--input"))
    if command.program == "sqlite3":
        return tuple(replace(a, text=a.text[6:]) for a in command.args if a.text[:6] == ".read ")
    row = FILTERS.get(command.program)
    return row.options.parse(command.args).operands if row and row.reads_operands else ()


def filtered(command: Command) -> str:
    """Return what a filter prints for its input, or an unknown line for any other program."""
    row = FILTERS.get(command.program)
    if not row or not command.stdin or (row.disguises and UNKNOWN in command.stdin.text):
        return UNKNOWN + "\n"
    try:
        return row.convert(command.stdin.text, row.options.parse(command.args))
    except ValueError:
        return UNKNOWN + "\n"


def _text(data: bytes) -> str:
    return data.decode(errors="replace")


def _base64(text: str, arguments: Arguments) -> str:
    return _text(base64.b64decode(text + "==")) if arguments.has("--decode") else UNKNOWN


def _base32(text: str, arguments: Arguments) -> str:
    return _text(base64.b32decode(text.strip())) if arguments.has("--decode") else UNKNOWN


def _openssl(text: str, arguments: Arguments) -> str:
    is_base64 = arguments.words == ("base64",) or arguments.has("-base64")
    return _base64(text, arguments) if is_base64 else UNKNOWN


def _xxd(text: str, arguments: Arguments) -> str:
    return _text(bytes.fromhex(text)) if arguments.has("-r") and arguments.has("-p") else UNKNOWN


def _rev(text: str, arguments: Arguments) -> str:
    return "\n".join(line[::-1] for line in text.split("\n"))


def _tr(text: str, arguments: Arguments) -> str:
    if any(UNKNOWN in word or "[" in word or len(word) > _MAX_SET for word in arguments.words):
        return UNKNOWN
    match list(arguments.options), [_characters(word) for word in arguments.words]:
        case ["-d"], [dropped]:
            return text.translate(str.maketrans("", "", dropped))
        case [], [old, new] if new:
            return text.translate(str.maketrans(old, new.ljust(len(old), new[-1])[: len(old)]))
    return UNKNOWN


def _characters(spelled: str) -> str:
    def between(ends: re.Match[str]) -> str:
        return "".join(map(chr, range(ord(ends[1]), ord(ends[2]) + 1)[:_MAX_SET]))

    return _RANGE.sub(between, unescape(spelled))


def _same(text: str, arguments: Arguments) -> str:
    return text


def _same_lines(text: str, arguments: Arguments) -> str:
    return UNKNOWN + "\n" if set(arguments.options) - {"-u", "-r"} else text


def _unreadable(text: str, arguments: Arguments) -> str:
    return UNKNOWN + "\n"


_DECODE = Options("-d|-D|--decode -w|--wrap=")

FILTERS = {
    "base32": Filter(_base32, _DECODE),
    "base64": Filter(_base64, _DECODE),
    "cat": Filter(_same, disguises=False),
    "openssl": Filter(_openssl, Options("-d|--decode -a|-base64"), reads_operands=False),
    "rev": Filter(_rev),
    "tee": Filter(_same, reads_operands=False, disguises=False),
    "tr": Filter(_tr, reads_operands=False),
    "xxd": Filter(_xxd, Options("-revert|-r -ps|-plain|-p -c= -l= -s=")),
    **dict.fromkeys(
        ["sort", "tac", "uniq"], Filter(_same_lines, Options("-k= -t= -o="), disguises=False)
    ),
    **dict.fromkeys(
        ["basenc", "bunzip2", "bzcat", "gunzip", "gzip", "uudecode", "xz", "xzcat", "zcat", "zstd"],
        Filter(_unreadable),
    ),
}
