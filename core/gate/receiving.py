"""From a request to its event: who sent it, and what it says.

Some agents run the hooks that are registered for another, with payloads of their own.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from bouncer.core.agent_profiles import AGENT_PROFILES
from bouncer.core.agents import ADAPTERS, adapt
from bouncer.core.agents.base import Adapter, Environment, Json
from bouncer.core.budget.jobs import run_job
from bouncer.core.budget.limits import CHECKING
from bouncer.core.calls import Event
from bouncer.core.pipe.caller import Caller
from bouncer.core.pipe.protocol import Request

T = TypeVar("T")

_NAME = 100
_BORROWERS = {
    name: [adapter for adapter in ADAPTERS.values() if name in adapter.borrows_from]
    for name in ADAPTERS
}


async def identified(request: Request, caller: Caller) -> Request:
    """Return the request under its sender's name and event, with that agent's variables."""
    if sender := await _borrower_behind(request, caller):
        usual = ADAPTERS[request.agent].usual_name(request.event)
        own_names = {usual: own for own, usual in sender.usual_names.items()}
        event = own_names.get(usual, usual)
        request = replace(request, agent=sender.name, event=event, lender=request.agent)
    profile = AGENT_PROFILES.get(request.agent)
    return request.with_variables(await caller.look_up(profile.variables if profile else ()))


async def event_in(request: Request, environment: Environment) -> Event:
    """Return the event that a request stands for, with what its agent's files add."""
    event = await _reading(request, partial(adapt, request, environment))
    adapter = ADAPTERS[request.agent]
    if adapter.has_files_to_read and not event.is_remote:
        return await asyncio.to_thread(adapter.complete, event)
    return event


def _reading(request: Request, job: Callable[[], T]) -> Awaitable[T]:
    """Read a payload within the budget. Its session is not known yet, so its agent stands in."""
    return run_job(job, len(request.payload), CHECKING, owner=request.agent)


async def _borrower_behind(request: Request, caller: Caller) -> Adapter | None:
    if not (borrowers := _BORROWERS.get(request.agent)):
        return None
    fields = await _reading(request, partial(_fields, request.payload))
    for borrower in borrowers:
        environment = request.environment
        if not request.payload:  # then only a variable can tell
            environment = await caller.look_up(AGENT_PROFILES[borrower.name].variables)
        if borrower.is_sender(fields, environment, request.agent):
            return borrower
    return None


def _fields(payload: bytes) -> Json:
    """Return a payload's fields, with no values but the names that can tell its sender.

    If it has none, its adapter will say what is wrong with it.
    """
    try:
        fields = json.loads(payload)
    except (ValueError, RecursionError):
        return {}
    if not isinstance(fields, dict):
        return {}
    return {key: value[:_NAME] if isinstance(value, str) else None for key, value in fields.items()}
