"""What the user said and what really ran in each session, redacted.

The judge reads this. It is kept even while the judge is off, since auto mode can start in the
middle of a session.
"""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from bouncer.core.agent_profiles import is_notice
from bouncer.core.budget.jobs import run_job
from bouncer.core.budget.limits import MASKING
from bouncer.core.calls import Call, CallFinished, Event, Kind, Session, SessionStarted, UserPrompt
from bouncer.core.redaction.redactor import Redactor
from bouncer.core.session.events import RequestContext
from bouncer.core.store.memory import Memory
from bouncer.core.util import git

MAX_EARLIER_MESSAGES = 10
MAX_HISTORY = 50
MAX_ENTRY = 1_000

# The topics' names are stored in the log.
MESSAGES = "judge.messages"
RAN = "judge.ran"
REMOTES = "judge.remotes"
BACKFILL = "judge.backfill"
SLOTS = {MESSAGES: MAX_EARLIER_MESSAGES + 1, RAN: MAX_HISTORY}

_KEPT = MAX_ENTRY + 200  # more than is sent, so that redaction sees whole what the cut will split

Ring = Mapping[str, Any]
"""A list's latest entries by slot, so that adding one is a single write. Each is its number, its
text, and a key by which it is known again in a transcript."""


class SessionHistory:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    async def on_event(self, event: Event, context: RequestContext) -> None:
        await self.add(event, context.redactor)

    async def add(self, event: Event, redactor: Redactor) -> None:
        """Add a prompt or a finished call to its session's history. A new context clears it."""
        session = event.session
        match event:
            case SessionStarted():
                await self._forget_context(event)
                await self._keep_remotes(event, redactor)
            case UserPrompt(text=text) if text.strip() and not is_notice(text):
                redact = partial(redactor.redact, text)
                redacted = await run_job(redact, len(text), MASKING, session)
                await self._append(session, MESSAGES, redacted, message_key(redacted))
                await self._keep_remotes(event, redactor)
            case Call(is_remote=False):
                await self._keep_remotes(event, redactor)
            case CallFinished(call) if is_kept(call):
                await self._append(session, RAN, entry_for(event, redactor), call.correlation_id)

    async def _forget_context(self, start: SessionStarted) -> None:
        if not start.is_new_context:
            return
        for topic in (MESSAGES, RAN, BACKFILL):
            await self._memory.forget(start.session, topic)
        if start.cause != "resume":  # a remote that the agent changed before is still to be marked
            await self._memory.forget(start.session, REMOTES)

    async def _append(self, session: Session, topic: str, text: str, key: str) -> None:
        ring = await self._memory.recall(session, topic)
        number = max((number for number, *_ in ring.values()), default=-1) + 1
        slot = str(number % SLOTS[topic])
        await self._memory.remember(session, topic, {slot: [number, text, key]})

    async def _keep_remotes(self, event: Event, redactor: Redactor) -> None:
        """Keep the remotes of the folder's repository, the first time the session comes there."""
        session, cwd = event.session, redactor.without_terms(event.cwd)
        known = await self._memory.recall(session, REMOTES)
        if cwd in known:
            return
        repository = git.find(cwd)
        if not repository:
            await self._memory.remember(session, REMOTES, {cwd: {}})
        elif repository.root not in known:
            found = None
            with suppress(git.GitFailed):
                found = await asyncio.to_thread(remotes, repository.root, redactor)
            await self._memory.remember(session, REMOTES, {repository.root: found})


def remotes(root: str, redactor: Redactor) -> dict[str, str]:
    """Return each remote's redacted addresses, after any `insteadOf`. This blocks."""
    urls: dict[str, list[str]] = {}
    for line in git.Queries(root).text("remote", "-v").splitlines():
        name, _, rest = line.partition("\t")
        url = rest.rpartition(" (")[0]
        urls.setdefault(redactor.redact(name), []).append(redactor.redact(url))
    return {name: ", pushes to ".join(dict.fromkeys(each)) for name, each in urls.items()}


def is_kept(call: Call) -> bool:
    """Return whether the history has a line for such a call. It has none for one that looks."""
    return call.kind in (Kind.SHELL, Kind.WRITE, Kind.EDIT, Kind.PATCH, Kind.MCP)


def entry_for(finished: CallFinished, redactor: Redactor) -> str:
    """Return a finished call's line in the history.

    How it ended comes first, where neither a cut nor the command's own text can reach it.
    """
    call = finished.call
    match call.kind:
        case Kind.SHELL:
            what = f"in {call.cwd}: {call.command}"
        case Kind.WRITE:
            what = f"wrote {call.command}"
        case Kind.EDIT | Kind.PATCH:
            what = f"edited {call.command}"
        case _:
            what = f"called {call.tool}"
    return redactor.redact_start(f"[{_ending(finished)}] {what}", _KEPT)


def message_key(redacted: str) -> str:
    """Return the key by which a prompt is known again in a transcript."""
    return redacted.strip()[:200]


def newest_first(ring: Ring) -> list[str]:
    return [text for _, text, _ in sorted(ring.values(), reverse=True)]


def _ending(finished: CallFinished) -> str:
    if finished.failed:
        return "failed"
    return "started in background" if finished.call.is_background else "ok"
