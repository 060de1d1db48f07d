"""Counting calls, with a few of them kept to show."""

from dataclasses import dataclass, field

from bouncer.core.agents.transcripts import Unread
from bouncer.core.calls import Call, Kind
from bouncer.core.redaction.finding import secrets_of
from bouncer.core.redaction.lookup import redactor_for
from bouncer.core.redaction.redactor import Redactor
from bouncer.core.replay.rulings import ReplayResult
from bouncer.core.util.folders import Folders

_LONGEST = 500


@dataclass(frozen=True, slots=True)
class Example:
    """One call to show. Its texts hold no secret and no confidential term."""

    source: str
    """The part of the call that matched."""
    command: str
    """The whole shell line, or another tool's name and arguments."""
    summary: str
    cwd: str
    agent: str
    found_in: str
    """A transcript's path, or a record's number as `#12`."""


@dataclass
class Tally:
    calls: int = 0
    examples: list[Example] = field(default_factory=list)


@dataclass(frozen=True)
class Sampler:
    folders: Folders
    most: int
    """How many examples a tally keeps."""

    def count(
        self, tally: Tally, call: Call, result: ReplayResult, rule: str, found_in: str
    ) -> None:
        tally.calls += 1
        if len(tally.examples) < self.most:
            example = self.example(call, result, rule, found_in)
            if all(example.source != other.source for other in tally.examples):
                tally.examples.append(example)

    def count_unread(self, tally: Tally, unread: Unread, found_in: str) -> None:
        tally.calls += 1
        if len(tally.examples) < self.most:
            call = unread.call
            text = _whole(call).strip() or found_in
            redactor = redactor_for(call, self.folders).with_secrets(secrets_of(call))
            texts = text, text, "", call.cwd, call.session.agent, found_in
            example = Example(*(_shown(text, redactor) for text in texts))
            if example not in tally.examples:
                tally.examples.append(example)

    def example(self, call: Call, result: ReplayResult, rule: str, found_in: str) -> Example:
        """Return an example of the part that matched `rule`, or else of the whole call."""
        redactor = redactor_for(call, self.folders).with_terms(result.terms)
        redactor = redactor.with_secrets(secrets_of(call))
        match = next((match for match in result.matches if match.rule == rule), None)
        whole = _whole(call)
        source, summary = (match.source, match.summary) if match else (whole, "")
        texts = source, whole, summary, call.cwd, call.session.agent, found_in
        return Example(*(_shown(text, redactor) for text in texts))


def _whole(call: Call) -> str:
    return call.command if call.kind is Kind.SHELL else f"{call.tool} {call.command}"


def _shown(text: str, redactor: Redactor) -> str:
    safe = redactor.redact_start(text, _LONGEST + 1)
    return safe if len(safe) <= _LONGEST else f"{safe[:_LONGEST]}…"
