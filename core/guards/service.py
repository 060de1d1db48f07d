"""The guards' part in the gate: what they remember of a session, and what they tell it."""

import asyncio
import re
from collections.abc import Mapping, Set
from dataclasses import replace
from datetime import date
from typing import Any

from bouncer.core import calls
from bouncer.core.agent_profiles import is_notice
from bouncer.core.budget.limits import LARGE_INPUT
from bouncer.core.calls import Call, Decider, Event, Kind, Outcome, Session, Verdict
from bouncer.core.guards import agents_file, ai_tell
from bouncer.core.guards.confidential import check as confidential
from bouncer.core.guards.context import listed
from bouncer.core.guards.drafts import Draft
from bouncer.core.guards.epistemic import check as epistemic
from bouncer.core.guards.epistemic import claims
from bouncer.core.guards.epistemic.evidence_store import EvidenceStore
from bouncer.core.guards.review import GuardReview
from bouncer.core.redaction.redactor import Redactor
from bouncer.core.session.asks import AskQueue
from bouncer.core.session.events import Notes, RequestContext
from bouncer.core.session.notices import Notices
from bouncer.core.store.memory import Memory

_TOPICS = (agents_file.NAME, ai_tell.NAME, confidential.NAME, epistemic.NAME)
_FOOTER_ITEMS = 5
_PERSISTING = re.compile(r">|\b(?:commit|merge|notes|tag|apply|am|gh|tee|sponge|patch)\b")


class GuardService:
    def __init__(self, memory: Memory, asks: AskQueue, notices: Notices) -> None:
        self._memory = memory
        self._asks = asks
        self._notices = notices
        self.seen = EvidenceStore(memory)

    def is_on(self, event: Event, context: RequestContext) -> bool:
        return bool(context.policy.settings.guards.active(event.environment))

    async def on_event(self, event: Event, context: RequestContext) -> Notes | None:
        """Gather evidence, check a turn's answer, and brief a new session on confidential terms."""
        active = context.policy.settings.guards.active(event.environment)
        if epistemic.NAME in active:
            if isinstance(event, calls.TurnEnded):
                return await self._check_answer(event, context)
            await self._gather_evidence(event)
        if confidential.NAME in active and isinstance(event, calls.SessionStarted):
            return Notes(confidential.BRIEFING)
        return None

    async def recall(self, call: Call, active: Set[str]) -> dict[str, Mapping[str, Any]]:
        """Return the part of the session's memory that the active guards need for this call."""
        session = call.session
        memory = {
            name: await self._memory.recall(session, name) for name in _TOPICS if name in active
        }
        if epistemic.NAME in active:
            if _may_persist(call):
                await self.seen.catch_up(session, call.transcript, call.cwd)
            memory[epistemic.SEEN] = await self.seen.of(session)
            blocks = memory[epistemic.NAME].get(epistemic.BLOCKS, 0)
            is_unattended = not self._asks.has_console
            memory[epistemic.NAME] = {epistemic.BLOCKS: blocks, epistemic.UNATTENDED: is_unattended}
        return memory

    async def conclude(
        self, call: Call, review: GuardReview, verdict: Verdict, redactor: Redactor
    ) -> Verdict:
        """Remember what the agent has now been told, and add the guards' notes to its verdict."""
        was_told = verdict.outcome is Outcome.BLOCKED and verdict.decided_by is Decider.RULE
        if not (verdict.lets_run or was_told):
            return verdict
        for name, result in review.results.items():
            entries = result.if_blocked if was_told else result.if_allowed
            if name == epistemic.NAME:
                entries = _redacted(entries, redactor)
            await self._memory.remember(call.session, name, entries)
        if was_told:
            return verdict
        if not (notes := [result.note for result in review.results.values() if result.note]):
            return verdict
        return replace(verdict, note="\n\n".join(filter(None, [verdict.note, *notes])))

    async def flagged(self, session: Session) -> list[epistemic.Flagged]:
        """Return the unverified specifics that the epistemic guard has flagged in a session."""
        entries = (await self._memory.recall(session, epistemic.NAME)).items()
        return [epistemic.Flagged(*v) for key, v in entries if key.startswith(epistemic.FLAGGED)]

    async def _gather_evidence(self, event: Event) -> None:
        session = event.session
        if isinstance(event, calls.CallFinished | calls.UserPrompt | calls.SessionStarted):
            await self.seen.add_from(session, event)
        if isinstance(event, calls.SessionStarted):
            self.seen.backfill(session, event.transcript, event.cwd, again=True)
        elif isinstance(event, calls.UserPrompt) and not is_notice(event.text):
            # A person has spoken, so a new run begins.
            await self._memory.forget(session, epistemic.NAME, [epistemic.BLOCKS])

    async def _check_answer(self, turn: calls.TurnEnded, context: RequestContext) -> Notes | None:
        """Flag the specifics in the agent's answer that the session has never seen."""
        await self.seen.catch_up(turn.session, turn.transcript, turn.cwd)
        seen, answer = await self.seen.of(turn.session), Draft(turn.answer)
        found = claims.in_prose(turn.answer)
        specifics = await asyncio.to_thread(epistemic.unseen, answer, found, seen, date.today())
        if not specifics:
            return None
        entries = epistemic.flagged([(specifics, "final answer")], "listed")
        entries = _redacted(entries, context.redactor)
        await self._memory.remember(turn.session, epistemic.NAME, entries)
        texts = (" ".join(text.split()) for text, *_ in entries.values())
        line = f"Unverified in this answer: {listed(texts, ', ', _FOOTER_ITEMS)}"
        self._notices.announce(line)
        if context.policy.settings.guards.epistemic.footer and not turn.is_headless:
            return Notes(footer=f"bouncer: {line}")
        return None


def _may_persist(call: Call) -> bool:
    """Return whether the call may leave text behind. Others need not wait for a transcript."""
    runs_lines = call.kind is Kind.SHELL or call.operations
    if runs_lines and len(call.command) > LARGE_INPUT:
        return True  # looking would hold up the loop
    return bool(call.changes or (runs_lines and _PERSISTING.search(call.command)))


def _redacted(entries: Mapping[str, Any], redactor: Redactor) -> dict[str, Any]:
    return {
        key: [redactor.redact(text) for text in value] if isinstance(value, list) else value
        for key, value in entries.items()
    }
