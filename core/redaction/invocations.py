"""What each command of a line runs as code and acts on, which calling it a secret must not hide."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from bouncer.core.effects import Act, Step
from bouncer.core.redaction.arguments import reads_secret
from bouncer.core.shell.commands import Command, absolute
from bouncer.core.util import lazy_regex

_MAX_WORDS = 200

_INTERPRETER = lazy_regex.pattern(
    r"(?:python|pypy|node|nodejs|deno|bun|tsx|ruby|perl|php|lua|rscript|osascript|pwsh|powershell"
    r"|[gm]?awk)[\d.]*+"
)
_DATABASE_CLIENTS = frozenset({"duckdb", "mariadb", "mongosh", "mysql", "psql", "sqlite3"})
_TAKES_CODE = lazy_regex.pattern(r"-[A-Za-z]{0,3}[ceE]|-[Qr]|-Command|--(?:command|eval|execute)")
_TAKES_HOST = frozenset({"-h", "--host", "--hostname", "--server"})
_FETCHERS = frozenset({"curl", "wget"})
_PASSES_INPUT_ON = frozenset(
    {Act.READ, Act.READ_TREE, Act.WRITE, Act.SEND_SECRET, Act.CHANGE_SERVICE}
)
"""The effects of a command such as `tee` or `curl`, whose input is data."""
_URL = lazy_regex.pattern(r"[a-z+]{2,20}+://(?:[^/@]*+@)?+(([\w.-]++)(?::\d++)?+(?:/[^@]*+)?)")
_BARE_ADDRESS = lazy_regex.pattern(
    r"(?:\w++@)?+(((?:[a-z0-9-]++\.)++(?:[a-z]{2,}+|\d{1,3}+))(?:[:/][^@\s]*+)?)"
)


class Invocation(NamedTuple):
    """One command of the line."""

    words: Sequence[str]
    redirected_to: Sequence[str]
    has_effects: bool = False
    is_guess: bool = False
    """The reader did not find it, so it may be mere text."""
    code: Sequence[str] = ()
    """The programs and statements that it is given as words, as by `python -c`."""
    statements_read: str = ""
    """Its standard input, if it obeys that, as `psql` does."""
    targets: Sequence[str] = ()
    """The whole paths, hosts and addresses that it acts on."""


def invocation_of(command: Command, step: Step) -> Invocation:
    """Return a step's command as plain texts."""
    words = [word.text for word in command.words]
    files = [each.target.text for each in command.redirects if not each.is_heredoc]
    first = words[:_MAX_WORDS]
    return Invocation(
        words,
        files,
        has_effects=bool(step.effects),
        code=list(_code(command, step, first)),
        statements_read=_statements_read(command, step, first),
        targets=[*_paths(command, step, [*first[1:], *files]), *_hosts(command, step, first)],
    )


def _code(command: Command, step: Step, words: Sequence[str]) -> Iterator[str]:
    if _INTERPRETER.fullmatch(command.program) or _takes_statements(command, step):
        yield from (word for option, word in pairwise(words) if _TAKES_CODE.fullmatch(option))
    if command.program.endswith("awk") or command.program in ("deno", "duckdb", "sqlite3"):
        yield from words[1:]


def _statements_read(command: Command, step: Step, words: Sequence[str]) -> str:
    if not command.stdin or any(map(_asks_for_secret, command.lineage)):
        return ""
    if _INTERPRETER.fullmatch(command.program):
        has_script = "-" not in words and not all(word.startswith("-") for word in words[1:])
        return "" if has_script else command.stdin.text
    return command.stdin.text if _takes_statements(command, step) else ""


def _takes_statements(command: Command, step: Step) -> bool:
    acts = {effect.act for effect in step.effects}
    return command.program in _DATABASE_CLIENTS or not acts <= _PASSES_INPUT_ON


def _asks_for_secret(command: Command) -> bool:
    return reads_secret([word.text for word in command.words[:_MAX_WORDS]])


def _paths(command: Command, step: Step, words: Sequence[str]) -> list[str]:
    paths = {e.path for e in step.effects if e.path and e.act is not Act.MAKE_FOLDER}
    return [word for word in words if paths and absolute(word, command.cwd) in paths]


def _hosts(command: Command, step: Step, words: Sequence[str]) -> Iterator[str]:
    yield from (command.host, command.host.rpartition("@")[2])
    for effect in step.effects[:_MAX_WORDS]:
        yield from effect.target.split()
    connects = bool(step.effects) or command.program in _FETCHERS
    for option, word in pairwise(words):
        if connects and option in _TAKES_HOST:
            yield word
        if address := _URL.fullmatch(word) or (connects and _BARE_ADDRESS.fullmatch(word)):
            yield from address.groups()
            if "@" not in word:
                yield word
