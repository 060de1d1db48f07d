"""How the parts of the gate hear an event: what they are given, and what they may add."""

import time
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

from bouncer.core.calls import Event
from bouncer.core.pipe.caller import Caller
from bouncer.core.pipe.protocol import Request
from bouncer.core.policy.model import Policy
from bouncer.core.redaction.redactor import Redactor
from bouncer.core.redaction.values import SecretValues
from bouncer.core.session.countdown import Countdown
from bouncer.core.store.records import Record
from bouncer.core.util.project import Project

_DEADLINE_MARGIN = 5


@dataclass(frozen=True)
class RequestContext:
    """What is looked up once for an event, and then shared by every stage."""

    request: Request
    caller: Caller
    project: Project
    policy: Policy
    redactor: Redactor
    began: float = field(default_factory=time.monotonic)

    @property
    def seconds_left(self) -> float:
        """How much longer the agent will wait for an answer."""
        return self.request.deadline - _DEADLINE_MARGIN - (time.monotonic() - self.began)

    def countdown(self) -> Countdown:
        """Start an ask's clock: `ask_timeout`, or less if the agent gives up sooner."""
        return Countdown(self.policy.settings.ask_timeout, round(self.seconds_left))

    def hiding(self, secrets: SecretValues) -> "RequestContext":
        """Return the context with a redactor that hides these values too."""
        return replace(self, redactor=self.redactor.with_secrets(secrets)) if secrets else self

    def in_project(self, record: Record) -> Record:
        """Return the record with its project. A container's folders belong to none."""
        if self.request.container:
            return record
        return replace(record, project=self.project.shared_root)


class Notes(NamedTuple):
    """What a listener adds to the reply to an event."""

    note: str = ""
    """Text for the model."""
    footer: str = ""
    """One line for the person, under the agent's last message."""


class Listener(Protocol):
    """A part that hears every event, except blocked prompts and the agent's own dialogs."""

    async def on_event(self, event: Event, context: RequestContext) -> Notes | None: ...


class Feature(Listener, Protocol):
    """A listener that the user can switch off. While it is off, it hears nothing."""

    def is_on(self, event: Event, context: RequestContext) -> bool: ...
