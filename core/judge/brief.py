"""All that a judge may know of a call, cut to its limits. Whatever is not here is never sent."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from bouncer.core.calls import Call, Kind, Match
from bouncer.core.redaction.redactor import Redactor
from bouncer.core.session.history import MAX_EARLIER_MESSAGES, MAX_ENTRY, MAX_HISTORY

MAX_DESCRIPTION = 2_000
_EARLIER_MESSAGES_TOGETHER = 4_000
_HISTORY_TOGETHER = 8_000
_OLDEST_AT = {"already_ran": 0, "earlier_user_messages": -1}

FILE_KINDS = frozenset({Kind.READ, Kind.WRITE, Kind.EDIT, Kind.PATCH, Kind.SEARCH})


@dataclass(frozen=True, slots=True)
class Background:
    """What is known round a call. Both lists are newest first."""

    messages: Sequence[str] = ()
    history: Sequence[str] = ()
    git: Sequence[str] = ()
    environment: Sequence[str] = ()
    preview: str = ""
    """One line of counts, of what the call would destroy."""


@dataclass(frozen=True, slots=True)
class Brief:
    kind: Kind
    sections: dict[str, str | list[str]] = field(repr=False)

    @property
    def message_count(self) -> int:
        earlier = self.sections.get("earlier_user_messages", ())
        return len(earlier) + int("latest_user_message" in self.sections)

    @property
    def history_count(self) -> int:
        return len(self.sections.get("already_ran", ()))

    @property
    def past_bytes(self) -> int:
        """The size of all that `shortened` can drop."""
        return sum(_size(entry) for name in _OLDEST_AT for entry in self.sections.get(name, ()))

    def shortened(self, by_bytes: int) -> "Brief":
        """Return it without its oldest history, and then its oldest messages, as far as needed.

        The call and the user's latest message always stay whole.
        """
        sections = dict(self.sections)
        for name, oldest in _OLDEST_AT.items():
            entries = list(sections.get(name, ()))
            while entries and by_bytes > 0:
                by_bytes -= _size(entries.pop(oldest))
                sections[name] = entries
        return Brief(self.kind, {name: content for name, content in sections.items() if content})


def compose(call: Call, asks: Sequence[Match], background: Background, redactor: Redactor) -> Brief:
    """Return the redacted sections that a judge is sent about a call."""
    clean, clean_own = redactor.for_other_text().redact, redactor.redact
    latest = [clean(message) for message in background.messages[:1]]
    earlier = _fitted(
        map(clean, background.messages[1:]), MAX_EARLIER_MESSAGES, _EARLIER_MESSAGES_TOGETHER
    )
    history = _fitted(map(clean, background.history), MAX_HISTORY, _HISTORY_TOGETHER)
    # What changes least comes first, so that a server can reuse its work on the last request.
    sections: dict[str, str | list[str]] = {
        "environment": [clean(fact) for fact in background.environment],
        "earlier_user_messages": earlier,
        "latest_user_message": "".join(latest),
        "already_ran": history[::-1],
        "working_directory": clean(call.cwd),
        "git": [clean(fact) for fact in background.git],
        "asks": list(dict.fromkeys(clean_own(f"{ask.rule}: {ask.summary}") for ask in asks)),
        "preview": clean_own(background.preview),
        "tool_description": _clipped(clean(call.description), MAX_DESCRIPTION),
        **{name: clean_own(text) for name, text in _subject(call).items()},
    }
    return Brief(call.kind, {name: content for name, content in sections.items() if content})


def _subject(call: Call) -> dict[str, str]:
    if call.kind is Kind.SHELL:
        return {"command": call.command}
    if call.kind in FILE_KINDS:
        return {"tool": call.tool, "path": "\n".join(call.searched) or call.command}
    return {"tool": call.tool, "arguments": call.command}


def _fitted(texts: Iterable[str], count: int, room: int) -> list[str]:
    """Return as many of the first texts as fit, each whole or cut to `MAX_ENTRY`."""
    kept = []
    for text in islice(texts, count):
        entry = _clipped(text, MAX_ENTRY)
        if (room := room - len(entry)) < 0:
            break
        kept.append(entry)
    return kept


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
