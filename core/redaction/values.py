"""The secret values of one call, and where they stand in a text, however it quotes them."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from typing import NamedTuple

from bouncer.core.util import lazy_regex

LEAST_PIECE = 8
_LONGEST_NAME = 80

WORD = r"(?:[A-Za-z][a-z]{1,12}+(?:[A-Z][a-z]{2,12}+)*+|[A-Z]{1,13}+|[a-z])"
_RUN = lazy_regex.pattern(rf"[A-Za-z0-9]{{{LEAST_PIECE},}}+")
_NAME_IN_CODE = lazy_regex.pattern(rf"{WORD}|[A-Z]?[a-z]{{1,13}}+[0-9]{{1,4}}|[0-9]++")
_NAME_WITH_SIZE = lazy_regex.pattern(
    r"[A-Za-z][a-z]{1,12}+(?:8|16|32|64|128|256|512)(?:[A-Z][a-z]{2,12}+)++"
)
_PATH = lazy_regex.pattern(r"(?:[a-z]{4,20}+|[~.]{1,2}+)/[\w./-]*+|[\w./~-]{1,500}\.[a-z]{2,4}")
_QUOTING = lazy_regex.pattern(r"""\\\r?\n|['"\\$]""")
_SPACES = lazy_regex.pattern(r"[ \t]++")
_KEPT = lazy_regex.pattern(r"""\\\r?\n|([^ \t'"\\$]++)|([ \t]++)""")

_Span = tuple[int, int]


class Secret(NamedTuple):
    text: str
    after: str = ""
    """What must come before it, such as `-p`. With none, it is hidden wherever it stands."""


@dataclass(frozen=True, slots=True, repr=False)
class SecretValues:
    secrets: tuple[Secret, ...] = ()
    pieces: tuple[str, ...] = ()
    """Their random parts, which stay whole when a value is split, cut short or escaped."""
    code: tuple[Secret, ...] = ()
    """Values that are named as secrets but run as commands. No pattern may hide those."""

    def __bool__(self) -> bool:
        return bool(self.secrets or self.pieces or self.code)

    def __or__(self, other: "SecretValues") -> "SecretValues":
        if not (self and other):
            return self or other
        return SecretValues(
            tuple(dict.fromkeys(self.secrets + other.secrets)),
            tuple(dict.fromkeys(self.pieces + other.pieces)),
            tuple(dict.fromkeys(self.code + other.code)),
        )

    @property
    def unmistakable(self) -> "SecretValues":
        """Those that are secret in any text, even one that does not come from their call."""
        return SecretValues(tuple(each for each in self.secrets if not each.after), self.pieces)

    @property
    def lasting_pieces(self) -> tuple[str, ...]:
        """The pieces to hide in other calls too.

        Those may well act on a part of a path, or look for a name such as `Uint8Array`.
        """
        paths = "\n".join(each.text for each in self.secrets if _PATH.fullmatch(each.text))
        names = "\n".join(filter(_NAME_WITH_SIZE.fullmatch, self.pieces))
        harmless = f"{paths}\n{names}".lower()
        return tuple(piece for piece in self.pieces if piece.lower() not in harmless)

    def is_code_at(self, text: str, start: int) -> bool:
        """Return whether what a pattern takes for a secret is one of the values that run."""
        before = text[max(start - _LONGEST_NAME, 0) : start].rstrip("'\"\\")
        return any(
            text.startswith(value, start) or (after.endswith("=") and before.endswith(after))
            for value, after in self.code
        )

    def spans(self, text: str) -> Iterator[_Span]:
        """Yield the start and end of each secret in the text, in no order. They may overlap."""
        if present := [piece for piece in self.pieces if piece[:LEAST_PIECE] in text]:
            yield from _places_of_pieces(sorted(present), text)
        if not self.secrets:
            return
        plain = unquoted(text)
        in_plain: list[_Span] = []
        for secret in self.secrets:
            # As written too, for the sake of a quote or a `$` at either end of it.
            yield from _places(secret.after, secret.text, text)
            in_plain += _places(unquoted(secret.after), unquoted(secret.text), plain)
        if in_plain:
            yield from _in_original(in_plain, text)


NO_SECRETS = SecretValues()


def random_parts(value: str) -> Iterator[str]:
    """Yield each long run of letters and digits that is no word, number or name in code."""
    return (run for run in _RUN.findall(value) if not _NAME_IN_CODE.fullmatch(run))


def unquoted(text: str) -> str:
    """Return the text without what quoting adds to it, at any depth, and with single spaces."""
    return _SPACES.sub(" ", _QUOTING.sub("", text))


def _places_of_pieces(pieces: Sequence[str], text: str) -> Iterator[_Span]:
    """Yield each place where one of these sorted pieces stands, or the start that a cut has left.

    The text is gone through once, however many pieces start alike.
    """
    longest, end = max(map(len, pieces)), 0
    upcoming = sorted((text.find(head), head) for head in {p[:LEAST_PIECE] for p in pieces})
    while upcoming:
        start, head = heappop(upcoming)
        if start >= end:
            rest = text[start : start + longest]
            at = bisect_right(pieces, rest)  # its neighbours in order share the most with it
            shared = max((_shared_start(rest, p) for p in pieces[max(at - 1, 0) : at + 1]), key=len)
            end = start + len(shared)
            if not _NAME_IN_CODE.fullmatch(shared):  # `Production` is no cut `Production9x9`
                yield start, end
        if (following := text.find(head, end)) >= 0:
            heappush(upcoming, (following, head))


def _shared_start(text: str, piece: str) -> str:
    for at, (one, other) in enumerate(zip(text, piece, strict=False)):
        if one != other:
            return piece[:at]
    return piece[: len(text)]


def _places(after: str, secret: str, text: str) -> Iterator[_Span]:
    end = 0
    while secret.strip() and (start := text.find(after + secret, end)) >= 0:
        end = start + len(after) + len(secret)
        if not (after and text[end : end + 1].isalnum()):  # `-pa` is not in `-path`
            yield start + len(after), end


def _in_original(spans: list[_Span], text: str) -> Iterator[_Span]:
    """Yield the places in the text of these spans of its unquoted form."""
    starts: list[int] = []
    shifts: list[int] = []
    length, follows_space = 0, False
    for found in _KEPT.finditer(text):
        word, spaces = found.groups()
        if word or (spaces and not follows_space):
            starts.append(length)
            shifts.append(found.start() - length)
            length += len(word or " ")
            follows_space = not word
    for start, end in spans:
        first, last = bisect_right(starts, start) - 1, bisect_right(starts, end - 1) - 1
        yield start + shifts[first], end + shifts[last]
