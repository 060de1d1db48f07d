"""Programs that list files, and what becomes of an operand that one of them supplies."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise, takewhile

from bouncer.core.calls import UNKNOWN
from bouncer.core.effects import Act, Effect
from bouncer.core.effects.tools import Tool, on_paths
from bouncer.core.shell.commands import Command, Value
from bouncer.core.shell.find import FIND_OPTIONS, FIND_PROGRAMS, parse_find
from bouncer.core.shell.options import Options

_FIND_NAMES = ("-name", "-iname")
_FIND_PATTERNS = (*_FIND_NAMES, "-path", "-ipath", "-regex", "-iregex")
_FIND_OUTPUTS = ("-fls", "-fprint", "-fprint0", "-fprintf")
# An expression that leaves next to nothing out, and then deletes.
_FIND_EVERYTHING = re.compile(
    r"(?:(?:-depth|-xdev|-mount|-print|-type [fd]|-m(?:in|ax)depth \d+) )*"
    r"(?:-delete(?: |$)|-exec(?:dir)? (?:\S*/)?rm )"
)
_FD = Options(
    "-e|--extension= -t|--type= -d|--max-depth= -E|--exclude= -S|--size= -g|--glob -j|--threads="
    " --changed-within= --changed-before= --search-path= --min-depth="
)
_FD_RUNNERS = ("-x", "--exec", "-X", "--exec-batch")
# These leave out or reorder the names that they are fed, but make up none.
_LINE_FILTERS = frozenset({"egrep", "fgrep", "grep", "head", "sort", "tail", "tee", "uniq"})


@dataclass(frozen=True, slots=True)
class FileSearch:
    """Where a `find` or an `fd` looks, and for which names."""

    finder: Command
    roots: list[Value]
    names: tuple[str, ...]
    """Globs, one of which every name that it finds fits. Empty when that cannot be said."""

    def effects(self, act: Act) -> Iterator[Effect]:
        return (replace(e, only=self.names) for e in on_paths(act, self.roots, self.finder))


def on_operands(
    act: Act, if_found: Act, operands: Iterable[Value], command: Command
) -> Iterator[Effect]:
    """Yield `act` on each operand, or `if_found` on the roots of a search that supplies it."""
    for operand in operands:
        if search := _search_behind(operand):
            yield from search.effects(if_found)
        else:
            yield from on_paths(act, [operand], command)


def _search_behind(operand: Value) -> FileSearch | None:
    """Return the one search whose output this operand is, or None."""
    sources = operand.producers if operand.text == UNKNOWN else ()
    while len(sources) == 1 and sources[0].program in _LINE_FILTERS:
        sources = sources[0].upstream
    read = _SEARCHES.get(sources[0].program) if len(sources) == 1 else None
    return read(sources[0]) if read else None


@lru_cache(maxsize=4)  # each `-exec` of one `find` asks for it
def _find_search(command: Command) -> FileSearch:
    roots = list(parse_find(command).roots)
    return FileSearch(command, roots, _find_names(_find_expression(command)))


def _find_expression(command: Command) -> list[str]:
    """Return the words of the expression, without the options that may also stand in it."""
    words = (arg.text for arg in parse_find(command).expression)
    return [word for word in words if word not in FIND_OPTIONS]


def _find_names(expression: list[str]) -> tuple[str, ...]:
    """Return globs that cover every name found, or nothing if that cannot be said.

    Each alternative must test the name before it acts, or else be one that only prunes.
    """
    names: list[str] = []
    if "-prune -o" in " ".join(expression):
        expression = expression[expression.index("-prune") + 2 :]
    if re.search(r"(?:!|-not) \(", " ".join(expression)):
        return ()
    is_named = False
    for before, word, after in zip(
        ["", *expression], expression, [*expression[1:], ""], strict=False
    ):
        if word in _FIND_NAMES and before not in ("!", "-not"):
            names.append(after)
            is_named = True
        elif word in ("-o", "-or", ",", "-delete", "-exec", "-execdir"):
            if not is_named:
                return ()
            is_named = word not in ("-o", "-or", ",")
    return tuple(names) if is_named else ()


def _fd_search(command: Command) -> FileSearch:
    arguments = _FD.parse(list(takewhile(lambda arg: arg.text not in _FD_RUNNERS, command.args)))
    names = [f"*.{extension.text.lstrip('.')}" for extension in arguments.values("--extension")]
    if not names and arguments.has("--glob"):
        names = list(arguments.words[:1])
    roots = [*arguments.operands[1:], *arguments.values("--search-path")]
    return FileSearch(command, roots or [Value(".", command.span)], tuple(names))


def _find(command: Command) -> Iterator[Effect]:
    expression = _find_expression(command)
    if any(b == "-delete" and a not in _FIND_PATTERNS for a, b in pairwise(["", *expression])):
        yield from _find_search(command).effects(Act.DELETE_FOUND)
    if _FIND_EVERYTHING.match(" ".join(expression)):
        yield from _find_search(command).effects(Act.EMPTY_TREE)
    outputs = [path for option, path in pairwise(command.args) if option.text in _FIND_OUTPUTS]
    yield from on_paths(Act.WRITE, outputs, command)


_SEARCHES: dict[str, Callable[[Command], FileSearch]] = {
    **dict.fromkeys(FIND_PROGRAMS, _find_search),
    "fd": _fd_search,
    "fdfind": _fd_search,
}
TOOLS: dict[str, Tool] = dict.fromkeys(FIND_PROGRAMS, _find)
