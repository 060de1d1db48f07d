"""What each guard is given, and what it gives back."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

from bouncer.core.calls import Call, Level, Match, SessionMemory
from bouncer.core.guards.drafts import Draft
from bouncer.core.guards.places import Places
from bouncer.core.redaction.terms import Terms
from bouncer.core.settings.guards import GuardSettings
from bouncer.core.shell.commands import Command


class Destination(NamedTuple):
    """Where a draft or a commit goes, as far as confidentiality cares."""

    root: str
    """The root of its repository, or "" outside one."""
    terms: Terms
    has_remote: bool


class PendingCommit(NamedTuple):
    command: Command
    destination: Destination
    additions: Mapping[str, str]
    """The text that it adds to each file, by the path from the root."""
    new_paths: Sequence[str] = ()
    problem: str = ""
    """Why the additions cannot be found, if they cannot."""
    can_stage_first: bool = False
    """They might be found if the line left the staging to an earlier call."""


class Instructions(NamedTuple):
    path: str
    head: str
    is_whole: bool
    command: Command | None
    """The command that enters its folder, or None if the call itself starts there."""


@dataclass(frozen=True, slots=True, kw_only=True)
class GuardContext:
    """One call, with every fact that a guard may use. A guard does no I/O of its own."""

    call: Call
    commands: Sequence[Command]
    drafts: Sequence[Draft]
    settings: GuardSettings
    active: frozenset[str]
    places: Places
    memory: SessionMemory
    """The session's memory. Each guard's topic is its name."""
    today: date
    destinations: Mapping[Draft, Destination] = field(default_factory=dict)
    commits: Sequence[PendingCommit] = ()
    instructions: Sequence[Instructions] = ()
    real_paths: Mapping[str, str] = field(default_factory=dict)
    aliases: Mapping[Command, Sequence[str]] = field(default_factory=dict)
    """What the subcommand of a git command stands for."""

    def recall(self, topic: str) -> Mapping[str, Any]:
        return self.memory.get(topic, {})

    def label(self, draft: Draft) -> str:
        return draft.message.label if draft.message else self.places.shown(draft.path)

    def is_prose(self, draft: Draft) -> bool:
        return bool(draft.message) or self.places.is_prose(draft.path)

    def block(self, guard: str, drafts: Sequence[Draft], summary: str, advice: str) -> Match:
        source = listed(map(self.label, drafts), ", ")
        return block(guard, source, drafts[0].command, summary, advice)


@dataclass(frozen=True, slots=True)
class GuardResult:
    """All that one guard has to say of a call."""

    matches: Sequence[Match] = ()
    note: str = ""
    """Text for the agent, if the call runs."""
    if_blocked: Mapping[str, Any] = field(default_factory=dict)
    """What to remember under the guard's topic, once the agent has been told of the matches."""
    if_allowed: Mapping[str, Any] = field(default_factory=dict)
    """What to remember there instead, if the call runs."""


NOTHING = GuardResult()


def block(guard: str, source: str, command: Command | None, summary: str, advice: str) -> Match:
    """Return a guard's deny, which no mode lifts, with advice on how the agent should go on."""
    span = command.span if command else None
    return Match(
        guard, Level.DENY, summary, source, span, mode_proof=True, advice=advice, origin="guard"
    )


def listed(items: Iterable[str], separator: str = "; ", most: int = 40) -> str:
    distinct = list(dict.fromkeys(items))
    if len(distinct) > most:
        distinct[most:] = [f"and {len(distinct) - most} more"]
    return separator.join(distinct)
