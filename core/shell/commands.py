"""The reader's output: commands, with their words expanded as far as they can be known."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from bouncer.core.calls import UNKNOWN, Span

if TYPE_CHECKING:
    from bouncer.core.shell.evaluation.disk import Disk
    from bouncer.core.shell.evaluation.scope import Scope


@dataclass(frozen=True, slots=True)
class Value:
    """A word after expansion. `UNKNOWN` stands in `text` for what cannot be known."""

    text: str
    span: Span
    is_glob: bool = False
    contents: str | None = None
    """What can be read from it, if it names the pipe of a `<( )`."""
    producers: tuple[Command, ...] = field(default=(), repr=False)
    """The commands whose output became part of it."""
    elements: tuple[Value, ...] | None = None
    """Its elements, if it is an array."""
    file: str = ""
    """The absolute path of the file whose text it is, if it is a file's."""

    @property
    def is_unknown(self) -> bool:
        """Whether nothing of it is known."""
        return UNKNOWN in self.text and not self.text.strip(UNKNOWN + " \n")


@dataclass(frozen=True, slots=True)
class Redirect:
    """An expanded redirection. For a heredoc or here-string, `target` is the text fed in."""

    descriptor: str
    operator: str
    target: Value

    @property
    def is_heredoc(self) -> bool:
        return self.operator.startswith("<<")

    @property
    def is_stdin(self) -> bool:
        return self.operator.startswith("<") and self.descriptor in ("", "0")

    @property
    def is_stdout(self) -> bool:
        return ">" in self.operator and self.descriptor in ("", "1")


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
    in_background: bool = False
    is_implied: bool = False
    """Nobody wrote it: it stands for what its runner does, as `sh -c` does for `os.system`."""
    is_redefined: bool = False
    """The line has made a function or an alias of its name, so its words do not say what runs."""
    forks_itself: bool = False
    """It is a function's call to itself, in a new process and on no condition."""
    place: str = ""
    """Where it stands in one of the project's own tasks, such as `Makefile:12`, if it does."""
    program: str = field(init=False)
    """The program's name without its folder, in lower case since macOS ignores case."""
    args: tuple[Value, ...] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        name = self.words[0].text.rpartition("/")[2] if self.words else ""
        object.__setattr__(self, "program", name.lower().removesuffix(".exe").removesuffix(".cmd"))
        object.__setattr__(self, "args", self.words[1:])

    @property
    def upstream(self) -> tuple[Command, ...]:
        """The commands whose output it reads: in a pipeline, the stage before it."""
        return self.stdin.producers if self.stdin else ()

    @property
    def lineage(self) -> tuple[Command, ...]:
        """This command and its runners, the nearest first."""
        return (self, *self.runner.lineage) if self.runner else (self,)

    def variable(self, name: str, environment: Mapping[str, str]) -> str:
        """Return a variable's text as this command sees it, or "" if it is not set.

        Its own assignments come first, then those of its runners, then `environment`.
        """
        for command in self.lineage:
            if name in command.assignments:
                return command.assignments[name].text
        return environment.get(name, "")

    def running(self, words: Iterable[Value]) -> Command:
        """Return a command with these words, which this one runs."""
        return replace(self, words=tuple(words), runner=self)

    def detached(self) -> Command:
        """Return this command as one that goes on after its runner has returned."""
        return replace(self, in_background=True)

    def implying(self, *words: str | Value) -> Command:
        """Return a command that nobody wrote, and that stands for what this one does."""
        values = tuple(Value(w, self.span) if isinstance(w, str) else w for w in words)
        return replace(self, words=values, runner=self, is_implied=True)


@dataclass(frozen=True, slots=True)
class Code:
    """A program that a shell or an interpreter is given."""

    command: Command
    language: str
    source: Value | None
    """None when it waits for whatever is typed."""
    arguments: tuple[Value, ...] | None = None
    """The program's own arguments, or None if they are not known."""
    in_same_shell: bool = False
    """It can change its caller's variables and folder, as `eval` and `source` do."""
    is_unreadable: bool = False
    is_zsh: bool = False
    """zsh is named to run it. The code of `eval`, `source` and `trap` has its caller's shell."""


@dataclass(frozen=True, slots=True)
class TaskCall:
    """A command that may run one of the project's own tasks, with the state that it starts in."""

    command: Command
    scope: Scope
    disk: Disk
    script: Code | None = None
    """What it runs, if that is a script that was there before. Otherwise it is a task runner."""


@dataclass(frozen=True, slots=True)
class Line:
    """Every command that a line could run, each after those that it depends on."""

    commands: tuple[Command, ...]
    wanted: tuple[str, ...] = ()
    """The absolute paths of the scripts that it runs, and whose text was not known."""
    code: tuple[Code, ...] = ()
    moved: frozenset[int] = frozenset()
    """Where on the line the commands start that carry their caller's span, not their own."""
    tasks: tuple[TaskCall, ...] = ()


def origins(values: Iterable[Value], limit: int = 32) -> list[Command]:
    """Return the nearest commands whose output went into `values`, directly or by a pipe."""
    found: list[Command] = []
    pending = [producer for value in values for producer in value.producers[:limit]]
    while pending and len(found) < limit:
        found.append(pending.pop())
        pending += found[-1].upstream[:limit]
    return found


def joined_by(separator: str, values: Sequence[Value]) -> Value:
    """Join one or more values into one, which keeps all of their producers."""
    return Value(
        separator.join([value.text for value in values]),
        Span(min(v.span.start for v in values), max(v.span.end for v in values)),
        is_glob=any(value.is_glob for value in values),
        producers=tuple(dict.fromkeys(p for value in values for p in value.producers)),
    )


def without_version(program: str) -> str:
    """Return `python` for `python3.11`."""
    return program.rstrip("0123456789.")


def absolute(path: str, cwd: str) -> str:
    """Return `path` joined to `cwd`, unless it is absolute or its start is not known."""
    return path if path.startswith(("/", UNKNOWN)) else posixpath.join(cwd, path)
