"""Turn a parsed word into the values that a program would be given."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from bouncer.core.calls import UNKNOWN, Span
from bouncer.core.shell.braces import expand_braces
from bouncer.core.shell.commands import Command, Value
from bouncer.core.shell.output import output_of
from bouncer.core.shell.scope import Scope
from bouncer.core.shell.source import MAX_WORK, Budget
from bouncer.core.shell.syntax import Computed, Node, Part, Substitution, Text, Variable, Word

_GLOB = re.compile(r"[*?]|\[.")
_SPECIAL = re.compile(r"[*?[{~]")
_BLANKS = re.compile(r"[ \t\n]+")
_TILDE = re.compile(r"((?:\w+\+?=)?)~([\w.+-]*)(?=/|\Z)")


class _Piece(NamedTuple):
    text: str
    quoted: bool
    producers: tuple[Command, ...] = ()
    contents: str | None = None


class Expander:
    """Expands words in one scope. `run` reads a substitution's body and gives its commands."""

    def __init__(
        self, scope: Scope, budget: Budget, run: Callable[[Node], tuple[Command, ...]]
    ) -> None:
        self._scope = scope
        self._budget = budget
        self._run = run
        self._outputs: dict[int, _Piece] = {}

    def one(self, word: Word) -> Value:
        """The word unsplit, as in an assignment or a heredoc."""
        return _joined(self._pieces(word.parts), word.span)

    def many(self, word: Word) -> Iterator[Value]:
        """The word as arguments: braces expanded, and split where it is not quoted."""
        match word.parts:
            case (Text(text, quoted),) if quoted or not _SPECIAL.search(text):  # as most words are
                yield Value(text, word.span)
                return
            case (Variable("@" | "*"),) if (parameters := self._scope.parameters) is not None:
                self._budget.spend(len(parameters))
                yield from parameters
                return
        for parts in expand_braces(word.parts, self._budget):
            field: list[_Piece] = []
            for piece in self._pieces(parts):
                if piece.quoted:
                    field.append(piece)
                    continue
                texts = _BLANKS.split(piece.text, maxsplit=MAX_WORK)
                self._budget.spend(len(texts))
                for index, text in enumerate(texts):
                    if index and field:
                        yield _joined(field, word.span)
                        field = []
                    if text:
                        field.append(_Piece(text, False, piece.producers))
            if field:
                yield _joined(field, word.span)

    def _pieces(self, parts: tuple[Part, ...]) -> list[_Piece]:
        pieces = [self._piece(part) for part in parts]
        self._budget.copy(sum([len(piece.text) for piece in pieces]))
        first = parts[0] if parts else None
        if isinstance(first, Text) and not first.quoted:
            if first.value.endswith("=") and len(parts) > 1 and isinstance(parts[1], Text):
                pieces[1:2] = self._with_tilde(pieces[1])
            else:
                pieces[:1] = self._with_tilde(pieces[0])
        return pieces

    def _with_tilde(self, piece: _Piece) -> list[_Piece]:
        if piece.quoted or not (tilde := _TILDE.match(piece.text)):
            return [piece]
        variable = {"": "HOME", "+": "PWD", "-": "OLDPWD"}.get(user := tilde[2])
        home = self._scope.value(variable or "HOME").text
        if not variable and user != posixpath.basename(home):
            home = "/root" if user == "root" else f"/home/{user}"
        return [_Piece(tilde[1] + home, quoted=True), _Piece(piece.text[tilde.end() :], False)]

    def _piece(self, part: Part) -> _Piece:
        match part:
            case Text(text, quoted):
                return _Piece(text, quoted)
            case Variable(name, quoted, operator, fallback):
                value, producers = self._scope.value(name), self._producers(fallback)
                if operator and not value.text:
                    self._scope.forget(name)
                    return _Piece(UNKNOWN, quoted, producers)
                self._budget.spend(len(value.producers))
                return _Piece(value.text, quoted, value.producers + producers)
            case Computed(parts):
                return _Piece(UNKNOWN, True, self._producers(parts))
            case Substitution(body, quoted, as_file):
                if id(part) not in self._outputs:  # braces repeat a part, which is still read once
                    commands = self._run(body)
                    output = output_of(commands, self._budget)
                    self._outputs[id(part)] = (
                        _Piece(UNKNOWN, quoted, commands, contents=output)
                        if as_file
                        else _Piece(output.rstrip("\n"), quoted, commands)
                    )
                return self._outputs[id(part)]

    def _producers(self, parts: Iterable[Part]) -> tuple[Command, ...]:
        return tuple(command for part in parts for command in self._piece(part).producers)


def _joined(pieces: list[_Piece], span: Span) -> Value:
    return Value(
        "".join([piece.text for piece in pieces]),
        span,
        is_glob=any(not piece.quoted and _GLOB.search(piece.text) for piece in pieces),
        contents=pieces[0].contents if len(pieces) == 1 else None,
        producers=tuple([command for piece in pieces for command in piece.producers]),
    )
