"""The half of the parser that reads words: quoting, and every place a substitution can hide."""

import re
from abc import ABC, abstractmethod
from itertools import accumulate
from typing import Self

from bouncer.core.shell.escapes import unescape
from bouncer.core.shell.parsing.cursor import JOIN, NAME, PLAIN, Cursor, joined, spelled
from bouncer.core.shell.parsing.tree import Computed, Node, Part, Substitution, Text, Variable, Word

_PLAIN = re.compile(PLAIN + "+")
_PROCESS = re.compile(spelled("<(", ">("))
_PARENTHESIS = re.compile(JOIN + r"\(")
_ANSI_C = re.compile(rf"\${JOIN}'([^'\\]*(?:\\.[^'\\]*)*)'", re.DOTALL)
_BACKTICKS = re.compile(r"`([^`\\]*(?:\\.[^`\\]*)*)`", re.DOTALL)
_PARAMETER = re.compile(rf"{JOIN}({NAME}|[0-9@*#?$!-])")
_BRACED_NAME = re.compile(
    r"(?P<indirect>!?)(?P<name>[A-Za-z_]\w*|[0-9]+|[@*])(?:\[(?P<subscript>[@*]|-?[0-9]{1,9})\])?"
    r"(?:(?=\})|(?P<operator>:?[-=?+]|##?|%%?|/[/#%]?|\^\^?|,,?|:))",
    re.ASCII,
)
_ESCAPED = re.compile(r"\\(.)", re.DOTALL)
_COMMAND_IN_BRACES = re.compile(rf"{JOIN}[ \t\n|]")
_IN_QUOTES = re.compile(r'(?:[^"\\$`]+|\\[^"\\$`\n])+')
_IN_HEREDOC = re.compile(r"(?:[^\\$`]+|\\[^\\$`\n])+")
_IN_BRACKETS = re.compile(r"""(?:[^][(){}<>'"\\$`]+|\\.)+""", re.DOTALL)
_SPLIT_SUBSTITUTION = re.compile(rf'\$(?:{JOIN}")+{JOIN}\(')
_COUNTED = re.compile(r"""[()]|\\.|'[^']*'?|"(?:[^"\\]|\\.)*+"?""", re.DOTALL)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


def _is_balanced(text: str) -> bool:
    """Return whether the parentheses match, by bash's own test for arithmetic.

    That test knows quotes, but not heredocs, comments or `case`.
    """
    depths = [0, *accumulate({"(": 1, ")": -1}.get(mark, 0) for mark in _COUNTED.findall(text))]
    return min(depths) == depths[-1] == 0


def _unescaped(text: str) -> list[Text]:
    pieces = _ESCAPED.split(joined(text))
    return [Text(piece, quoted=bool(index % 2)) for index, piece in enumerate(pieces) if piece]


class WordParser(Cursor, ABC):
    @abstractmethod
    def script(self) -> Node:
        """Read all of the text as commands."""

    @abstractmethod
    def commands_to_paren(self) -> Node:
        """Read the commands of a substitution, and its closing parenthesis."""

    def word(self, *, extglob: bool = False) -> Word | None:
        start = self.position
        parts = self.word_parts(extglob=extglob)
        return Word(tuple(parts), self.span_from(start)) if parts else None

    def word_parts(self, *, extglob: bool = False) -> list[Part]:
        parts: list[Part] = []
        while True:
            plain = self.take(_PLAIN)
            if plain:
                parts.append(Text(plain[0], quoted=False))
            self.check_size()
            match self.char:
                case "\\":
                    parts += self._escaped()
                case "'":
                    parts.append(Text(self._single_quoted(), quoted=True))
                case '"':
                    parts += self._double_quoted()
                case "`":
                    parts.append(self._backticks(quoted=False, in_double_quotes=False))
                case "$":
                    parts += self._unquoted_dollar()
                case "<" | ">" as opener if self.take(_PROCESS):
                    parts.append(self._process(opener))
                case "(" if extglob and plain and plain[0][-1] in "?*+@!":
                    parts.append(self.bracketed("("))
                case _:
                    return parts

    def bracketed(self, opener: str) -> Computed:
        """Read a subscript or a pattern group, brackets included."""
        self.accept(opener)
        return Computed(self._up_to_closer(opener, quoted=False, processes=True))

    def arithmetic(self) -> Computed | None:
        """Read on from `((`. Return None if they were two subshells, and one has closed."""
        parts = self._up_to_closer("(", quoted=True, processes=False)
        return Computed(parts) if self.accept(")") else None

    def live_text(self, text: str, start: int) -> tuple[Part, ...]:
        """Read `text`, which was just passed, as a heredoc's body: quotes protect nothing in it."""
        if "$" not in text and "`" not in text and "\\" not in text:
            return (Text(text, quoted=True),)
        return tuple(self._nested(text, start)._expanding_text(_IN_HEREDOC))

    def _nested(self, text: str, start: int) -> Self:
        return type(self)(self.source.nested(text, self.span_from(start)), self.budget)

    def _escaped(self) -> list[Part]:
        escaped = self.text[self.position + 1 : self.position + 2]
        self.position += 1 + len(escaped)
        return [] if escaped == "\n" else [Text(escaped or "\\", quoted=True)]

    def _single_quoted(self) -> str:
        start = self.position
        end = self.text.find("'", start + 1)
        if end < 0:
            self.fail("this `'` is never closed")
        self.position = end + 1
        return self.text[start + 1 : end]

    def _ansi_c_quoted(self) -> str | None:
        start = self.position
        if match := self.take(_ANSI_C):
            return unescape(match[1]).partition("\0")[0]
        if self.accept("$'"):
            self.fail("this `$'` is never closed", start)
        return None

    def _double_quoted(self) -> list[Part]:
        start = self.position
        self.position += 1
        parts = self._expanding_text(_IN_QUOTES)
        if not self.accept('"'):
            self.fail('this `"` is never closed', start)
        return parts or [Text("", quoted=True)]

    def _expanding_text(self, literal: re.Pattern[str]) -> list[Part]:
        parts: list[Part] = []
        in_heredoc = literal is _IN_HEREDOC
        while True:
            start = self.position
            if text := self.take(literal):
                parts.append(Text(text[0], quoted=True))
            elif self.char == "\\":
                parts += self._escaped()
            elif self.char == "$":
                parts.append(self._dollar(quoted=True))
            elif self.char == "`":
                parts.append(
                    self._backticks(quoted=True, in_double_quotes=None if in_heredoc else True)
                )
            else:
                return parts
            if in_heredoc:
                self.in_heredocs = self.position
                self.budget.spend(1 if text else self.position - start)
            self.check_size()

    def _unquoted_dollar(self) -> list[Part]:
        if (text := self._ansi_c_quoted()) is not None:
            return [Text(text, quoted=True)]
        if self.accept('$"'):
            self.position -= 1
            return self._double_quoted()
        return [self._dollar(quoted=False)]

    def _dollar(self, *, quoted: bool) -> Part:
        self.position += 1
        if parameter := self.take(_PARAMETER):
            return Variable(joined(parameter[1]), quoted)
        if self.accept("{"):
            return self._braces(quoted)
        if self.accept("["):
            return Computed(self._up_to_closer("[", quoted=True, processes=False))
        if not self.accept("("):
            return Text("$", quoted)
        start = self.position
        if not self.accept("("):
            return Substitution(self.commands_to_paren(), quoted)
        if arithmetic := self.arithmetic():
            if not _is_balanced(self.text[start + 1 : self.position - 2]):
                self.fail("bash would run this as a command, not as arithmetic", start)
            return arithmetic
        return Substitution(self._counted(start), quoted)

    def _counted(self, start: int) -> Node:
        """Read the rest of `$((a); b)`, which is no arithmetic.

        Bash finds its end by counting parentheses, and parses it only then.
        """
        self._up_to_closer("(", quoted=True, processes=False)
        self.budget.reread(self.position - start)
        return self._script(self.text[start : self.position - 1], start)

    def _braces(self, quoted: bool) -> Part:
        if _COMMAND_IN_BRACES.match(self.text, self.position):
            self.unexpected("a name after `${`")
        start = self.position
        name = self.take(_BRACED_NAME)
        parts = self._up_to_closer("{", quoted=quoted, processes=True)
        if quoted and (split := _SPLIT_SUBSTITUTION.search(self.text, start, self.position)):
            self.fail("bash drops this quote, and then sees `$(`", split.start())
        if not name:
            return Computed(parts)
        operator, subscript = name["operator"] or "", name["subscript"] or ""
        return Variable(
            name["name"],
            quoted,
            operator=operator,
            operand=parts,
            subscript=subscript,
            is_indirect=bool(name["indirect"]),
        )

    def _backticks(self, *, quoted: bool, in_double_quotes: bool | None) -> Part:
        """Read a substitution in backticks.

        `in_double_quotes` is None where bash versions differ on whether it counts as that.
        """
        start = self.position
        match = self.take(_BACKTICKS)
        if not match:
            self.fail("this backtick is never closed")
        if in_double_quotes is None and '\\"' in match[1]:
            self.fail('`\\"` is ambiguous inside these backticks; use `$( )`', start)
        escapes = r'\\(?:([$`\\"])|\n)' if in_double_quotes else r"\\(?:([$`\\])|\n)"
        return Substitution(self._script(re.sub(escapes, r"\1", match[1]), start), quoted)

    def _script(self, text: str, start: int) -> Node:
        with self.budget:
            return self._nested(text, start).script()

    def _process(self, opener: str) -> Part:
        is_counted = _PARENTHESIS.match(self.text, self.position)
        body = self._counted(self.position) if is_counted else self.commands_to_paren()
        return Substitution(body, quoted=True, as_file=True, is_written_to=opener == ">")

    def _up_to_closer(self, opener: str, *, quoted: bool, processes: bool) -> tuple[Part, ...]:
        """Read past the bracket that closes `opener`, and return what stands before it."""
        start, closer, depth = self.position - 1, _CLOSERS[opener], 1
        parts: list[Part] = []
        with self.budget:
            while depth:
                if text := self.take(_IN_BRACKETS):
                    parts += _unescaped(text[0])
                self.check_size()
                char = self.char
                if not char:
                    self.fail(f"this `{opener}` is never closed", start)
                if char in "'\"$`":
                    parts += self._live_expansion(quoted)
                elif processes and self.take(_PROCESS):
                    if quoted:
                        self.fail("a process substitution is ambiguous inside a quoted `${ }`")
                    parts.append(self._process(char))
                else:
                    if char == closer:
                        depth -= 1
                    elif char == opener and opener != "{":  # the first `}` always closes `${`
                        depth += 1
                    if depth:
                        parts.append(Text(char, quoted=False))
                    self.position += 1
        return tuple(parts)

    def _live_expansion(self, quoted: bool) -> tuple[Part, ...]:
        """Read a quote or an expansion that stands inside brackets.

        There, single quotes hide the closer, but what they hold may still run.
        """
        start = self.position
        if self.char == '"':
            return tuple(self._double_quoted())
        if self.char == "`":
            return (self._backticks(quoted=True, in_double_quotes=None),)
        if self.char == "'":
            return self.live_text(self._single_quoted(), start)
        if (text := self._ansi_c_quoted()) is not None:
            return self.live_text(text, start)
        return (self._dollar(quoted=quoted),)
