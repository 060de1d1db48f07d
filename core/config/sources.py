"""A config file on disk, which keeps its last good version through a bad edit."""

import hashlib
import os
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from bouncer.core.policy.model import ConfigProblem
from bouncer.core.settings.patterns import MAX_GROWTH, growth
from bouncer.core.util.files import decode, open_regular, read_regular, write_private

MAX_BYTES = 1024 * 1024
_MAX_FOREIGN_BYTES = 64 * 1024
_MAX_VALUES = 1000
_MAX_DOTS = 200


@dataclass(frozen=True, eq=False)
class ConfigFile:
    """One state of a file. It is the same object for as long as the file does not change."""

    path: str
    exists: bool = False
    digest: str = ""
    """The digest of the content in force."""
    document: dict[str, Any] = field(default_factory=dict)
    problem: ConfigProblem | None = None


class ConfigSource:
    """Reads one config file again and again. A file that came with a project `is_foreign`."""

    def __init__(self, path: str, store: Path, *, is_foreign: bool, keeps_copy: bool) -> None:
        self._keeps_copy = keeps_copy
        self._path = path
        self._is_foreign = is_foreign
        self._limit = _MAX_FOREIGN_BYTES if is_foreign else MAX_BYTES
        self._copy = store / hashlib.sha256(os.fsencode(path)).hexdigest()
        self._seen: object = object()
        """The content last read, None for no file, or why it could not be read."""
        self._version = ConfigFile(path)

    def current(self) -> ConfigFile:
        """Return the file as it is now, and keep a copy of a good version on disk.

        It compares content, since two saves can share one size and one time.
        """
        try:
            content = read_regular(self._path, self._limit)
        except OSError as error:
            cause = f"cannot be read: {error.strerror}"
            if cause != self._seen:
                self._seen, self._version = cause, self._last_good(cause)
        else:
            if content != self._seen:
                self._seen, self._version = content, self._load(content)
        return self._version

    def _load(self, content: bytes | None) -> ConfigFile:
        try:
            version = ConfigFile(self._path) if content is None else self._parsed(content)
        except ValueError as error:
            return self._last_good(f"does not parse: {error}")
        if not self._keeps_copy:
            return version
        # On disk, since the next gate or `explain` is another process.
        with suppress(OSError):
            if content is None:
                self._copy.unlink(missing_ok=True)
            elif content != read_regular(self._copy, MAX_BYTES):
                write_private(self._copy, content)
        return version

    def _last_good(self, cause: str) -> ConfigFile:
        """Return the last version that parsed, with `cause` as its problem."""
        version = self._version
        if not version.digest:
            with suppress(OSError, ValueError), open_regular(self._copy) as copy:
                version = self._parsed(copy.read())
        consequence = "Its last good version holds" if version.digest else "None of it is in force"
        problem = ConfigProblem(self._path, "", f"{cause}. {consequence}.")
        return replace(version, exists=True, problem=problem)

    def _parsed(self, content: bytes) -> ConfigFile:
        document = parse(content, is_foreign=self._is_foreign)
        digest = hashlib.sha256(content).hexdigest()
        return ConfigFile(self._path, exists=True, digest=digest, document=document)


def parse(content: bytes, *, is_foreign: bool = False) -> dict[str, Any]:
    """Return a file's TOML document, or raise `ValueError` with the faulty line."""
    try:
        text = decode(content)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ValueError(f"it is not UTF-8 or UTF-16 (at line {line})") from None
    try:
        return _bounded(text) if is_foreign else tomllib.loads(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except tomllib.TOMLDecodeError as error:
        last_line = len(text.rstrip().split("\n"))
        place = f"(at line {last_line})"
        raise ValueError(str(error).replace("(at end of document)", place)) from None


def _bounded(text: str) -> dict[str, Any]:
    """Parse a file that came with a clone, which must not cost much time or memory."""
    for number, line in enumerate(text.split("\n"), start=1):
        if line.count(".") > _MAX_DOTS:  # the time to parse a dotted key grows with its square
            raise ValueError(f"a line has over {_MAX_DOTS} dots (at line {number})")
    document = tomllib.loads(text)
    values = list(_values(document))
    if len(values) > _MAX_VALUES:
        raise ValueError(f"it holds over {_MAX_VALUES} values")
    growths = (growth(value) for value in values if isinstance(value, str))
    if sum(each for each in growths if each <= MAX_GROWTH) > 5 * MAX_GROWTH:
        raise ValueError("its regexes together repeat too much")
    return document


def _values(value: object) -> Iterator[object]:
    yield value
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for inner in value:
            yield from _values(inner)
