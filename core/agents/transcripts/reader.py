"""Reading a transcript line by line. All of it blocks, so the gate does it in a thread."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO, Self

from bouncer.core.agents import AGENTS
from bouncer.core.agents.base import Environment, Json
from bouncer.core.agents.transcripts.claude import ClaudeDialect
from bouncer.core.agents.transcripts.codex import CodexDialect
from bouncer.core.agents.transcripts.dialect import Dialect, Usage
from bouncer.core.agents.transcripts.pi import PiDialect
from bouncer.core.calls import Event
from bouncer.core.errors import Problem
from bouncer.core.util.files import open_regular

MAX_LINE = 64 * 1024 * 1024

_DIALECTS: tuple[type[Dialect], ...] = (CodexDialect, ClaudeDialect, PiDialect)
_LINES_TO_RECOGNISE = 200
_TAILS = (1 << 17, 1 << 21, 1 << 24)
# What an entry raises when it is JSON, but not in the shape that its type promises.
_MISSHAPEN = (AttributeError, KeyError, TypeError, ValueError, RecursionError, Problem)


class Transcript:
    """A reader of one transcript, which may be missing, damaged or still growing."""

    def __init__(
        self, path: str | Path, offset: int = 0, environment: Environment | None = None
    ) -> None:
        self.path = str(path)
        self.offset = offset
        """Where the next reading starts."""
        self.damaged = 0
        """How many lines have been skipped."""
        self._environment = environment or {"HOME": str(Path.home())}
        self._dialect: Dialect | None = None

    @classmethod
    def tail(cls, path: str | Path, size: int) -> Self:
        """Return a reader that starts at the last `size` bytes of the file."""
        with suppress(OSError, ValueError):
            return cls(path, max(0, os.stat(path).st_size - size))
        return cls(path)

    @property
    def agent(self) -> str | None:
        """The agent that wrote it, or None until a reading has found that out."""
        return self._dialect.agent if self._dialect else None

    @property
    def usage(self) -> Usage | None:
        """The latest figures in what has been read."""
        return self._dialect.usage if self._dialect else None

    def events(self) -> Iterator[Event]:
        """Yield the events written since the last reading, and move `offset` past them."""
        with suppress(OSError), open_regular(self.path) as file:
            if self.offset > os.fstat(file.fileno()).st_size:  # it was written anew
                self.offset, self._dialect = 0, None
            self._dialect = self._dialect or self._recognise(file)
            if self._dialect:
                yield from self._read(file, self._dialect)

    def _read(self, file: BinaryIO, dialect: Dialect) -> Iterator[Event]:
        file.seek(self.offset)
        for line in _lines(file):
            entry = _entry(line)
            if entry is None and not line.endswith(b"\n"):
                return  # the agent is still writing it
            events: list[Event] = []
            try:
                if entry:
                    events.extend(dialect.read(entry))
                elif entry is None and not line.isspace():
                    self.damaged += 1
            except _MISSHAPEN:
                self.damaged += 1
            yield from events
            self.offset = file.tell()

    def _recognise(self, file: BinaryIO) -> Dialect | None:
        """Return the dialect of the first entry that shows one, or None.

        That entry also says whose session it is, and where.
        """
        for entry in filter(None, map(_entry, islice(_lines(file), _LINES_TO_RECOGNISE))):
            for kind in _DIALECTS:
                if kind.recognises(entry):
                    dialect = kind(self.path, self._environment)
                    with suppress(*_MISSHAPEN):
                        list(dialect.read(entry))
                    return dialect
        return None


def latest_usage(path: str | Path) -> Usage | None:
    """Return a transcript's latest usage, reading only as much of its end as that takes."""
    for size in _TAILS:
        transcript = Transcript.tail(path, size)
        is_whole = transcript.offset == 0
        for _ in transcript.events():
            pass
        if transcript.usage or is_whole:
            return transcript.usage
    return None


def find_transcripts(environment: Environment) -> Iterator[Path]:
    """Yield every agent's transcripts, in the folders that the environment gives them."""
    for kind in _DIALECTS:
        folder = AGENTS[kind.agent].folder(environment)
        for pattern in kind.stored_at:
            yield from sorted(folder.glob(pattern))


def _lines(file: BinaryIO) -> Iterator[bytes]:
    """Yield each line. One that is too long to hold is cut short, and so reads as damaged."""
    while line := file.readline(MAX_LINE):
        if len(line) == MAX_LINE:
            while line and not line.endswith(b"\n"):
                line = file.readline(MAX_LINE)
            line = b"{" + line[-1:]
        yield line


def _entry(line: bytes) -> Json | None:
    try:
        entry = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return entry if isinstance(entry, dict) else None
