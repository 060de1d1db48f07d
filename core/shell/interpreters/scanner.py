"""A rough reading of most languages: find the calls that matter, and work out their arguments."""

import re
import shlex
from dataclasses import dataclass, replace

from bouncer.core.calls import UNKNOWN
from bouncer.core.shell.escapes import unescape
from bouncer.core.shell.interpreters.clients.chains import concatenated, or_default
from bouncer.core.shell.interpreters.javascript_idle import idle_positions
from bouncer.core.shell.interpreters.languages import Language
from bouncer.core.shell.interpreters.recorder import FORK_BOMB, Recorder, joined_path
from bouncer.core.shell.interpreters.scanned_chains import ChainFinder
from bouncer.core.shell.interpreters.tokens import Token, tokens, with_plain_members
from bouncer.core.shell.parsing.source import TooLarge

_NESTING = dict.fromkeys("([{", 1) | dict.fromkeys(")]}", -1)
_MEMBERS = (".", "::", "->", "?.")
_TEXTS = ("plain", "escaped", "live")
_STRINGS = (*_TEXTS, "command")
_ENDS = (";", "\n", "or", "and", "if", "unless", "for", "foreach", "do", "with", "||", "&&")
_AWK_STARTS = (";", "{", "}", "(", "\n")
_DEFINERS = ("function", "def", "sub")
_ENVIRONMENT = ("ENV", "$ENV", "ENVIRON", "$_ENV", "$_SERVER", "env")
_ENDLESS_FORKS = re.compile(r"\b(?:fork while (?:fork|1|true)|(?:loop|while 1|while true) fork)\b")
_PERL_MODE = re.compile(r"\s*(\+?[<>]{1,2}|\|-|-\||\|)?(?::\S+)?\s*(.*?)(\|?)", re.DOTALL)
_MAX_TOKENS = 400  # of one call's arguments
_MAX_READINGS = 4  # of a token, on average, beyond the spare ones
_SPARE_READINGS = 4000

Tokens = list[Token]


@dataclass(frozen=True)
class _Argument:
    texts: list[str]
    """More than one if it is a list."""
    tokens: Tokens
    is_list: bool = False
    printer: str = ""
    """A shell command that prints it, when it is downloaded or decoded."""

    @property
    def text(self) -> str:
        return self.texts[0] if self.texts else UNKNOWN

    def mentions(self, name: str) -> bool:
        """Return whether it sets the option `name`, to anything but false."""
        words = [token.text for token in self.tokens]
        return name in words and "false" not in words[words.index(name) :][:3]


_NOTHING = _Argument([], [])


def read(code: str, language: Language, recorder: Recorder) -> None:
    """Record what the code can be seen to do."""
    _Scanner(code, language, recorder).scan(code)


class _Scanner:
    def __init__(self, code: str, language: Language, recorder: Recorder) -> None:
        self._language = language
        self._recorder = recorder
        self._variables: dict[str, _Argument] = {}
        self._actions = dict(language.actions)
        self._download = ""
        self._allowance = _SPARE_READINGS
        self._starts_processes = "child_process" in code or "shelljs" in code

    def scan(self, code: str) -> None:
        found = with_plain_members(tokens(code, self._language))
        if _ENDLESS_FORKS.search(" ".join(t.text for t in found if t.kind in ("name", "number"))):
            self._recorder.shell(FORK_BOMB)
        self._allowance += _MAX_READINGS * len(found)
        finder = None
        idle: set[int] = set()
        if self._language.has_clients and self._recorder.clients.could_matter:
            finder = ChainFinder(found, self._language, self._text_of, self._value_of, self._spend)
            if self._language.interpreter == "node":
                idle = idle_positions(found)
        for at, token in enumerate(found):
            if (
                finder
                and token.kind == "name"
                and (chain := finder.chain_at(at))
                and at not in idle
            ):
                self._recorder.call(chain)
            is_shell_template = token.kind == "live" and found[at - 1].text == "$"  # as in zx
            if token.kind == "command" or is_shell_template:
                self._recorder.shell(self._string(token))
            elif token.kind == "name":
                self._name(found, at)
            elif self._language.interpreter == "awk" and token.kind == "mark":
                self._awk_redirect(found, at)

    def _spend(self, count: int) -> None:
        """Account for tokens that are read as arguments, once for each call that they lie in."""
        self._allowance -= count
        if self._allowance < 0:
            raise TooLarge("its calls and assignments nest too deeply")

    def _text_of(self, group: Tokens) -> str:
        """Return an expression's text. That of a list is all its items, as for a loop over it."""
        texts = self._argument(group).texts
        return texts[0] if len(texts) == 1 else ";".join(texts) or UNKNOWN

    def _value_of(self, name: str) -> Tokens | None:
        return self._variables[name].tokens if name in self._variables else None

    def _name(self, found: Tokens, at: int) -> None:
        """Take in the name at `at`: it may be assigned, renamed or called."""
        if found[at + 1 : at + 2] in ([("mark", "=")], [("name", "of")]):
            value = next(iter(self._arguments(found, at + 2)), _NOTHING)
            self._variables[found[at].text] = _with_default(value, found[at + 2 : at + 10])
        elif found[at].text in self._actions and _is_renamed(found, at):
            self._actions[found[at + 2].text] = self._actions[found[at].text]
        elif (action := self._action(found, at)) and found[at - 1].text not in _DEFINERS:
            arguments = self._given_to(found, at)
            if action == "=download":
                self._download = f"curl {shlex.quote((arguments or [_NOTHING])[0].text)}"
                self._send(arguments[1].tokens if arguments[1:] else [])
            elif action == "eval" or (arguments and not action.startswith("=")):
                self._perform(action, arguments or [_NOTHING])

    def _send(self, options: Tokens) -> None:
        """Record what the options of a `fetch` add to its request."""
        spelled = " ".join(token.text for token in options)
        if "( process . env )" in spelled:
            self._recorder.shell(f"env | {self._download} -d @-")

    def _given_to(self, found: Tokens, at: int) -> list[_Argument]:
        """Return the arguments of the call whose name stands at `at`."""
        if found[at + 1 : at + 2] == [("mark", "(")]:
            return self._arguments(found, at + 2, is_closed=True)
        return [] if self._language.needs_parentheses else self._arguments(found, at + 1)

    def _action(self, found: Tokens, at: int) -> str:
        """Return what the language's table says of the name at `at`, or ""."""
        actions, name = self._actions, found[at].text
        if at < 2 or found[at - 1].text not in _MEMBERS:
            return actions.get(f"{found[at - 1].text}.{name}") or actions.get(name, "")
        owner = found[at - 2]
        if owner.kind == "regex" or (found[at - 1].text == "->" and name in ("exec", "open")):
            return ""
        return actions.get(f"{owner.text}.{name}") or actions.get(name, "")

    def _perform(self, action: str, arguments: list[_Argument]) -> None:
        recorder, first = self._recorder, arguments[0]
        second = arguments[1] if arguments[1:] else _NOTHING
        match action:
            case "remove" | "rm -r {}" | "rm {}":
                is_tree = action == "rm -r {}" or second.mentions("recursive")
                paths = _texts(arguments) if self._language.interpreter == "perl" else first.texts
                for path in paths or [UNKNOWN]:
                    recorder.act("rm -r {}" if is_tree else "rm {}", [path])
            case "write":
                recorder.act("tee {}", [first.text], second.text)
            case "open":
                recorder.open(first.text, second.text)
            case "open a handle":
                self._open_handle(arguments[1:])
            case "chmod":
                recorder.change_mode(first.text, second.text[-3:])
            case "chdir":
                recorder.move(first.text)
            case "eval":
                self._evaluate(first)
            case _ if "{}" in action:
                recorder.act(action, [first.text, second.text])
            case _:
                self._start(action, arguments)

    def _start(self, action: str, arguments: list[_Argument]) -> None:
        first = arguments[0]
        may_be_a_regex = not self._starts_processes or first.text == UNKNOWN
        if action == "shell if a process" and may_be_a_regex:
            return
        words = _texts(arguments[:1] if action == "shell of the first" else arguments)
        if first.printer:
            self._recorder.shell(f"{first.printer} | sh")
        elif action == "spawn" and any(argument.mentions("shell") for argument in arguments[1:]):
            self._recorder.shell(" ".join(words))
        elif action == "spawn" or first.is_list or (words[1:] and " " not in first.text):
            self._recorder.spawn(words)
        elif first.texts:
            self._recorder.shell(first.text)

    def _evaluate(self, code: _Argument) -> None:
        if printer := code.printer or (self._download if code.text == UNKNOWN else ""):
            self._recorder.shell(f"{printer} | {self._language.interpreter}")
        else:
            self._recorder.budget.spend(len(code.text))
            with self._recorder.budget:
                self.scan(code.text)

    def _open_handle(self, arguments: list[_Argument]) -> None:
        """Record Perl's `open`, whose mode may be part of the name, and may run a command."""
        if given := _PERL_MODE.fullmatch(" ".join(_texts(arguments))[:4096]):
            mode, name, pipe = given.groups("")
            if "|" in mode + pipe:
                self._recorder.shell(name)
            else:
                self._recorder.open(name, mode)

    def _awk_redirect(self, found: Tokens, at: int) -> None:
        mark = found[at].text
        if mark not in ("|", ">", ">>", "<") or at + 1 == len(found):
            return
        start = at
        while start > max(0, at - _MAX_TOKENS) and found[start - 1].text not in _AWK_STARTS:
            start -= 1
        before, following = found[start:at], self._arguments(found, at + 1)
        target = following[0].text if following else UNKNOWN
        is_printed = bool(before) and before[0].text in ("print", "printf")
        if mark == "|" and found[at + 1].text == "getline":
            self._recorder.shell(self._argument(before).text)
        elif mark == "|" and is_printed:
            printed = self._argument(before[1:]).text
            self._recorder.shell(f"echo {shlex.quote(printed)} | {target}")
        elif (is_printed and ">" in mark) or (mark == "<" and ("name", "getline") in before):
            self._recorder.open(target, mark)

    # Values

    def _arguments(self, found: Tokens, start: int, is_closed: bool = False) -> list[_Argument]:
        """Return the arguments from `start` up to a closing bracket or the statement's end."""
        groups: list[Tokens] = [[]]
        depth = 0
        for token in found[start : start + _MAX_TOKENS]:
            text = token.text if token.kind in ("mark", "name") else ""
            depth += _NESTING.get(text, 0)
            if depth < 0 or (not depth and not is_closed and text in _ENDS):
                break
            if text == "," and not depth:
                groups.append([])
            elif text != "\n":
                groups[-1].append(token)
        count = sum(map(len, groups))
        self._spend(count)
        self._recorder.budget.spend(count)
        with self._recorder.budget:
            return [self._argument(group) for group in groups if group]

    def _argument(self, group: Tokens) -> _Argument:
        match group:
            case [Token("name", name)] if name in self._variables:
                return self._variables[name]
            case [Token("words", text)]:
                return _Argument(text.split(), group, is_list=True)
            case [Token("mark", "["), *_]:
                items = _texts(self._arguments(group, 1, is_closed=True))
                self._recorder.budget.spend(len(items))  # each `a = [a, a]` doubles them
                self._recorder.budget.copy(sum(map(len, items)))
                return _Argument(items, group, is_list=True)
            case [Token("mark", "{"), *rest]:  # options, which may hold a program's arguments
                lists = [at for at, token in enumerate(rest) if token == ("mark", "[")]
                return _Argument(self._argument(rest[lists[0] :]).texts if lists else [], group)
            case [Token("name", _), Token("mark", ":" | "=>"), *_]:
                return _Argument([], group)
        text = concatenated(map(self._term, self._terms(group))) or UNKNOWN
        self._recorder.budget.copy(len(text))
        return _Argument([text], group, printer=self._printer(group))

    def _terms(self, group: Tokens) -> list[Tokens]:
        """Split an expression into the terms that are joined to make a string."""
        terms: list[Tokens] = [[]]
        depth, joiner = 0, self._language.joins_with
        for token in group:
            if not depth and token == ("mark", joiner):
                terms.append([])
                continue
            if not depth and not joiner and terms[-1] and token.kind != "mark":
                terms.append([])
            if token.kind == "mark":
                depth += _NESTING.get(token.text, 0)
            terms[-1].append(token)
        return [term for term in terms if term]

    def _term(self, term: Tokens) -> str:
        match term:
            case [Token("name", "r" | "f"), string] | [string] if string.kind in _TEXTS:
                return self._string(string)
            case [Token("number", digits)]:
                return digits
            case [Token("name", name)] if name in self._variables:
                return self._variables[name].text
            case [*_, Token("name", owner), _, key] if owner in _ENVIRONMENT:  # `env.KEY`
                return self._recorder.variable(key.text)
            case [*_, Token("name", owner), _, key, _] if owner in _ENVIRONMENT:  # `ENV["KEY"]`
                return self._recorder.variable(key.text)
        for at, token in enumerate(term):
            if token.kind == "name" and (action := self._action(term, at)).startswith("="):
                return self._result(action[1:], _texts(self._given_to(term, at)))
        return UNKNOWN

    def _result(self, kind: str, texts: list[str]) -> str:
        recorder = self._recorder
        match kind, texts:
            case "home", _:
                return recorder.variable("HOME")
            case "temp", _:
                return recorder.scope.temp
            case "cwd", _:
                return recorder.cwd
            case "temporary", _:
                return texts[0] + UNKNOWN if texts and "/" in texts[0] else recorder.temporary()
            case "variable", [name, *_]:
                return recorder.variable(name)
            case "glob", [pattern, *_]:
                return recorder.matching(recorder.expand_home(pattern))
            case "path", [first, *rest] if first.strip(" ,"):
                return recorder.expand_home(joined_path([first, *(t.lstrip("/") for t in rest)]))
        return UNKNOWN

    def _printer(self, group: Tokens) -> str:
        """Return a shell command that prints what this downloads or decodes, or ""."""
        strings = [token.text for token in group if token.kind in _STRINGS] or [UNKNOWN]
        actions = {self._action(group, at) for at, t in enumerate(group) if t.kind == "name"}
        if "=download" in actions or (actions - {""} and strings[0].startswith("http")):
            return f"curl {shlex.quote(strings[0])}"
        return f"echo {shlex.quote(strings[0])} | base64 -d" if "=decoded" in actions else ""

    def _string(self, token: Token) -> str:
        if token.kind == "plain":
            return token.text
        text = unescape(token.text)
        if token.kind == "escaped":
            return text
        with self._recorder.budget:
            pieces = re.split(self._language.interpolation, text)
            pieces[1::2] = map(self._interpolated, pieces[1::2])
        return concatenated(pieces)

    def _interpolated(self, code: str) -> str:
        return self._argument(list(tokens(code, self._language))[:_MAX_TOKENS]).text


def _with_default(value: _Argument, written: Tokens) -> _Argument:
    """Return the value of `process.env.NAME || "default"` as a client is taken to see it."""
    words = [token.text for token in written]
    if value.text != UNKNOWN or words[2:3] != ["env"]:
        return value
    for operator in (["||"], ["?", "?"]):
        at = 5 + len(operator)  # the five are `process . env . NAME`
        if words[5:at] == operator and at < len(written) and written[at].kind in _STRINGS:
            return replace(value, texts=[or_default(words[4], words[at])])
    return value


def _is_renamed(found: Tokens, at: int) -> bool:
    """Return whether a name gets another, as in `{rmSync: remove}` or `{rmSync as remove}`."""
    match found[at + 1 : at + 4]:
        case [Token(_, ":" | "as"), Token("name", _), Token("mark", "," | "}")]:
            return True
    return False


def _texts(arguments: list[_Argument]) -> list[str]:
    return [text for argument in arguments for text in argument.texts]
