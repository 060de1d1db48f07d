"""The record that is logged when the gate fails on a request."""

from contextlib import suppress

from bouncer.core.agents import ADAPTERS
from bouncer.core.budget.limits import OverBudget
from bouncer.core.calls import Call, Decider, Event, Kind, Outcome, Session, Verdict
from bouncer.core.errors import Problem, describe
from bouncer.core.gate.services import Services
from bouncer.core.pipe.protocol import Request
from bouncer.core.policy import wording
from bouncer.core.policy.rules import RULES
from bouncer.core.redaction.lookup import redactor_for
from bouncer.core.redaction.redactor import SECRETS_ONLY, Redactor
from bouncer.core.store import records
from bouncer.core.store.pending import AFTER_PASS
from bouncer.core.store.records import Record


class FaultAfterPass(Problem):
    """The gate failed once it had logged a call as passed, so that record is now untrue."""


def fault_record(request: Request, event: Event | None, error: Exception) -> Record:
    """Return a tool call's record as blocked, since the hook denies it, or else a plain fault."""
    adapter, cause = ADAPTERS.get(request.agent), describe(error)
    if not adapter or request.event != adapter.tool_event:
        return records.of_fault(request.id, request.agent, request.event, cause)
    if not isinstance(event, Call):  # the payload could not be read
        event = Call(Session(request.agent, ""), cwd="", tool="", kind=Kind.OTHER, command="")
    rule = RULES["too-large" if isinstance(error, OverBudget) else "gate-fault"]
    record = records.of_call(request.id, "call", event, [rule.match("")])
    if isinstance(error, FaultAfterPass):
        record.details[AFTER_PASS] = True
    return record.settled(Verdict(Outcome.BLOCKED, Decider.RULE, wording.fault(cause)))


def redactor_after_fault(event: Event | None, services: Services) -> Redactor:
    """Return the event's redactor, without its terms or its secret values if those fail too."""
    redactor = SECRETS_ONLY
    if event is None:
        return redactor
    with suppress(Exception):  # reading them may be the very fault
        redactor = redactor_for(event, services.folders)
    with suppress(Exception):
        redactor = redactor.with_secrets(services.secrets.for_event(event))
        if isinstance(event, Call):
            redactor = redactor.with_secrets(services.secrets.of_call(event))
    return redactor
