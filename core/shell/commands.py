"""What the reader gives: commands, with their words expanded as far as they can be known."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from bouncer.core.calls import UNKNOWN, Span


@dataclass(frozen=True, slots=True)
class Value:
    """A word after expansion. `UNKNOWN` stands in `text` for what cannot be known."""

    text: str
    span: Span
    is_glob: bool = False
    contents: str | None = None
    """When it names the pipe of a `<( )`, what can be read from that."""
    producers: tuple[Command, ...] = field(default=(), repr=False)
    """The commands whose output became part of it."""


@dataclass(frozen=True, slots=True)
class Redirect:
    """For a heredoc or here-string, `target` is the text that it feeds in."""

    descriptor: str
    operator: str
    target: Value

    @property
    def is_heredoc(self) -> bool:
        return self.operator.startswith("<<")

    @property
    def is_stdin(self) -> bool:
        return self.operator.startswith("<") and self.descriptor in ("", "0")


@dataclass(frozen=True, slots=True, eq=False)
class Command:
    """One simple command. `env rm x` gives two, `env` and `rm`, which share a text and a span.

    A command has no words when it only assigns or redirects.
    """

    words: tuple[Value, ...]
    assignments: Mapping[str, Value]
    redirects: tuple[Redirect, ...]
    stdin: Value | None
    """What a pipe, a heredoc or a redirect feeds it."""
    cwd: str
    text: str
    span: Span
    host: str = ""
    """The other machine or the container that it runs in, whose paths are not this machine's."""
    runner: Command | None = field(default=None, repr=False)
    """The wrapper, shell or interpreter that runs it. None if it stands on the line itself."""

    @property
    def program(self) -> str:
        """The program's name without its folder, in lower case since macOS ignores case."""
        return self.words[0].text.rpartition("/")[2].lower() if self.words else ""

    @property
    def args(self) -> tuple[Value, ...]:
        return self.words[1:]

    @property
    def upstream(self) -> tuple[Command, ...]:
        """The commands whose output it reads: in a pipeline, the stage before it."""
        return self.stdin.producers if self.stdin else ()


@dataclass(frozen=True, slots=True)
class Line:
    """Every command that a line could run, each after those that it depends on."""

    commands: tuple[Command, ...]
    wanted: tuple[str, ...] = ()
    """The absolute paths of the scripts that it runs, and whose text was not known."""

    def downstream(self, command: Command) -> tuple[Command, ...]:
        """The commands that read its output: in a pipeline, the stage after it."""
        return tuple(other for other in self.commands if command in other.upstream)


def origins(values: Iterable[Value], limit: int = 32) -> list[Command]:
    """The nearest commands whose output went into `values`, directly or down a pipeline."""
    found: list[Command] = []
    pending = [producer for value in values for producer in value.producers[:limit]]
    while pending and len(found) < limit:
        found.append(pending.pop())
        pending += found[-1].upstream[:limit]
    return found


def absolute(path: str, cwd: str) -> str:
    """`path` from the root. If its start is not known, then neither is the result's."""
    return path if path.startswith(("/", UNKNOWN)) else posixpath.join(cwd, path)
