"""The one way to hide secrets and confidential terms in text."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from enum import Enum
from typing import Any, NamedTuple, TypeVar

from bouncer.core.redaction import secrets
from bouncer.core.redaction.secrets import LONGEST_SECRET, MASK
from bouncer.core.redaction.terms import Terms
from bouncer.core.redaction.values import NO_SECRETS, SecretValues

T = TypeVar("T")

REDACTED = "[REDACTED]"

_SNIPPET_SIDE = 30
_IDENTIFIERS = frozenset(
    {"id", "type", "agent", "session", "rule", "tool_call_id", "parent_call", "transcript"}
)
"""Things are found again by these values, so a term stays in them."""


class _Hidden(NamedTuple):
    start: int
    end: int
    stand_in: str


@dataclass(frozen=True, slots=True, repr=False)
class Redactor:
    """Puts `[masked]` in place of each secret, and `[REDACTED]` in place of each term.

    Both are found in the original text. If a term were replaced first, a token that holds it would
    no longer look like a token. So no method takes a term out of a text and leaves its secrets in.
    """

    terms: Terms = field(default_factory=Terms)
    values: SecretValues = NO_SECRETS
    """The secrets that are known by their value, and not only by a shape or a name beside them."""

    def with_terms(self, more: Iterable[str]) -> "Redactor":
        """Return a redactor that hides these terms too."""
        return Redactor(Terms(tuple({*self.terms.blocked, *more})), self.values)

    def with_secrets(self, more: SecretValues) -> "Redactor":
        """Return a redactor that hides these values too."""
        return Redactor(self.terms, self.values | more) if more else self

    def for_other_text(self) -> "Redactor":
        """Return a redactor for text that is not about the call, which must not blank its words."""
        return Redactor(self.terms, self.values.unmistakable)

    def holds_secret(self, text: str) -> bool:
        return any(self.values.spans(text)) or secrets.mask(text) != text

    def holds_term(self, text: str) -> bool:
        return bool(self.terms.spans(text))

    def redact(self, text: str) -> str:
        """Return the text without its secrets and terms."""
        terms = self.terms.spans(text)
        if not (terms or self.values):
            return secrets.mask(text)
        if hidden := _to_hide(text, terms, self.values):
            text = "".join(_pieces(text, hidden))
        return secrets.mask(text) if terms and not self.values.code else text

    def redact_start(self, text: str, length: int) -> str:
        """Redact the text, then cut it. Half a secret or half a term would not be recognised."""
        return self.redact(text[: length + LONGEST_SECRET])[:length]

    def redact_all(self, value: T) -> T:
        """Return a copy of a dataclass, a mapping or a list, with every text in it redacted."""
        copy: T = _with_texts_replaced(value, self.redact)
        return copy

    def without_terms(self, value: T) -> T:
        """Return a copy in which only the texts that hold a term are redacted.

        This is for what goes back to the agent, which may need a command exactly as it was.
        """
        if not self.terms:
            return value
        copy: T = _with_texts_replaced(value, self._redact_if_confidential)
        return copy

    def snippet(self, text: str, start: int, end: int) -> str:
        """Return the redacted words on either side of the term at `start:end`, within its line."""
        offset = max(start - LONGEST_SECRET, 0)
        window = text[offset : end + LONGEST_SECRET]
        start, end = start - offset, end - offset
        hidden = _to_hide(window, [(start, end), *self.terms.spans(window)], self.values)
        pieces = _pieces(window, hidden)
        middle = 2 * sum(each.end <= start for each in hidden) + 1
        before = "".join(pieces[:middle]).rpartition("\n")[2]
        after = "".join(pieces[middle + 1 :]).partition("\n")[0]
        return (before[-_SNIPPET_SIDE:] + REDACTED + after[:_SNIPPET_SIDE]).strip()

    def _redact_if_confidential(self, text: str) -> str:
        return self.redact(text) if self.holds_term(text) else text


SECRETS_ONLY = Redactor()
"""For text that comes from no project, or whose terms have been taken out already."""


def is_whole(redacted: str) -> bool:
    """Return whether a redacted text is sure to be the same as the original."""
    return MASK not in redacted and REDACTED not in redacted


def _to_hide(text: str, terms: Iterable[tuple[int, int]], values: SecretValues) -> list[_Hidden]:
    """Return the spans of these terms and of the text's secrets, in order and with no overlap."""
    found = [_Hidden(start, end, REDACTED) for start, end in terms]
    found += [_Hidden(start, end, MASK) for start, end in values.spans(text)]
    for start, end in secrets.spans(text):
        if not values.is_code_at(text, start):
            found.append(_Hidden(start, end, MASK))
    joined: list[_Hidden] = []
    for each in sorted(found):
        if joined and each.start < joined[-1].end:
            last = joined.pop()
            stand_in = MASK if MASK in (last.stand_in, each.stand_in) else REDACTED
            joined.append(_Hidden(last.start, max(last.end, each.end), stand_in))
        else:
            joined.append(each)
    return joined


def _pieces(text: str, hidden: Iterable[_Hidden]) -> list[str]:
    """Split the text into kept parts and stand-ins by turns. It begins and ends with a kept one."""
    pieces, done = [], 0
    for start, end, stand_in in hidden:
        pieces += [text[done:start], stand_in]
        done = end
    return [*pieces, text[done:]]


def _with_texts_replaced(value: Any, clean: Callable[[str], str]) -> Any:  # noqa: ANN401
    """Return a copy of any value, with `clean` applied to each text, however deep it lies."""
    if isinstance(value, str):
        return value if isinstance(value, Enum) else clean(value)
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, dict | Mapping):  # `dict` first, which is told far sooner
        entries = {}
        for key, item in value.items():
            clean_item = secrets.mask if key in _IDENTIFIERS else clean
            entries[secrets.mask(key)] = _with_texts_replaced(item, clean_item)
        return entries
    if isinstance(value, list | tuple):
        rebuild = getattr(value, "_make", type(value))  # a named tuple has `_make`
        return rebuild(_with_texts_replaced(item, clean) for item in value)
    if is_dataclass(value) and not isinstance(value, type):
        names = [each.name for each in fields(value) if each.init and each.name not in _IDENTIFIERS]
        changed = {name: _with_texts_replaced(getattr(value, name), clean) for name in names}
        return replace(value, **changed)
    return value
