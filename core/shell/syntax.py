"""The tree that the parser builds. It keeps what decides which commands run, and with what."""

from __future__ import annotations

from dataclasses import dataclass

from bouncer.core.calls import Span


@dataclass(frozen=True, slots=True)
class Text:
    value: str
    quoted: bool


@dataclass(frozen=True, slots=True)
class Variable:
    """`$name` or `${name}`, with the expansions in any fallback, as in `${name:-fallback}`."""

    name: str
    quoted: bool
    operator: str = ""
    fallback: tuple[Part, ...] = ()


@dataclass(frozen=True, slots=True)
class Substitution:
    """`$( )` or backticks; `<( )` and `>( )` stand for a file instead of the output."""

    body: Node
    quoted: bool
    as_file: bool = False


@dataclass(frozen=True, slots=True)
class Computed:
    """Arithmetic, an array or a string operation: not evaluated, but its parts may run commands."""

    parts: tuple[Part, ...]


Part = Text | Variable | Substitution | Computed


@dataclass(frozen=True, slots=True)
class Word:
    parts: tuple[Part, ...]
    span: Span


@dataclass(slots=True)
class Redirection:
    """For a heredoc, `target` is the delimiter until the parser reaches the body."""

    descriptor: str
    operator: str
    target: Word


@dataclass(frozen=True, slots=True)
class Simple:
    assignments: tuple[Word, ...]
    words: tuple[Word, ...]
    redirections: tuple[Redirection, ...]
    text: str
    span: Span


@dataclass(frozen=True, slots=True)
class Pipeline:
    stages: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Sequence:
    """Commands joined by `;`, `&&`, `||` or newlines. Any of them may run."""

    steps: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Compound:
    """Control flow, a group or a subshell: the words that it expands and the bodies it may run."""

    steps: tuple[Node | Word, ...]
    subshell: bool = False
    loop_variable: str | None = None


@dataclass(frozen=True, slots=True)
class Redirected:
    """A compound command with redirections of its own."""

    body: Node
    redirections: tuple[Redirection, ...]
    text: str
    span: Span


@dataclass(frozen=True, slots=True)
class Branch:
    """Runs only on some condition."""

    body: Node


@dataclass(frozen=True, slots=True)
class Function:
    name: str
    body: Node
    size: int


Node = Simple | Pipeline | Sequence | Compound | Redirected | Branch | Function
