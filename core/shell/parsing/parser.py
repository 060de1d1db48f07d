"""A strict parser for bash: it accounts for every character, and refuses what it does not know."""

import re

from bouncer.core.calls import UNKNOWN
from bouncer.core.shell.parsing.cursor import JOIN, NAME, joined, spelled
from bouncer.core.shell.parsing.heredocs import read_body
from bouncer.core.shell.parsing.source import Budget, Source
from bouncer.core.shell.parsing.tree import (
    Array,
    Branch,
    Chain,
    Compound,
    Computed,
    For,
    Function,
    Node,
    Part,
    Pipeline,
    Redirected,
    Redirection,
    Sequence,
    Simple,
    Text,
    Variable,
    While,
    Word,
)
from bouncer.core.shell.parsing.words import WordParser

DECLARATIONS = frozenset({"declare", "export", "local", "readonly", "typeset"})

_TAKE_ARRAYS = DECLARATIONS | {"eval", "let"}
_OPENING_WORDS = frozenset({"{", "[[", "case", "for", "if", "select", "until", "while"})
_CLOSING_WORDS = frozenset({"}", "]]", "do", "done", "elif", "else", "esac", "fi", "in", "then"})
_KEYWORDS = _OPENING_WORDS | _CLOSING_WORDS | {"!", "coproc", "function"}
_CASE_ENDINGS = (";;", ";&", ";;&")
_REDIRECTION = re.compile(
    rf"((?:[0-9]{JOIN})+|\{{{JOIN}{NAME}{JOIN}\}}{JOIN})?"
    rf"({spelled('<<<', '<<-', '<<', '<&', '<>', '>>', '>&', '>|')}|[<>](?!{JOIN}\())"
    rf"|()({spelled('&>>', '&>')})"
)
_NAME = re.compile(rf"{NAME}(?=[ \t])")
_EMPTY_PARENS = re.compile(r"[ \t]*\([ \t]*\)")
_EXPANDS = re.compile(r"[$`(]")
_SUBSCRIPTED = re.compile(rf"{NAME}(?={JOIN}\[)")
_EQUALS = re.compile(rf"{JOIN}(?:\+{JOIN})?=")
_ASSIGNMENT = re.compile(rf"(?:{NAME}|\w*{UNKNOWN}\w*){_EQUALS.pattern}")  # as in `eval "$x=(1)"`


def parse(source: Source, budget: Budget) -> Node:
    """Return the syntax tree of a script, or raise `Unreadable`."""
    return Parser(source, budget).script()


def _literal(word: Word) -> str:
    return "".join(part.value for part in word.parts if isinstance(part, Text))


class Parser(WordParser):
    """The half of the parser that reads commands. Each method moves past what it returns."""

    _test_marks: tuple[str, ...] = ("<", ">")

    def __init__(self, source: Source, budget: Budget) -> None:
        super().__init__(source, budget)
        self._unread_heredocs: list[Redirection] = []
        self._in_substitution = False
        self._extglob = "extglob" in self.text

    def script(self) -> Node:
        if "\0" in self.text:
            self.fail("a NUL character cannot be part of a command", self.text.index("\0"))
        if "<<" not in self.text:  # the size is known already, so a refusal costs nothing
            self.position = len(self.text)
            self.check_size()
            self.position = 0
        body = self._commands()
        if self.char:
            self.unexpected("a command")
        self._read_heredocs()
        self.check_size()
        self.budget.spend(self.position - self.in_heredocs)
        return body

    def commands_to_paren(self) -> Node:
        outer = self._unread_heredocs, self._in_substitution
        self._unread_heredocs, self._in_substitution = [], True
        with self.budget:
            body = self._commands()
        self.expect(")")
        if self._unread_heredocs:
            self.fail("a heredoc's body must come before the `)` of its substitution")
        self._unread_heredocs, self._in_substitution = outer
        return body

    # Lists and pipelines

    def _commands(self) -> Sequence:
        steps: list[Node] = []
        self._skip_newlines()
        while not self._at_end_of_commands():
            chain = self._chain()
            separator = self.operator()
            if separator == "&":
                chain = Compound((chain,), subshell=True, in_background=True)
            steps.append(chain)
            if separator in (";", "&"):
                self.accept(separator)
            elif separator != "\n":
                break
            self._skip_newlines()
        return Sequence(tuple(steps))

    def _at_end_of_commands(self) -> bool:
        operator = self.operator()
        return (
            not self.char or operator in (")", *_CASE_ENDINGS) or self.bare_word() in _CLOSING_WORDS
        )

    def _body(self, closer: str | None = None) -> Sequence:
        body = self._commands()
        if not body.steps:
            self.unexpected("a command")
        if closer:
            self.expect(closer)
        return body

    def _chain(self) -> Node:
        first, rest = self._pipeline(), []
        while (operator := self.operator()) in ("&&", "||"):
            self.accept(operator)
            self._skip_newlines()
            rest.append((operator, self._pipeline()))
        return Chain(first, tuple(rest)) if rest else first

    def _pipeline(self) -> Node:
        is_negated = False
        while (keyword := self.bare_word()) in ("!", "time"):
            is_negated ^= keyword == "!"
            self.accept(keyword)
            self.check_size()
            if keyword == "time":
                self.accept_keyword("-p")
                self.accept_keyword("--")
            if self.operator() in (";", "\n") or not self.char:
                return Sequence(())
        stages = [self._command()]
        while (operator := self.operator()) in ("|", "|&"):
            self.accept(operator)
            self._skip_newlines()
            stages.append(self._command())
        pipeline = Pipeline(tuple(stages)) if len(stages) > 1 else stages[0]
        return Compound((pipeline,), keyword="!") if is_negated else pipeline

    def _skip_newlines(self) -> None:
        while self.operator() == "\n":
            self.position += 1
            self.check_size()
            self._read_heredocs()

    # Commands

    def _command(self) -> Node:
        keyword = self.bare_word()
        if keyword in _OPENING_WORDS or self.char == "(":
            return self._compound_command()
        if keyword in _CLOSING_WORDS or keyword == "!":
            self.unexpected("a command")
        if keyword == "function":
            self.accept(keyword)
            name = self._required_word("a function name")
            self.take(_EMPTY_PARENS)
            return self._function(name)
        if keyword == "coproc":
            return self._coprocess()
        return self._simple_command()

    def _simple_command(self) -> Node:
        self.budget.count("read")
        start = end = self.position
        assignments: list[Word] = []
        words: list[Word] = []
        redirections: list[Redirection] = []
        declares = self.bare_word() in _TAKE_ARRAYS
        while True:
            if redirection := self._redirection():
                redirections.append(redirection)
            elif not words and (
                assignment := self._assignment(after_redirection=bool(redirections))
            ):
                assignments.append(assignment)
            elif word := self._argument(declares):
                words.append(word)
            else:
                break
            end = self.position
            self.skip_blanks()
        if end == start:
            self.unexpected("a command")
        if redirections and words and _literal(words[0]) in _KEYWORDS:
            # In `$( )` bash moves the redirections to the end, and then reads the text again.
            self.fail("a keyword cannot follow a redirection", start)
        if self.char == "(":
            if assignments or redirections or len(words) > 1 or not self.take(_EMPTY_PARENS):
                self.fail("this `(` must be quoted")
            return self._function(words[0])
        return Simple(
            tuple(assignments),
            tuple(words),
            tuple(redirections),
            self.text[start:end],
            self.source.locate(start, end),
        )

    def _argument(self, declares: bool) -> Word | None:
        if declares and _ASSIGNMENT.match(self.text, self.position):
            return self._assignment(after_redirection=False)
        return self.word(extglob=self._extglob)

    def _assignment(self, *, after_redirection: bool) -> Word | None:
        start = self.position
        parts: list[Part]
        if name := self.take(_ASSIGNMENT):
            parts = [Text(joined(name[0]), quoted=False)]
        elif name := self.take(_SUBSCRIPTED):
            parts = [Text(joined(name[0]), quoted=False), self.bracketed("[")]
            if after_redirection or not self.take(_EQUALS):
                self.fail("a command cannot start with `name[`, unless it assigns", start)
            parts.append(Text("=", quoted=False))
        else:
            return None
        if self.accept("("):
            parts.append(self._array())
        return Word((*parts, *self.word_parts()), self.span_from(start))

    def _array(self) -> Array:
        elements: list[Word] = []
        while self.operator() != ")":
            start = self.position
            if self.char == "\n":
                if self._unread_heredocs:
                    self.fail("a heredoc's body cannot start inside an array")
                self._skip_newlines()
            elif self.char == "[":
                keyed = Computed((self.bracketed("["), *self.word_parts()))
                elements.append(Word((keyed,), self.span_from(start)))
            else:
                elements.append(self._required_word("an array element or `)`"))
        self.accept(")")
        return Array(tuple(elements))

    def _required_word(self, wanted: str, *, extglob: bool = False) -> Word:
        self.skip_blanks()
        return self.word(extglob=extglob or self._extglob) or self.unexpected(wanted)

    def _function(self, name: Word) -> Function:
        self._skip_newlines()
        start = self.position
        return Function(_literal(name), self._compound_command(), self.position - start)

    def _coprocess(self) -> Node:
        self.accept("coproc")
        start = self.position
        if self.bare_word() not in _OPENING_WORDS:
            self.take(_NAME)
        if self.bare_word() in _OPENING_WORDS or self.char == "(":
            return Compound((self._compound_command(),), subshell=True, in_background=True)
        self.position = start
        self.skip_blanks()
        return Compound((self._simple_command(),), subshell=True, in_background=True)

    # Redirections

    def _redirection_operator(self) -> tuple[str, str] | None:
        """Read the start of a redirection, and return its descriptor and operator."""
        match = self.take(_REDIRECTION)
        return (joined(match[1] or ""), joined(match[2] or match[4])) if match else None

    def _redirection(self) -> Redirection | None:
        if not (opening := self._redirection_operator()):
            return None
        descriptor, operator = opening
        self.skip_blanks()
        start = self.position
        if operator in ("<&", ">&") and self.accept("-"):  # a token of its own: `>&-x` runs x
            target = Word((Text("-", quoted=False),), self.span_from(start))
        else:
            target = self._required_word(f"a word after `{operator}`")
        if operator == ">&" and _EXPANDS.search(_literal(target)):
            self.fail("bash expands the word after `>&` twice; use `&>`", start)
        redirection = Redirection(descriptor, operator, target)
        if operator in ("<<", "<<-"):
            if not all(isinstance(part, Text) for part in target.parts):
                self.fail("a heredoc's delimiter must be plain text", start)
            self._unread_heredocs.append(redirection)
        return redirection

    def _read_heredocs(self) -> None:
        """Read the bodies of the heredocs that the last line opened."""
        heredocs, self._unread_heredocs = self._unread_heredocs, []
        for heredoc in heredocs:
            start = self.position
            quoted = any(isinstance(part, Text) and part.quoted for part in heredoc.target.parts)
            body, self.position = read_body(
                self.text,
                start,
                _literal(heredoc.target),
                quoted=quoted,
                strip_tabs=heredoc.operator == "<<-",
                in_substitution=self._in_substitution,
            )
            if heredoc is not heredocs[-1] and self.char and self.text[self.position - 1] != "\n":
                self.fail("this heredoc's delimiter must stand on a line of its own")
            self.in_heredocs += self.position - start
            parts = (Text(body, quoted=True),) if quoted else self.live_text(body, start)
            heredoc.target = Word(parts, self.span_from(start))

    # Compound commands

    def _compound_command(self) -> Node:
        keyword = self.bare_word() or self.operator()
        if keyword not in _OPENING_WORDS and keyword != "(":
            self.unexpected("`{`")
        return self._opened_by(keyword)

    def _opened_by(self, keyword: str) -> Node:
        """Read the compound command that starts here with `keyword`, and its redirections."""
        start = self.position
        self.accept(keyword)
        with self.budget:
            body = self._compound(keyword)
        redirections = []
        end = self.position
        self.skip_blanks()
        while redirection := self._redirection():
            redirections.append(redirection)
            end = self.position
            self.skip_blanks()
        if redirections:
            text, span = self.text[start:end], self.source.locate(start, end)
            body = Redirected(body, tuple(redirections), text, span)
        return body if keyword in ("{", "(") else Branch(body)

    def _compound(self, keyword: str) -> Node:
        start = self.position
        match keyword:
            case "(":
                return self._parenthesised()
            case "{":
                return Compound((self._body("}"),))
            case "[[":
                return self._test()
            case "if":
                return self._if()
            case "case":
                return self._case()
            case "while" | "until":
                condition, body = self._body("do"), self._body("done")
                return While(condition, body, self.position - start, keyword == "until")
            case _:
                return self._for()

    def _parenthesised(self) -> Compound:
        start = self.position
        if self.accept("("):
            if arithmetic := self.arithmetic():
                return Compound((Word((arithmetic,), self.span_from(start)),))
            if self._unread_heredocs or "<<" in self.text[start : self.position]:
                self.fail("put a space between these two parentheses", start)
            self.budget.reread(self.position - start)
            self.position = start
        return Compound((self._body(")"),), subshell=True)

    def _if(self) -> Compound:
        steps: list[Node] = [self._body("then"), Branch(self._body())]
        while self.accept_keyword("elif"):
            steps += [self._body("then"), Branch(self._body())]
        if self.accept_keyword("else"):
            steps.append(Branch(self._body()))
        self.expect("fi")
        return Compound(tuple(steps), keyword="if")

    def _for(self) -> For:
        words = []
        variable = self.bare_word()
        start = self.position
        if self.accept("(("):
            words.append(
                Word((self.arithmetic() or self.unexpected("`))`"),), self.span_from(start))
            )
        else:
            self._required_word("a variable name")
            self._skip_newlines()
            if self.accept_keyword("in"):
                while self.operator() not in (";", "\n"):
                    words.append(self._required_word("a word, `;` or a newline"))
            else:
                words.append(Word((Variable("@", quoted=True),), self.span_from(start)))
        if self.operator() == ";":
            self.accept(";")
        self._skip_newlines()
        braces = self.accept_keyword("{")
        if not braces:
            self.expect("do")
        body = self._body("}" if braces else "done")
        return For(variable, tuple(words), body, self.position - start)

    def _case(self) -> Compound:
        steps: list[Node | Word] = [self._required_word("a word after `case`")]
        self._skip_newlines()
        closer = self._case_opening()
        self._skip_newlines()
        falls_through = False
        while self.bare_word() != closer:
            self.accept("(")
            steps.append(self._required_word("a pattern or `esac`"))
            while self.operator() == "|":
                self.accept("|")
                steps.append(self._required_word("a pattern"))
            self.expect(")")
            steps.append(Branch(self._commands()))
            if (ending := self.operator()) not in _CASE_ENDINGS:
                break
            self.accept(ending)
            falls_through |= ending != ";;"
            self._skip_newlines()
        self.expect(closer)
        return Compound(tuple(steps), keyword="" if falls_through else "case")

    def _case_opening(self) -> str:
        """Read the word that opens the arms of a `case`, and return the one that closes them."""
        self.expect("in")
        return "esac"

    def _test(self) -> Compound:
        words = []
        self._skip_newlines()
        while not self.accept_keyword("]]"):
            self.check_size()
            start = self.position
            if (operator := self.operator()) in ("&&", "||", "(", ")"):
                self.accept(operator)
                words.append(Word((Text(operator, quoted=False),), self.span_from(start)))
            elif self.accept_keyword("=~"):
                words.append(Word((Text("=~", quoted=False),), self.span_from(start)))
                if self.bare_word() != "]]":
                    words.append(self._regex())
            elif word := self.word(extglob=True):
                words.append(word)
            elif not any(map(self.accept, self._test_marks)):
                self.unexpected("`]]`")
            self._skip_newlines()
        return Compound(tuple(words), keyword="[[")

    def _regex(self) -> Word:
        self.skip_blanks()
        start = self.position
        parts: list[Part] = []
        while True:
            parts += self.word_parts()
            if self.char == "(":
                parts.append(self.bracketed("("))
            elif not self.accept("|"):
                return Word(tuple(parts), self.span_from(start))
