"""What the log holds, and how the gate's values become records.

A new record holds its texts as they came. `Log.commit` redacts them.
"""

import json
import math
import os
import time
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import UTC, datetime
from typing import Any, Literal

from bouncer.core.agent_profiles import shell_of
from bouncer.core.calls import (
    NO_OPINION,
    Call,
    Decider,
    FileChange,
    Kind,
    Level,
    Match,
    Mode,
    Operation,
    Outcome,
    Session,
    SessionStarted,
    UserPrompt,
    Verb,
    Verdict,
)
from bouncer.core.redaction.redactor import Redactor, is_whole

MAX_ARGUMENTS = 200
REPEATS_A_CALL = "(type = 'permission' AND json_extract(details, '$.call') IS NOT NULL)"
"""SQL for the agent's own prompt about a call whose record tells how that prompt ended."""

RecordType = Literal["call", "permission", "prompt", "session", "config", "mode", "fault", "canary"]

_KEPT_WHOLE = frozenset({"kind", "mode", "shell", "transcript"})
"""Details that are never redacted. The first three are words of our own."""
_EDIT_LOST = (
    "This call was approved in an edited form, which was lost when bouncer restarted."
    " It did not run. Make the call again."
)


@dataclass(frozen=True, slots=True, repr=False)
class Record:
    """One row of the `records` table. The fields are its columns."""

    id: str
    type: RecordType
    time: float = field(default_factory=time.time)
    agent: str | None = None
    session: str | None = None
    cwd: str | None = None
    tool: str | None = None
    tool_call_id: str | None = None
    command: str | None = None
    matches: list[dict[str, Any]] | None = None
    outcome: str | None = None
    decided_by: str | None = None
    reason: str | None = None
    without_mode: str | None = None
    result: str | None = None
    details: dict[str, Any] = field(default_factory=dict)
    answered: float | None = None
    """When it stopped waiting, if it ever waited."""
    asked: int | None = None
    """How many times a person was needed for it."""
    project: str | None = None
    """The root of its project, which a repository's work trees share."""
    seq: int | None = None
    """Its short number, once it has been read back from the log."""

    @property
    def verdict(self) -> Verdict:
        """The answer to give when the same id is submitted again."""
        verdict = Verdict(
            Outcome(self.outcome or Outcome.ALLOWED),
            Decider(self.decided_by or Decider.NONE),
            self.reason or "",
            Level(self.without_mode) if self.without_mode else None,
            note=self.details.get("note", ""),
            leaves_to_agent=self.details.get("partial", False),
        )
        command = self.details.get("rewritten")
        if command is None or verdict.outcome not in (Outcome.ALLOWED, Outcome.DEFERRED):
            return verdict
        if self.details.get("kind") == Kind.SHELL and is_whole(command):
            return replace(verdict, rewritten=replace(self.call, command=command))
        # The log does not hold the edit whole, and the original must not run in its place.
        return Verdict(Outcome.BLOCKED, Decider.RULE, _EDIT_LOST)

    @property
    def call(self) -> Call:
        """The call as far as it is on record: masked, and without the text that it wrote."""
        variables = {
            "BOUNCER_PROFILE": self.details.get("profile"),
            "SHELL": self.details.get("shell"),
        }
        return Call(
            Session(self.agent or "", self.session or ""),
            self.cwd or "",
            self.tool or "",
            Kind(self.details.get("kind", Kind.OTHER)),
            self.command or "",
            changes=tuple(FileChange(**change) for change in self.details.get("changes", ())),
            searched=tuple(self.details.get("searched", ())),
            operations=tuple(
                Operation(**{**each, "verb": Verb(each["verb"])})
                for each in self.details.get("operations", ())
            ),
            is_unknown_tool=self.details.get("unknown_tool", False),
            environment={name: value for name, value in variables.items() if value},
            tool_call_id=self.tool_call_id,
            parent_call=self.details.get("parent_call"),
            subagent=self.details.get("subagent"),
            subagent_id=self.details.get("subagent_id"),
            transcript=self.details.get("transcript"),
            started_in=self.details.get("started_in"),
            is_remote=self.details.get("remote", False),
            is_headless=self.details.get("headless", False),
            is_limited=self.details.get("limited", False),
            leaves_sandbox=self.details.get("leaves_sandbox", False),
        )

    @property
    def call_to_rule_on(self) -> Call:
        """The call with this user's home, which is not on record and which every ruling needs."""
        call = self.call
        return replace(call, environment={"HOME": os.path.expanduser("~"), **call.environment})

    @property
    def as_first_settled(self) -> "Record":
        """The record with the outcome and decider that it had before it was amended."""
        return replace(self, **self.details.get("amended_from", {}))

    @property
    def has_snapshot(self) -> bool:
        return "snapshot" in self.details

    @property
    def changed(self) -> dict[str, int] | None:
        """How many `files` the call changed, and lines it `added` and `removed`, if any."""
        return self.details.get("changed")

    @property
    def recoverable_loss(self) -> str:
        """What the call took that autopilot passed, unless the agent's prompt then stopped it."""
        loss: str = self.details.get("recoverable", "")
        return loss if loss and self.verdict.lets_run else ""

    @property
    def rules(self) -> list[str]:
        return list(dict.fromkeys(match["rule"] for match in self.matches or ()))

    def settled(self, verdict: Verdict, mode: Mode | None = None) -> "Record":
        """Return the record with this verdict, and with the mode that its session is in."""
        more = {**verdict.details, "mode": mode, "note": verdict.note or None}
        if verdict.leaves_to_agent:
            more["partial"] = True
        if verdict.rewritten:
            more["rewritten"] = verdict.rewritten.command
        return replace(
            self,
            outcome=verdict.outcome,
            decided_by=verdict.decided_by,
            reason=verdict.reason,
            without_mode=verdict.without_mode,
            asked=verdict.asked or None,
            details=self.details | storable(more),
        )

    @property
    def size(self) -> int:
        """The length of its main texts, which tells how long redacting it takes."""
        details = (self.details.get(name) for name in ("text", "rewritten"))
        sources = (match["source"] for match in self.matches or ())
        return sum(len(text or "") for text in (self.command, self.reason, *details, *sources))

    def redacted(self, redactor: Redactor) -> "Record":
        """Return the record as it may be stored, with no secret and no confidential term.

        Its folders and its transcript are opened again later, so a name that merely looks like a
        key stays in them. The transcript's path is kept whole.
        """
        details = self.details
        if outside := {name: each for name, each in details.items() if name not in _KEPT_WHOLE}:
            details = details | redactor.redact_all(outside)
        if "started_in" in outside:
            details["started_in"] = redactor.without_terms(self.details["started_in"])
        command = self.command
        if command:
            command = command_as_stored(command, self.details.get("kind"), redactor)
        return replace(
            self,
            cwd=redactor.without_terms(self.cwd),
            project=redactor.without_terms(self.project),
            tool=self.tool and redactor.redact(self.tool),
            command=command,
            matches=self.matches and redactor.redact_all(self.matches),
            reason=self.reason and redactor.redact(self.reason),
            details=details,
        )

    def as_json(self) -> dict[str, Any]:
        """Return the documented JSON form, which leaves out what is not known."""
        values = {name: getattr(self, name) for name in COLUMNS if name != "details"}
        values["time"] = iso_time(self.time)
        if self.answered:
            values["answered"] = iso_time(self.answered)
        values |= {name: more for name, more in self.details.items() if values.get(name) is None}
        return {name: value for name, value in values.items() if value is not None}


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")


COLUMNS = [column.name for column in fields(Record)]
SELECT = f"SELECT {', '.join(COLUMNS)} FROM records"


def from_row(row: Sequence[Any]) -> Record:
    """Return the record for a row of `SELECT`."""
    values = dict(zip(COLUMNS, row, strict=True))
    for column in ("matches", "details"):
        if values[column]:
            values[column] = json.loads(values[column])
    return Record(**values)


def storable(values: Mapping[str, object]) -> dict[str, Any]:
    """Return the values as JSON can hold them, without those that are None."""
    return {str(name): _storable(value) for name, value in values.items() if value is not None}


def _storable(value: object) -> object:
    match value:
        case Mapping():
            return storable(value)
        case list() | tuple() | set() | frozenset():
            return [_storable(item) for item in value]
        case None | int() | str():
            return value
        case float() if math.isfinite(value):
            return value
    return str(value)


def match_as_json(match: Match) -> dict[str, Any]:
    result: dict[str, Any] = {
        "rule": match.rule,
        "level": match.level,
        "source": match.source,
        "summary": match.summary,
    }
    if match.notes:
        result["notes"] = list(match.notes)
    if match.irreversible:
        result["irreversible"] = True
    if match.origin and match.origin != "built-in":
        result["origin"] = match.origin
    return result


def of_call(
    record_id: str, record_type: RecordType, call: Call, matches: Sequence[Match]
) -> Record:
    """Return a call's record, with no outcome yet."""
    details: dict[str, object] = {
        "kind": call.kind,
        "profile": call.environment.get("BOUNCER_PROFILE"),
        "shell": shell_of(call.session.agent, call.environment),
        "parent_call": call.parent_call,
        "subagent": call.subagent,
        "subagent_id": call.subagent_id,
        "transcript": call.transcript,
        "started_in": None if call.started_in == call.cwd else call.started_in,
        "remote": call.is_remote,
        "headless": call.is_headless,
        "limited": call.is_limited,
        "leaves_sandbox": call.leaves_sandbox,
        "searched": list(call.searched),
        "operations": [_operation_as_json(operation) for operation in call.operations],
        "unknown_tool": call.is_unknown_tool,
    }
    if call.kind is Kind.PATCH:
        details["changes"] = [_change_as_json(change) for change in call.changes]
    return Record(
        record_id,
        record_type,
        agent=call.session.agent,
        session=call.session.id,
        cwd=call.cwd,
        tool=call.tool,
        tool_call_id=call.tool_call_id,
        command=call.command,
        matches=[match_as_json(match) for match in matches],
        details={name: value for name, value in details.items() if value},
    )


def _operation_as_json(operation: Operation) -> dict[str, Any]:
    return {name: value for name, value in operation._asdict().items() if value}


def _change_as_json(change: FileChange) -> dict[str, Any]:
    return storable(
        {
            "path": change.path,
            "moved_to": change.moved_to,
            "is_deletion": change.is_deletion or None,
        }
    )


def command_as_stored(command: str, kind: str | None, redactor: Redactor) -> str:
    """Redact a call's command, and cut it short if it is a tool's arguments."""
    if kind in (Kind.MCP, Kind.OTHER):
        return redactor.redact_start(command, MAX_ARGUMENTS)
    return redactor.redact(command)


def of_prompt(record_id: str, prompt: UserPrompt, verdict: Verdict = NO_OPINION) -> Record:
    """Return a prompt's record. Only a prompt that was stopped has an outcome."""
    optional = {"transcript": prompt.transcript, "remote": prompt.is_remote}
    given = {name: value for name, value in optional.items() if value}
    record = _in_session(record_id, "prompt", prompt.session, prompt.cwd, text=prompt.text, **given)
    settled = record.settled(verdict)
    return replace(record, details=settled.details) if verdict.lets_run else settled


def of_session(record_id: str, start: SessionStarted, reader_problem: str | None) -> Record:
    return _in_session(
        record_id,
        "session",
        start.session,
        start.cwd,
        cause=start.cause,
        afresh=start.is_new_context,
        reader_loaded=reader_problem is None,
        reader_problem=reader_problem,
    )


def of_config(session: Session, cwd: str, config: Mapping[str, object], cause: str) -> Record:
    """Return the record of the config that a session runs under from now on."""
    return _in_session(
        uuid.uuid4().hex, "config", session, cwd, cause=cause, config=storable(config)
    )


def of_mode(session: Session | None, mode: Mode, cause: str) -> Record:
    """Return the record of a change of mode, for one session or with None for all."""
    return _in_session(uuid.uuid4().hex, "mode", session, None, mode=mode, cause=cause)


def of_fault(record_id: str, agent: str | None, event: str, cause: str) -> Record:
    return Record(record_id, "fault", agent=agent, details={"event": event, "cause": cause})


def _in_session(
    record_id: str,
    record_type: RecordType,
    session: Session | None,
    cwd: str | None,
    **details: object,
) -> Record:
    agent, session_id = session or (None, None)
    return Record(record_id, record_type, agent=agent, session=session_id, cwd=cwd, details=details)
