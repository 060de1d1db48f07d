"""Sends a harmless call the way that an agent would, and looks for its deny and its record."""

import asyncio
import json
import re
from contextlib import suppress
from pathlib import Path

from bouncer.core.agents.base import Agent, Environment, RegisteredHook
from bouncer.core.calls import Mode, Outcome
from bouncer.core.doctor.hooks import reinstall
from bouncer.core.doctor.launch import run_to_end
from bouncer.core.doctor.results import CheckResult, finding, note, passed
from bouncer.core.errors import Problem
from bouncer.core.gate import canary
from bouncer.core.pipe.lock import holder
from bouncer.core.store.log import open_log
from bouncer.core.store.records import Record
from bouncer.core.util.folders import Folders

COMMAND = "echo bouncer-canary"

_TIMEOUT = 30
_RECORD_ID = re.compile(re.escape(canary.DENIAL) + r"([\w-]+)")


def through_hook(
    agent: Agent, hook: RegisteredHook, environment: Environment, folders: Folders, cwd: Path
) -> list[CheckResult]:
    """Run the registered hook on a canary call, and check its reply and its record."""
    payload = json.dumps(agent.shell_payload(COMMAND, str(cwd), canary.SESSION)).encode()
    marked = {**environment, canary.VARIABLE: "1"}
    ended = run_to_end(["/bin/sh", "-c", hook.command], marked, cwd, _TIMEOUT, payload)
    if ended.exit_code:
        return [finding("canary", f"The hook failed: {ended.failure_summary}", reinstall(agent))]
    if (reason := _refusal(agent, ended.stdout)) is None:
        if listener := holder(folders.pipe):
            fix = f"Stop {listener}, which may predate an upgrade. Or: {reinstall(agent)}"
        else:
            fix = reinstall(agent)
        return [finding("canary", "The hook did not deny a canary call.", fix)]
    return confirm("canary", "The registered hook", reason, folders)


def _refusal(agent: Agent, output: str) -> str | None:
    with suppress(ValueError, AttributeError):  # an agent takes garbage for no opinion
        return agent.refusal_in(json.loads(output))
    return None


def confirm(check: str, who: str, reason: str, folders: Folders) -> list[CheckResult]:
    """Check that the gate itself denied a canary, and put it on record.

    A hook denies on any fault too, so only the gate's own words and its record are proof.
    """
    if not (named := _RECORD_ID.search(reason)):
        cause = reason.partition("\nDo not work around")[0]
        fix = "Put that right. `bouncer serve` runs the gate where you can see its errors."
        return [finding(check, f"The canary call got no verdict: {cause}", fix)]
    try:
        record = asyncio.run(_record(folders, named[1]))
    except Problem as problem:
        fix = "Stop the gate, and run `bouncer doctor` again."
        return [finding(check, f"The canary call was denied, but {problem}.", fix)]
    if problem_with_reader := record.details.get("reader_problem"):
        message = f"The gate cannot read shell commands, and denies them: {problem_with_reader}"
        return [finding(check, message, "Reinstall the bouncer package, and restart the gate.")]
    results = [passed(check, f"{who} denied a canary call, on record as #{record.seq}.")]
    if check == "canary" and (mode := record.details["mode"]) != Mode.NORMAL:
        results.append(note("mode", f"The gate is in {mode} mode for all sessions."))
    return results


async def _record(folders: Folders, record_id: str) -> Record:
    if not folders.log.exists():
        raise Problem(f"there is no log at {folders.log}")
    async with open_log(folders.log) as log:
        record = await log.get(record_id)
    if record.outcome != Outcome.BLOCKED:
        raise Problem(f"its record says {record.outcome}")
    return record
