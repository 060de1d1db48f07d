"""What the log holds, and how the gate's values become records: masked, and safe to store."""

import time
import uuid
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, Literal

from bouncer.core.calls import (
    Call,
    Decider,
    Kind,
    Level,
    Match,
    Mode,
    Outcome,
    Session,
    SessionStarted,
    UserPrompt,
    Verdict,
)
from bouncer.core.secrets import mask, masked_start

MAX_ARGUMENTS = 200

RecordType = Literal["call", "permission", "prompt", "session", "mode", "fault"]


@dataclass(frozen=True, slots=True)
class Record:
    """The fields are the columns of the `records` table."""

    id: str
    type: RecordType
    time: float = field(default_factory=time.time)
    agent: str | None = None
    session: str | None = None
    cwd: str | None = None
    tool: str | None = None
    tool_call_id: str | None = None
    command: str | None = None
    matches: list[dict[str, str]] | None = None
    outcome: str | None = None
    decided_by: str | None = None
    reason: str | None = None
    without_mode: str | None = None
    result: str | None = None
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def verdict(self) -> Verdict:
        return Verdict(
            Outcome(self.outcome or ""),
            Decider(self.decided_by or ""),
            self.reason or "",
            Level(self.without_mode) if self.without_mode else None,
        )

    def settled(self, verdict: Verdict) -> "Record":
        return replace(
            self,
            outcome=verdict.outcome,
            decided_by=verdict.decided_by,
            reason=mask(verdict.reason),
            without_mode=verdict.without_mode,
        )

    def as_json(self) -> dict[str, Any]:
        """The documented form, which leaves out what is not known."""
        fields = asdict(self)
        fields["time"] = datetime.fromtimestamp(self.time, UTC).isoformat(timespec="milliseconds")
        fields |= fields.pop("details")
        return {name: value for name, value in fields.items() if value is not None}


def match_as_json(match: Match) -> dict[str, str]:
    return {
        "rule": match.rule,
        "level": match.level,
        "source": match.source,
        "summary": match.summary,
    }


def of_call(
    record_id: str, record_type: RecordType, call: Call, matches: Sequence[Match]
) -> Record:
    is_clipped = call.kind in (Kind.MCP, Kind.OTHER)
    details = {
        "kind": call.kind,
        "profile": call.environment.get("BOUNCER_PROFILE"),
        "parent_call": call.parent_call,
        "subagent": call.subagent,
        "transcript": call.transcript,
    }
    return Record(
        record_id,
        record_type,
        agent=call.session.agent,
        session=call.session.id,
        cwd=call.cwd,
        tool=call.tool,
        tool_call_id=call.tool_call_id,
        command=masked_start(call.command, MAX_ARGUMENTS) if is_clipped else mask(call.command),
        matches=[
            {key: mask(text) for key, text in match_as_json(match).items()} for match in matches
        ],
        details={name: value for name, value in details.items() if value},
    )


def of_prompt(record_id: str, prompt: UserPrompt) -> Record:
    return _in_session(record_id, "prompt", prompt.session, prompt.cwd, text=mask(prompt.text))


def of_session(record_id: str, start: SessionStarted, reader_problem: str | None) -> Record:
    return _in_session(
        record_id,
        "session",
        start.session,
        start.cwd,
        cause=start.cause,
        afresh=start.afresh,
        reader_loaded=reader_problem is None,
        reader_problem=reader_problem,
    )


def of_mode(session: Session | None, mode: Mode, cause: str) -> Record:
    """No session means all of them."""
    return _in_session(uuid.uuid4().hex, "mode", session, None, mode=mode, cause=cause)


def of_fault(record_id: str, agent: str, event: str, cause: str) -> Record:
    return Record(record_id, "fault", agent=agent, details={"event": event, "cause": mask(cause)})


def _in_session(
    record_id: str,
    record_type: RecordType,
    session: Session | None,
    cwd: str | None,
    **details: object,
) -> Record:
    agent, session_id = session or (None, None)
    return Record(record_id, record_type, agent=agent, session=session_id, cwd=cwd, details=details)
