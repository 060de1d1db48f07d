"""Find the secret values of a call in its commands, its arguments or its text."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice

from bouncer.core.calls import UNKNOWN, Call, Kind
from bouncer.core.effects import Act, Step
from bouncer.core.redaction import arguments, loose_words
from bouncer.core.redaction.arguments import Candidate, Certainty, has_clue
from bouncer.core.redaction.choosing import what_to_hide
from bouncer.core.redaction.invocations import Invocation, invocation_of
from bouncer.core.redaction.values import NO_SECRETS, SecretValues
from bouncer.core.shell.commands import Command
from bouncer.core.util import lazy_regex

_MAX_DEPTH = 3
_MAX_CANDIDATES = 500
_MAX_TEXT = 256 * 1024
_MAX_SEARCHED = 16 * 1024
"""How many characters with a clue in them are searched. Past that, only the patterns mask."""
_MAX_ITEMS = 2000
_MAX_PARTS = 4

_CONTINUATION = lazy_regex.pattern(r"\\\r?\n")
_ASSIGNMENT = lazy_regex.pattern(r"[A-Za-z_]\w{0,80}+=")
_INDIRECTION = lazy_regex.pattern(r"\$\{!|\beval\b|\bprintenv\b")
_VARIABLE = lazy_regex.pattern(r"\$\{(\w++)\}|\$([A-Za-z_]\w*+)")


def secrets_of(call: Call, steps: Sequence[Step] = ()) -> SecretValues:
    """Return a call's secret values. Without its steps, a line's words are only guessed at."""
    line = call.command[:_MAX_TEXT]
    from_files = (step.source for step in steps if step.source != line[slice(*step.span)])
    if not (has_clue(line) or any(map(has_clue, from_files))):
        return NO_SECRETS
    search = _Search(line)
    search.may_expand_any = bool(_INDIRECTION.search(line)) or any(map(_is_opaque, steps))
    search.add(arguments.given_in_shell_syntax(line))
    for step in steps:
        if step.command:
            search.in_command(step.command)
    if call.kind in (Kind.MCP, Kind.OTHER):
        search.in_arguments()
    elif call.kind is Kind.SHELL and not steps:
        search.in_text(search.line)
    elif call.kind is Kind.SHELL and "#" in call.command:
        search.in_text(_comments(search.line))
    if not search.candidates:
        return NO_SECRETS
    invocations = [invocation_of(step.command, step) for step in steps if step.command]
    return search.result(invocations, call.cwd)


def secrets_in(text: str) -> SecretValues:
    """Return the secret values of any commands that a text quotes, as a prompt or a note may."""
    search = _Search(text[:_MAX_TEXT])
    search.in_text(search.line)
    return search.result([], "") if search.candidates else NO_SECRETS


def _is_opaque(step: Step) -> bool:
    return any(effect.act is Act.RUN_OPAQUE for effect in step.effects)


def _comments(line: str) -> str:
    return "\n".join(row.partition("#")[2] for row in line.split("\n") if "#" in row)


class _Search:
    def __init__(self, line: str) -> None:
        self.line = line
        self.candidates: dict[Candidate, None] = {}
        self.may_expand_any = False
        """The line may use a variable without naming it."""
        self._assigned: list[tuple[str, str]] = []
        self._latest: dict[str, str] = {}
        self._inert: set[str] = set()
        self._guessed: list[Invocation] = []
        self._seen: set[str] = set()
        self._room = _MAX_SEARCHED

    def result(self, invocations: list[Invocation], cwd: str) -> SecretValues:
        commands = invocations or self._guessed
        candidates = list(self.candidates)
        return what_to_hide(candidates, self._assigned, self._inert, commands, self.line, cwd)

    def in_command(self, command: Command) -> None:
        for name, value in command.assignments.items():
            self._in_assignment(name, value.text, 0)
            self._note_if_inert(name, value.text)
            for element in value.elements or ():
                self._in_assignment(name, element.text, 0)
            if value.elements:
                self._in_words([element.text for element in value.elements], 0)
        words = [word.text for word in command.words]
        if words[:1] == [UNKNOWN] and (variable := _VARIABLE.search(command.text)):
            words[0] = variable[0]  # its name may tell the program, as `$MYSQL` does
        self._in_words(words, 0)
        if command.program in ("declare", "export", "local", "readonly"):
            for name, _, text in (word.partition("=") for word in words[1:]):
                self._assigned.append((name, text))
                self._note_if_inert(name, text)
        if command.program == "read" and command.stdin:
            self.add(arguments.given_to_read(words, command.stdin.text))
        for redirect in command.redirects:
            self._in_word(redirect.target.text, 0)
        if command.stdin and command.stdin.text != UNKNOWN and arguments.reads_secret(words):
            self.add(arguments.given_as_input(command.program, command.stdin.text))

    def _note_if_inert(self, name: str, value: str) -> None:
        """Note a secret that is in single quotes, if the line names its variable nowhere else."""
        if self.may_expand_any or len(self.candidates) >= _MAX_CANDIDATES:
            return
        if not any(arguments.named(name, value)):
            return
        line = self.line
        if f"{name}='{value}'" in line and line.count(name) == 1 and line.count(value) == 1:
            self._inert.add(value)

    def in_arguments(self) -> None:
        """Search a tool's arguments, each as the text or the list of words that it is."""
        pending: list[object] = [self.line]  # as a record's are, once cut short
        with suppress(ValueError, RecursionError):
            pending = [json.loads(self.line)]
        for item in islice(pending, _MAX_ITEMS):  # it grows meanwhile
            if isinstance(item, dict):
                pending += item.values()
                self._in_fields(item)
            elif isinstance(item, list):
                pending += item
                self._in_words([each for each in item if isinstance(each, str)], 1)
            elif isinstance(item, str):
                self.in_text(item)

    def _in_fields(self, fields: dict[str, object]) -> None:
        for name, value in islice(fields.items(), _MAX_ITEMS):
            if isinstance(value, str):
                self.add(arguments.named(name, value, ": "))
                self.add(arguments.given_by_name([f"{name}: {value}"], ""))
        program, args = fields.get("command"), fields.get("args")
        if isinstance(program, str) and isinstance(args, list):
            self._in_words([program, *map(str, args)], 1)

    def in_text(self, text: str, depth: int = 0) -> None:
        """Search text that the reader has not read, taking each row for a shell line."""
        if self._room <= 0 or not has_clue(text):
            return
        variables: dict[str, str] = {}
        for row in _CONTINUATION.sub("", text).split("\n")[:_MAX_ITEMS]:
            is_telling = has_clue(row)
            if not (is_telling or _ASSIGNMENT.match(row)) or self._room <= 0:
                continue
            start = row[: self._room]
            self._room -= len(start)
            if is_telling:
                self.add(arguments.given_inside(start))
            for words in loose_words.commands_in(start):
                self._in_guessed_command(words, variables, depth)

    def _in_guessed_command(self, words: list[str], variables: dict[str, str], depth: int) -> None:
        words = [_expanded(word, variables) for word in words]
        first = 0
        while first < len(words) and _ASSIGNMENT.match(words[first]):
            name, _, value = words[first].partition("=")
            variables[name] = value[:200]
            self._in_assignment(name, value, depth + 1)
            first += 1
        if words := words[first:]:
            if arguments.reads_secret(words) and (fed := self._last_echoed()):
                self.add([Candidate("echo ", fed)])
            self._guessed.append(Invocation(words, [], is_guess=True))
            self._in_words(words, depth + 1)

    def _last_echoed(self) -> str:
        """Return the last word of the guessed command before this one, if that only prints."""
        words = self._guessed[-1].words if self._guessed else ()
        return words[-1] if {"echo", "printf"}.intersection(words[:-1]) else ""

    def _in_assignment(self, name: str, value: str, depth: int) -> None:
        self._assigned.append((name, value))
        self.add(arguments.named(name, value))
        if (earlier := self._latest.get(name)) and value.startswith(earlier):
            appended = value.removeprefix(earlier)
            self._assigned.append((f"{name}+", appended))
            self.add(arguments.named(name, appended, "+="))
        self._latest[name] = value
        self._in_word(value, depth)

    def _in_words(self, words: list[str], depth: int) -> None:
        joined = " ".join(words)
        if self._room <= 0 or not has_clue(joined[:_MAX_TEXT]):
            return
        words = words[:_MAX_ITEMS]
        self._room -= len(words)
        self.add(arguments.given_to_programs(words))
        self.add(arguments.given_by_name(words, self.line))
        for word in words:
            self._in_word(word, depth)

    def _in_word(self, word: str, depth: int) -> None:
        """Search inside a word, which may be an address, a header or a whole script."""
        if len(word) < 8 or word in self._seen or depth >= _MAX_DEPTH or self._room <= 0:
            return
        self._seen.add(word)
        if " " in word or "\n" in word:
            self.in_text(word[:_MAX_TEXT], depth)
        elif has_clue(start := word[: self._room]):
            self._room -= len(start)
            self.add(arguments.given_inside(start))

    def add(self, found: Iterable[Candidate]) -> None:
        for candidate in islice(found, max(_MAX_CANDIDATES - len(self.candidates), 0)):
            after, value, certainty = candidate
            if not value.strip(UNKNOWN + " \n"):
                continue
            if UNKNOWN not in value:
                self.candidates[candidate] = None
                continue
            for part in filter(str.strip, value.split(UNKNOWN)[:_MAX_PARTS]):
                self.candidates[Candidate(after, part, max(certainty, Certainty.LIKELY))] = None


def _expanded(word: str, variables: dict[str, str]) -> str:
    """Return a guessed word with the values of those of its variables that are known."""
    return _VARIABLE.sub(lambda name: variables.get(name[1] or name[2], name[0]), word, 8)
