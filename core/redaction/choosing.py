"""Choose where each value that was given as a secret is hidden.

Whoever writes a line also chooses what it calls a secret, and the judge and the log must still
see what would run. So a value is hidden everywhere only if it can be nothing else. An ordinary
word is hidden only where it is given or expanded, and a command is not hidden at all.
"""

import json
from collections.abc import Collection, Iterator, Sequence
from functools import cache, cached_property
from itertools import islice, pairwise
from urllib.parse import unquote

from bouncer.core.redaction.arguments import Candidate, Certainty
from bouncer.core.redaction.invocations import Invocation
from bouncer.core.redaction.secrets import LONGEST_SECRET, MASK
from bouncer.core.redaction.values import (
    LEAST_PIECE,
    WORD,
    Secret,
    SecretValues,
    random_parts,
    unquoted,
)
from bouncer.core.shell import escapes
from bouncer.core.util import lazy_regex

_MAX_KEPT = 200
_MAX_INVOCATIONS = 500
_MAX_WORDS = 2000
_MAX_CODE = 64 * 1024
_MAX_PLACES = 8
_LEAST_ALONE = 6
_LEAST_PHRASE = 16

_ORDINARY = lazy_regex.pattern(rf"[-_.~*]*+(?:(?:{WORD}|[0-9]{{1,7}}+)(?:[-_.,:* ]++|\Z))*+")
_PHRASE = lazy_regex.pattern(r"[A-Za-z0-9]++(?:-[A-Za-z0-9]++){2,}+")
_AS_IN_CODE = lazy_regex.pattern(r"\s|\([^()]*+\)")
_FUNCTION_CALL = lazy_regex.pattern(r"\w\([^()]*+\)")
_BETWEEN_WORDS = lazy_regex.pattern(r"[\s;&|<>()`]++")
_SUBSTITUTION = lazy_regex.pattern(r"[$<>]\([^()\s]{1,99}+\s|`[^`\s]{1,99}+\s[^`]{0,999}+`")
_ONLY_A_VARIABLE = lazy_regex.pattern(r"\$(?:\{[^}]*+\}?|[A-Z_][A-Z0-9_]*+|[a-z_]*+|\d)")
_ESCAPED = lazy_regex.pattern(r"\$'((?:[^'\\]|\\.){1,2000}+)'")


def what_to_hide(
    candidates: Sequence[Candidate],
    assigned: Sequence[tuple[str, str]],
    inert: Collection[str],
    invocations: Sequence[Invocation],
    line: str,
    cwd: str,
) -> SecretValues:
    """Return how to hide these values.

    `assigned` has each variable of the line with its value. `inert` has the values that are in
    single quotes and never expanded.
    """
    shell_line = _Line(line, cwd, invocations[:_MAX_INVOCATIONS], assigned[:_MAX_INVOCATIONS])
    secrets: dict[Secret, None] = {}
    pieces: dict[str, None] = {}
    code: dict[Secret, None] = {}
    for after, whole, certainty in candidates:
        value = whole[:LONGEST_SECRET].strip("\n")
        if len(secrets) >= _MAX_KEPT or MASK in value or _ONLY_A_VARIABLE.fullmatch(value):
            continue
        for spelling in (value, unquote(value), value.lower()):  # as a host's name is shown
            pieces |= dict.fromkeys(filter(shell_line.may_hide_everywhere, random_parts(spelling)))
        if certainty is Certainty.PART:
            if (
                _is_one_word(value)
                and any(random_parts(value))
                and shell_line.may_hide_everywhere(value)
            ):
                secrets[Secret(value)] = None
        elif shell_line.would_run(after, value, is_inert=value in inert):
            code[Secret(value, after)] = None
        elif value in inert or not (_SUBSTITUTION.search(value) or shell_line.copies_words(value)):
            secrets |= dict.fromkeys(shell_line.places_of(Candidate(after, value, certainty)))
    return SecretValues(tuple(secrets)[:_MAX_KEPT], tuple(pieces)[:_MAX_KEPT], tuple(code))


def _is_one_word(value: str) -> bool:
    return not _BETWEEN_WORDS.search(value)


def _is_unusual(value: str) -> bool:
    """Return whether a value is unlike any word, number, option, path, sentence or code."""
    plain = unquoted(value)
    if _AS_IN_CODE.search(plain):
        return False
    if any(random_parts(plain)):
        return True
    if len(plain) < _LEAST_ALONE or "/" in plain:
        return False
    is_phrase = len(plain) >= _LEAST_PHRASE and _PHRASE.fullmatch(plain)
    return bool(is_phrase or not _ORDINARY.fullmatch(plain))


def _is_statement_in(code: str, value: str) -> bool:
    """Return whether a value starts a statement of the code, or is a call outside a string."""
    for before in code.split(value, _MAX_PLACES)[:-1]:
        last = before.rstrip(" \t")[-1:]
        if last in ("", ";", "\n") or (last not in "'\"" and _FUNCTION_CALL.search(value)):
            return True
    return False


class _Line:
    """A line and its commands, which tell what else a value is besides a secret."""

    def __init__(
        self,
        line: str,
        cwd: str,
        invocations: Sequence[Invocation],
        assigned: Sequence[tuple[str, str]],
    ) -> None:
        self._line = line
        self._plain, self._cwd, self._assigned = unquoted(line), cwd, assigned
        self._invocations = [each for each in invocations if each.words or each.redirected_to]
        self._is_repeated = cache(lambda value: self._plain.count(unquoted(value)) > 1)
        read = (each.words for each in invocations if not each.is_guess)
        self._programs = "\0".join(words[0] for words in read if words)
        self._escaped = [text for text in _ESCAPED.findall(line)[:_MAX_KEPT] if "\\" in text]

    def may_hide_everywhere(self, value: str) -> bool:
        """Return whether a value is not in the working folder, nor a written program or target."""
        is_needed = value in self._programs or self._is_target(value)
        return not (value in self._cwd or (is_needed and self._is_repeated(value)))

    def would_run(self, after: str, value: str, *, is_inert: bool) -> bool:
        """Return whether the value holds code or a command, or an option or a target of one."""
        tokens = [token for token in _BETWEEN_WORDS.split(unquoted(value)) if token]
        is_used = after.endswith("=") and (self._is_expanded(after) or not self._is_repeated(value))
        if is_used and (self._is_target(value) or self._is_code(value)):
            return True
        if is_used and self._is_expanded(after) and tokens and all(map(self._is_target, tokens)):
            return True  # the shell split it into several
        if is_used and not is_inert and any(map(self._is_acted_on, tokens[:_MAX_KEPT])):
            return True
        if _is_one_word(value):
            # The word after an unknown option is read as a program too, in case it is one.
            return is_used and value in self._programs.split("\0")
        known, pairs = set(tokens), set(pairwise(tokens))
        # A passphrase may well name a program.
        is_prose = is_inert or value.replace(" ", "").isalpha()
        for words, _, has_effects, is_guess, *_ in self._invocations:
            if is_guess or not (words and words[0] in known):
                continue
            is_whole = tuple(words[:2]) in pairs or (has_effects and len(words) == 1)
            if is_whole or (not is_prose and (has_effects or "/" in words[0])):
                return True
        return False

    def _is_expanded(self, assignment: str) -> bool:
        name = assignment.rstrip("+=")
        return f"${name}" in self._line or f"${{{name}" in self._line

    def _is_target(self, value: str) -> bool:
        """Return whether a value is a whole path or host, and not just a random name."""
        return value in self._targets and ("/" in value[:2] or not any(random_parts(value)))

    def _is_code(self, value: str) -> bool:
        if _is_statement_in(self._code, value):
            return True
        # One odd word in a program's input is the answer to its prompt for a password.
        return not _is_unusual(value) and _is_statement_in(self._statements_read, value)

    def _is_acted_on(self, token: str) -> bool:
        """Return whether a token is an option or a path, in a command that has effects."""
        if not token.startswith(("-", "/", "~", ".")) or any(random_parts(token)):
            return False
        return token in self._acting_words

    @cached_property
    def _code(self) -> str:
        texts = dict.fromkeys(text for each in self._invocations for text in each.code)
        return "\n".join(texts)[:_MAX_CODE]

    @cached_property
    def _statements_read(self) -> str:
        texts = dict.fromkeys(each.statements_read for each in self._invocations)
        return "\n".join(texts)[:_MAX_CODE]

    @cached_property
    def _targets(self) -> set[str]:
        return {target for each in self._invocations for target in each.targets}

    @cached_property
    def _acting_words(self) -> set[str]:
        acting = (each for each in self._invocations if each.has_effects)
        return {word for each in acting for word in (*each.words, *each.redirected_to)}

    def copies_words(self, value: str) -> bool:
        """Return whether the value's text also stands on the line as several words."""
        if _is_one_word(value) or not self._is_repeated(value):
            return False
        plain = unquoted(value)
        tokens = [token for token in _BETWEEN_WORDS.split(plain) if token]
        others = (word for word in self._words if word and plain not in word)
        return not tokens or any(
            word.endswith(tokens[0]) or word.startswith(tokens[-1]) for word in others
        )

    def places_of(self, candidate: Candidate) -> Iterator[Secret]:
        """Yield each form in which the value is to be hidden."""
        after, value, certainty = candidate
        if _is_unusual(value) and self.may_hide_everywhere(value):
            yield from map(Secret, self._spellings(value))
        elif certainty is Certainty.SURE:
            for spelling in self._spellings(value):
                yield Secret(spelling, after)
                yield Secret(spelling, after.removesuffix(" ") + ", ")  # in a JSON list
            yield from self._expansions(value)
        else:
            return
        for name, part in self._assigned:  # what it was put together from
            is_part = len(part) >= 4 and part in value and "/" not in part and _is_one_word(part)
            if part == value or is_part:
                yield Secret(part, f"{name}=")

    def _spellings(self, value: str) -> set[str]:
        """Return the value as the line, an address and JSON may spell it, quotes apart."""
        spellings = {value, json.dumps(value, ensure_ascii=False)[1:-1]}
        if _is_one_word(decoded := unquote(value)) and _is_unusual(decoded):
            spellings.add(decoded)
        return spellings | {text for text in self._escaped if escapes.unescape(text) == value}

    def _expansions(self, value: str) -> Iterator[Secret]:
        """Yield the place of an ordinary word that is written once, and where it is expanded."""
        is_path = "/" in value and (
            value[0] in "/~." or not any(map(_is_unusual, value.split("/")))
        )
        if len(value) < _LEAST_ALONE or is_path or self._is_repeated(value):
            return
        if (written := self._plain.find(value)) > 0:
            yield Secret(value, self._plain[max(written - LEAST_PIECE, 0) : written])
        for words, redirected_to, *_ in self._invocations:
            for before, word in pairwise(["", *words, *redirected_to]):
                start, found, _ = word.partition(value)
                if found and start:
                    yield Secret(value, start[-1:])
                elif found and before:
                    yield from (Secret(value, f"{before[-LEAST_PIECE:]} "), Secret(value, "/"))

    @cached_property
    def _words(self) -> set[str]:
        every = (w for each in self._invocations for w in (*each.words, *each.redirected_to))
        return set(map(unquoted, islice(every, _MAX_WORDS)))
