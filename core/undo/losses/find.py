"""What `find` would select, worked out here so that nothing of the call's is run."""

import math
import operator
import os
import re
import stat
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import takewhile

from bouncer.core.calls import UNKNOWN
from bouncer.core.shell.commands import Command, Value, absolute
from bouncer.core.shell.find import parse_find
from bouncer.core.undo.losses.survey import Survey

_TYPES = {"f": stat.S_IFREG, "d": stat.S_IFDIR, "l": stat.S_IFLNK}
_UNITS = {"": 512, "b": 512, "c": 1, "k": 2**10, "M": 2**20, "G": 2**30}
_COMPARISONS = {"+": operator.gt, "-": operator.lt, "": operator.eq}
_NUMBER = re.compile(r"([+-]?)(\d+)([bckMG]?)")


class TooComplex(Exception):
    """The expression has a part that is not evaluated here."""


@dataclass
class _Found:
    path: str
    shown: str
    """The path as find prints it."""
    status: os.stat_result
    is_empty: bool = False
    is_selected: bool = False
    is_pruned: bool = False

    @property
    def name(self) -> str:
        return os.path.basename(self.shown.rstrip("/"))


_Test = Callable[[_Found], bool]


def selected(survey: Survey, find: Command, *, by_output: bool) -> Iterator[str]:
    """Yield the paths that `find` prints if `by_output`, and else those that it deletes."""
    parsed = parse_find(find)
    if any(option != "-P" for option in parsed.options):
        raise TooComplex
    expression = _Expression(list(parsed.expression), by_output)
    for root in parsed.roots:
        for path in survey.expand(absolute(root.text, find.cwd), root.is_glob):
            shown = path if root.text.startswith("/") else path[len(find.cwd) :].lstrip("/")
            if os.path.lexists(path):
                yield from _walk(survey, expression, survey.located(path), shown, 0)


def _walk(
    survey: Survey, expression: "_Expression", path: str, shown: str, depth: int
) -> Iterator[str]:
    survey.count()
    found = _Found(path, shown, os.lstat(path))
    is_folder = stat.S_ISDIR(found.status.st_mode)
    names = {entry.path: entry.name for entry in survey.entries(path)} if is_folder else {}
    found.is_empty = not names if is_folder else found.status.st_size == 0
    is_tested = depth >= expression.min_depth
    if is_tested and not expression.deletes:
        expression.test(found)
    if depth < expression.max_depth and not found.is_pruned:
        for child, name in list(names.items()):
            for each in _walk(survey, expression, child, os.path.join(shown, name), depth + 1):
                names.pop(each, None)
                yield each
    if is_tested and expression.deletes:  # it goes depth first, and leaves a folder with contents
        found.is_empty |= is_folder and not names
        if not names:
            expression.test(found)
    if found.is_selected:
        yield path


class _Expression:
    def __init__(self, args: list[Value], by_output: bool) -> None:
        if any(UNKNOWN in arg.text or arg.is_glob for arg in args):
            raise TooComplex
        self._words = deque(arg.text for arg in args)
        self._by_output = by_output
        self._has_action = False
        self.min_depth, self.max_depth = 0.0, math.inf
        self.deletes = False
        test = self._alternatives()
        if self._words:
            raise TooComplex
        self.test: _Test = test if self._has_action else lambda f: test(f) and _select(f)

    def _alternatives(self) -> _Test:
        tests = [self._conjunction()]
        while self._accept("-o", "-or"):
            tests.append(self._conjunction())
        return lambda found: any(test(found) for test in tests)

    def _conjunction(self) -> _Test:
        tests = []
        while self._words and self._words[0] not in ("-o", "-or", ")"):
            self._accept("-a", "-and")
            tests.append(self._term())
        return lambda found: all(test(found) for test in tests)

    def _term(self) -> _Test:
        if self._accept("!", "-not"):
            negated = self._term()
            return lambda found: not negated(found)
        if self._accept("("):
            inner = self._alternatives()
            self._accept(")")
            return inner
        word = self._next()
        if word in ("-delete", "-exec", "-execdir", "-print", "-print0"):
            return self._action(word)
        if word in ("-mindepth", "-maxdepth"):
            return self._limit(word, self._next())
        return _PLAIN.get(word) or _test(word, self._next())

    def _limit(self, word: str, depth: str) -> _Test:
        if not depth.isdecimal():
            raise TooComplex
        if word == "-mindepth":
            self.min_depth = int(depth)
        else:
            self.max_depth = int(depth)
        return _always

    def _action(self, word: str) -> _Test:
        self._has_action = True
        self.deletes |= word == "-delete"
        if word.startswith("-exec"):
            words = list(takewhile(lambda each: each not in (";", "+"), iter(self._next, None)))
            if "{}" not in words or os.path.basename(words[0]) not in ("rm", "shred", "unlink"):
                raise TooComplex
        return _select if word.startswith("-print") == self._by_output else _always

    def _accept(self, *words: str) -> bool:
        return bool(self._words and self._words[0] in words and self._words.popleft())

    def _next(self) -> str:
        if not self._words:
            raise TooComplex
        return self._words.popleft()


def _test(word: str, value: str) -> _Test:
    if word == "-type" and value in _TYPES:
        return lambda found: stat.S_IFMT(found.status.st_mode) == _TYPES[value]
    if word in ("-name", "-iname", "-path", "-ipath") and not re.search(r"\\|\[:", value):
        fold = str.lower if word.startswith("-i") else str
        pattern, is_name = fold(value).replace("[^", "[!"), word.endswith("name")
        return lambda found: fnmatchcase(fold(found.name if is_name else found.shown), pattern)
    if word in ("-size", "-mtime", "-mmin") and (number := _NUMBER.fullmatch(value)):
        compare, amount = _COMPARISONS[number[1]], int(number[2])
        return lambda found: compare(_measure(word, found.status, number[3]), amount)
    raise TooComplex


def _measure(word: str, status: os.stat_result, unit: str) -> float:
    if word == "-size":
        return math.ceil(status.st_size / _UNITS[unit])
    age = time.time() - status.st_mtime
    return age // 86_400 if word == "-mtime" else age / 60


def _always(found: _Found) -> bool:
    return True


def _select(found: _Found) -> bool:
    found.is_selected = True
    return True


def _prune(found: _Found) -> bool:
    found.is_pruned = True
    return True


_PLAIN: dict[str, _Test] = {
    **dict.fromkeys(["-depth", "-true"], _always),
    "-empty": lambda found: found.is_empty and not stat.S_ISLNK(found.status.st_mode),
    "-prune": _prune,
}
