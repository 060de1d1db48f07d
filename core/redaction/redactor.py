"""Keep confidential terms from the log, the judge and the agent."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from enum import Enum
from typing import Any, TypeVar

from bouncer.core.calls import UNKNOWN, Call, CallFinished, Event, Kind, OwnPrompt
from bouncer.core.errors import Problem
from bouncer.core.redaction import term_store
from bouncer.core.redaction.terms import Terms, TermStatus
from bouncer.core.shell.commands import Command
from bouncer.core.shell.options import Options
from bouncer.core.util.folders import Folders

T = TypeVar("T")

_IDENTIFIERS = frozenset(
    {"id", "type", "agent", "session", "rule", "tool_call_id", "parent_call", "transcript"}
)


def hidden_in(event: Event, folders: Folders, also: Iterable[str] = ()) -> Terms:
    """The terms to redact. A proposed one counts, since the person may yet block it."""
    subject = event.call if isinstance(event, OwnPrompt | CallFinished) else event
    places, hidden = {getattr(subject, "cwd", "")}, {*also}
    if isinstance(subject, Call):
        places.update(os.path.dirname(change.path) for change in subject.changes)
        hidden.update(term for term, _ in proposals(subject))
    for place in places:
        entries = term_store.in_force(term_store.stores_for(place, folders)).values()
        hidden.update(entry.term for entry in entries if entry.standing is not TermStatus.ALLOWED)
    return Terms(tuple(hidden))


def proposals(call: Call) -> list[tuple[str, str]]:
    """Each term that the line proposes, with the folder that it does so in."""
    if call.kind is Kind.SHELL and "bouncer" in call.command and "terms" in call.command:
        from bouncer.core.shell.reader import read

        with suppress(Problem):
            commands = read(call.command, call.cwd, call.environment).commands
            return [(term, each.cwd) for each in commands if (term := proposal_in(each))]
    return []


def proposal_in(command: Command) -> str | None:
    """The term of a `bouncer terms ask`."""
    if command.program == "bouncer":
        match Options().parse(command.args).words:
            case ("terms", "ask", *words) if words and UNKNOWN not in "".join(words):
                return " ".join(words)
    return None


def redacted(value: T, terms: Terms) -> T:
    """A copy of a text, an event, a match, a verdict or a record, without the terms."""
    return _without(value, terms) if terms else value


def _without(value: Any, terms: Terms) -> Any:  # noqa: ANN401  it walks any value
    if isinstance(value, str):
        return value if isinstance(value, Enum) else terms.redact(value)
    if is_dataclass(value) and not isinstance(value, type):
        names = (f.name for f in fields(value) if f.init and f.name not in _IDENTIFIERS)
        return replace(value, **{name: _without(getattr(value, name), terms) for name in names})
    if isinstance(value, Mapping):
        return {k: v if k in _IDENTIFIERS else _without(v, terms) for k, v in value.items()}
    if isinstance(value, list | tuple):
        return getattr(value, "_make", type(value))(_without(item, terms) for item in value)
    return value
