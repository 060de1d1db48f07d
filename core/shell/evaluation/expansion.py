"""Turn a parsed word into the values that a program would be given."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from bouncer.core.calls import UNKNOWN, Span
from bouncer.core.shell.commands import Command, Value, joined_by
from bouncer.core.shell.evaluation import strings
from bouncer.core.shell.evaluation.braces import expand_braces
from bouncer.core.shell.evaluation.output import output_of
from bouncer.core.shell.evaluation.scope import NOT_KNOWN, Scope
from bouncer.core.shell.parsing.source import MAX_WORK, Budget
from bouncer.core.shell.parsing.tree import (
    Array,
    Computed,
    Node,
    Parameter,
    Part,
    Redirection,
    Substitution,
    Text,
    Variable,
    Word,
)

_GLOB = re.compile(r"[*?]|\[.")
_SPECIAL = re.compile(r"[*?[{~]")
_TILDE = re.compile(r"((?:\w+\+?=)?)~([\w.+-]*)(?=/|\Z)")
_COST_OF_A_WORD = 8  # as much work as this many characters
EMPTY = Value("", Span(0, 0))


class Piece(NamedTuple):
    """One expanded part of a word."""

    text: str
    quoted: bool
    producers: tuple[Command, ...] = ()
    contents: str | None = None
    is_glob: bool = False
    """It stands for what a pattern matched, which quoting does not undo."""
    splits: bool = False
    """It is an unquoted expansion, so `$IFS` splits it into several words."""
    ends_word: bool = False
    """It is the blank between two elements of an array, in zsh."""


class Expander:
    """Expands words in one scope. `run` reads a substitution's body and gives its commands."""

    def __init__(
        self, scope: Scope, budget: Budget, run: Callable[[Node], tuple[Command, ...]]
    ) -> None:
        self.scope = scope
        self._budget = budget
        self._run = run
        self.sinks: list[Node] | None = None
        """If a list, it gathers the bodies of `>( )`, to be read once their input is known."""
        self._outputs: dict[int, Piece] = {}
        self._alternatives: dict[str, tuple[Value, ...]] = {}
        self._assumed: dict[str, Value] = {}

    def other_readings(self) -> Iterator[None]:
        """Yield once for each other value that a variable expanded so far may have.

        Until the next yield, that variable expands to that value.
        """
        for key, values in list(self._alternatives.items()):
            for value in values:
                self._assumed = {key: value}
                yield

    def one(self, word: Word) -> Value:
        """Expand a word without splitting it, as in an assignment or a heredoc."""
        match word.parts:
            case (Text(name), Array(words)):
                elements = tuple([value for each in words for value in self.many(each)])
                return Value(name + UNKNOWN, word.span, elements=elements)
        return joined(self._pieces(word.parts), word.span)

    def targets(self, redirection: Redirection) -> list[Value]:
        """Expand the word after a redirection's operator."""
        return [self.one(redirection.target)]

    def command_name(self, word: Word) -> Iterator[Value]:
        """Expand a command's first word."""
        return self.many(word)

    def many(self, word: Word) -> Iterator[Value]:
        """Expand a word into arguments: with its braces, and split where it is not quoted."""
        part = word.parts[0] if len(word.parts) == 1 else None
        # Most words are plain text.
        if isinstance(part, Text) and (part.quoted or not _SPECIAL.search(part.value)):
            yield Value(part.value, word.span, producers=self._filling(part.value))
            return
        if isinstance(part, Variable) and part.quoted and "@" in (part.name, part.subscript):
            elements = self._elements(part)
            if elements is not None:
                yield from elements
                return
        for parts in expand_braces(word.parts, self._budget):
            yield from self._fields(self._pieces(parts), word.span)

    def _fields(self, pieces: list[Piece], span: Span) -> Iterator[Value]:
        """Yield the words that the pieces form once the unquoted ones are split."""
        field: list[Piece] = []
        for piece in pieces:
            if piece.ends_word:
                if field:
                    yield joined(field, span)
                field = []
                continue
            if not piece.splits:
                if piece.quoted or piece.text:
                    field.append(piece)
                continue
            texts = self.scope.separators.split(piece.text, maxsplit=MAX_WORK)
            self._budget.spend(_COST_OF_A_WORD * len(texts))
            for index, text in enumerate(texts):
                if index and field:
                    yield joined(field, span)
                    field = []
                if text:
                    field.append(piece._replace(text=text))
        if field:
            yield joined(field, span)

    def _pieces(self, parts: tuple[Part, ...]) -> list[Piece]:
        pieces = self._pieces_of(parts)
        self._budget.copy(sum([len(piece.text) for piece in pieces]))
        first = parts[0] if parts else None
        if isinstance(first, Text) and not first.quoted:
            if first.value.endswith("=") and len(parts) > 1 and isinstance(parts[1], Text):
                pieces[1:2] = self._with_tilde(pieces[1])
            else:
                pieces[:1] = self._with_tilde(pieces[0])
        return pieces

    def _pieces_of(self, parts: tuple[Part, ...]) -> list[Piece]:
        return [self._piece(part) for part in parts]

    def _with_tilde(self, piece: Piece) -> list[Piece]:
        if piece.quoted or not (tilde := _TILDE.match(piece.text)):
            return [piece]
        variable = {"": "HOME", "+": "PWD", "-": "OLDPWD"}.get(user := tilde[2])
        home = self.scope.value(variable or "HOME").text
        if not variable and user != posixpath.basename(home):
            home = "/root" if user == "root" else f"/home/{user}"
        return [Piece(tilde[1] + home, True), piece._replace(text=piece.text[tilde.end() :])]

    def _piece(self, part: Part) -> Piece:
        match part:
            case Text(text, quoted):
                return Piece(text, quoted, self._filling(text))
            case Variable(_, quoted):
                value = self._variable(part)
                self._budget.spend(len(value.producers))
                return Piece(
                    value.text, quoted, value.producers, is_glob=value.is_glob, splits=not quoted
                )
            case Parameter(variable):  # in a function of zsh's, which `emulate sh` calls
                inside = (*part.inner, *variable.operand, *chain(*part.subscripts))
                return Piece(UNKNOWN, True, self._producers(inside))
            case Computed(parts):
                return Piece(UNKNOWN, True, self._producers(parts))
            case Array(words):
                return Piece(UNKNOWN, True, self._producers(p for w in words for p in w.parts))
            case Substitution():
                if id(part) not in self._outputs:  # braces repeat a part, which is still read once
                    self._outputs[id(part)] = self._substituted(part)
                return self._outputs[id(part)]

    def _substituted(self, part: Substitution) -> Piece:
        if part.is_written_to and self.sinks is not None:
            self.sinks.append(part.body)
            return Piece(UNKNOWN, True, contents=UNKNOWN)
        commands = self._run(part.body)
        output = output_of(commands, self._budget, self.scope)
        if part.as_file:
            return Piece(UNKNOWN, True, commands, contents=output)
        text = output.replace("\0", "").rstrip("\n")
        return Piece(text, part.quoted, commands, splits=not part.quoted)

    def _variable(self, part: Variable) -> Value:
        if (elements := self._elements(part)) is not None:
            return joined_by(" ", elements or (EMPTY,))
        value = self._looked_up(part)
        if not part.operator:
            return value
        operand = self._pieces(part.operand)
        result = self._operated(part, value, operand)
        producers = (*value.producers, *(p for piece in operand for p in piece.producers))
        return replace(result, producers=producers)

    def _operated(self, part: Variable, value: Value, operand: list[Piece]) -> Value:
        """Apply the operator of `${name:-word}`, `${name#pattern}` and the like."""
        given = joined(operand, value.span)
        is_set = bool(value.text or ":" not in part.operator) and not self.scope.is_unset(part.name)
        match part.operator.removeprefix(":"):
            case "?":
                return value if value.text else NOT_KNOWN
            case "+":
                return given if is_set else EMPTY
            case "-" | "=":
                if is_set and value.is_unknown and given.text and not given.is_unknown:
                    value = self._either(part.name + part.operator, value, (given,))
                if "=" in part.operator:
                    self.scope.assign(part.name, value if is_set else given, or_else=(given,))
                return value if is_set else given
        if value.is_glob or "@" in (part.name, part.subscript):
            return NOT_KNOWN
        pattern, replacement = _pattern_and_replacement(operand, part.operator)
        if len(value.text) < MAX_WORK // 64:  # a longer one is not operated on
            self._budget.spend(len(value.text))
        return replace(value, text=strings.operate(value.text, part.operator, pattern, replacement))

    def _looked_up(self, part: Variable) -> Value:
        name = self.scope.value(part.name).text if part.is_indirect else part.name
        value = self._either(name, self.scope.value(name), self.scope.alternatives(name))
        if part.subscript in ("", "0", "@", "*"):
            return value
        index, elements = int(part.subscript), value.elements or ()
        return elements[index] if -len(elements) <= index < len(elements) else NOT_KNOWN

    def _elements(self, part: Variable) -> tuple[Value, ...] | None:
        """Return all that `$@`, `${name[@]}` or a slice stands for, or None if unknown."""
        if part.is_indirect or part.operator not in ("", ":"):
            return None
        if part.name in ("@", "*"):
            elements = self.scope.parameters
            if elements is not None and part.operator:
                elements = (self.scope.value("0"), *elements)
        else:
            elements = self._looked_up(part).elements if part.subscript in ("@", "*") else None
        if elements is None:
            return None
        self._budget.spend(_COST_OF_A_WORD * len(elements))
        self._budget.copy(sum([len(element.text) for element in elements]))
        if not part.operator:
            return elements
        chosen = strings.sliced(elements, "".join(p.text for p in self._pieces(part.operand)))
        return None if chosen is None else tuple(chosen)

    def _either(self, key: str, value: Value, others: tuple[Value, ...]) -> Value:
        """Return the value assumed for `key`, and keep the `others` for `other_readings`."""
        if others:
            self._alternatives[key] = others
        return self._assumed.get(key, value)

    def _filling(self, text: str) -> tuple[Command, ...]:
        """Return the commands whose output is the unknown part of `text`, if it has one."""
        if UNKNOWN not in text:
            return ()
        self._budget.spend(len(self.scope.filled_by))
        return self.scope.filled_by

    def _producers(self, parts: Iterable[Part]) -> tuple[Command, ...]:
        return tuple(
            command for piece in self._pieces_of(tuple(parts)) for command in piece.producers
        )


def _pattern_and_replacement(operand: list[Piece], operator: str) -> tuple[str, str]:
    pattern = ""
    for index, piece in enumerate(operand):
        if operator.startswith("/") and not piece.quoted and "/" in piece.text:
            before, _, after = piece.text.partition("/")
            return pattern + before, after + "".join(p.text for p in operand[index + 1 :])
        pattern += strings.literal(piece.text) if piece.quoted else piece.text
    return pattern, ""


def joined(pieces: list[Piece], span: Span) -> Value:
    """Return the one word that the pieces form."""
    return Value(
        "".join([piece.text for piece in pieces]),
        span,
        is_glob=any(p.is_glob or (not p.quoted and _GLOB.search(p.text)) for p in pieces),
        contents=pieces[0].contents if len(pieces) == 1 else None,
        producers=tuple([command for piece in pieces for command in piece.producers]),
    )
