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
    message_count: int
    history_count: int


def compose(call: Call, asks: Sequence[Match], background: Background, redactor: Redactor) -> Brief:
    """Return the redacted sections that a judge is sent about a call."""
    clean = redactor.redact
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
        "asks": list(dict.fromkeys(clean(f"{ask.rule}: {ask.summary}") for ask in asks)),
        "preview": clean(background.preview),
        "tool_description": _clipped(clean(call.description), MAX_DESCRIPTION),
        **{name: clean(text) for name, text in _subject(call).items()},
    }
    filled = {name: content for name, content in sections.items() if content}
    return Brief(call.kind, filled, len(latest) + len(earlier), len(history))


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


def _clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
