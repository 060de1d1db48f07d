"""The gate's side of `bouncer doctor`.

Whatever an agent sends while `BOUNCER_CANARY` is set is a drill. Its tool calls are denied, in
every mode and under any config, and nobody is disturbed: no session, no bell and no statistics.
"""

from dataclasses import replace

from bouncer.core.calls import NO_OPINION, Call, Decider, Event, Outcome, Session, Verdict
from bouncer.core.gate.gate import Gate
from bouncer.core.gate.services import Services
from bouncer.core.observe import reading
from bouncer.core.redaction.lookup import redactor_for
from bouncer.core.store import records

VARIABLE = "BOUNCER_CANARY"
SESSION = "doctor"
DENIAL = f"bouncer denies every call while {VARIABLE} is set. This one is record "


async def answer(services: Services, request_id: str, event: Event) -> Verdict:
    """Rule on a drill's tool call, then log it and deny it. Other events get no opinion."""
    if not isinstance(event, Call):
        return NO_OPINION
    call = replace(event, session=Session(event.session.agent, SESSION))
    ruling = await Gate(services).rule(call)  # so that what would fail a real call fails this one
    secrets = services.secrets.learn(call, ruling.secrets)
    details = {"reader_problem": reading.reader_problem()}
    verdict = Verdict(Outcome.BLOCKED, Decider.RULE, DENIAL + request_id, details=details)
    record = records.of_call(request_id, "canary", call, ())
    settled = record.settled(verdict, services.modes.for_all)
    redactor = redactor_for(call, services.folders).with_secrets(secrets)
    await services.log.commit(settled, redactor)
    return verdict
