"""The guards' part in the gate: what they remember of a session, and what they tell it."""

import asyncio
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import date
from typing import Any

from bouncer.core import calls
from bouncer.core.calls import Call, Decider, Event, Kind, Outcome, Session, Verdict
from bouncer.core.errors import Problem
from bouncer.core.guards import agents_file, ai_tell
from bouncer.core.guards.confidential import check as confidential
from bouncer.core.guards.context import listed
from bouncer.core.guards.drafts import Draft
from bouncer.core.guards.epistemic import check as epistemic
from bouncer.core.guards.epistemic import claims
from bouncer.core.guards.epistemic.evidence_store import Seen
from bouncer.core.guards.review import Review
from bouncer.core.policy.model import Policy
from bouncer.core.redaction import term_store
from bouncer.core.redaction.proposals import proposals
from bouncer.core.redaction.redactor import Redactor
from bouncer.core.redaction.terms import TermStatus
from bouncer.core.session.asks import AskQueue
from bouncer.core.session.notices import Notices
from bouncer.core.store.memory import Memory
from bouncer.core.util.folders import Folders

_TOPICS = (agents_file.NAME, ai_tell.NAME, confidential.NAME, epistemic.NAME)
_FOOTER_ITEMS = 5
_PERSISTING = re.compile(r">|\b(?:commit|merge|notes|tag|apply|am|gh|tee|sponge|patch)\b")


class GuardService:
    def __init__(self, folders: Folders, memory: Memory, asks: AskQueue, notices: Notices) -> None:
        self._folders = folders
        self._memory = memory
        self._asks = asks
        self._notices = notices
        self.seen = Seen(memory)
        self.proposed_in: set[str] = set()
        """The folders in which agents have proposed terms."""

    async def recall(self, call: Call, policy: Policy) -> dict[str, Mapping[str, Any]]:
        """The part of the session's memory that a review of this call needs."""
        active, session = policy.settings.guards.active(call.environment), call.session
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
        self, call: Call, review: Review, verdict: Verdict, redactor: Redactor
    ) -> Verdict:
        """Remember what the agent has now been told, and add the guards' notes to its verdict."""
        runs = verdict.lets_run
        was_told = verdict.outcome is Outcome.BLOCKED and verdict.decided_by is Decider.RULE
        for name, finding in review.findings.items():
            entries = finding.if_allowed if runs else finding.if_blocked if was_told else {}
            if entries and name == epistemic.NAME:
                entries = _fit_to_keep(entries, redactor)
            await self._memory.remember(call.session, name, entries)
        if not runs:
            return verdict
        await self._take_proposals(call)
        notes = [verdict.note, *(finding.note for finding in review.findings.values())]
        return replace(verdict, note="\n\n".join(filter(None, notes)))

    async def note(self, event: Event, policy: Policy, redactor: Redactor) -> Verdict:
        """For any event but a call. The verdict may have a note or a footer."""
        active = policy.settings.guards.active(event.environment)
        if epistemic.NAME in active:
            if isinstance(event, calls.TurnEnded):
                return await self._check_answer(event, policy, redactor)
            await self._sight(event)
        if confidential.NAME in active and isinstance(event, calls.SessionStarted):
            return replace(calls.NO_OPINION, note=confidential.BRIEFING)
        return calls.NO_OPINION

    async def flagged(self, session: Session) -> list[epistemic.Flagged]:
        entries = (await self._memory.recall(session, epistemic.NAME)).items()
        return [epistemic.Flagged(*v) for key, v in entries if key.startswith(epistemic.FLAGGED)]

    async def _sight(self, event: Event) -> None:
        session = event.session
        if isinstance(event, calls.CallFinished | calls.UserPrompt | calls.SessionStarted):
            await self.seen.note(session, event)
        if isinstance(event, calls.SessionStarted):
            self.seen.backfill(session, event.transcript, event.cwd, again=True)
        elif isinstance(event, calls.UserPrompt):  # a person has spoken, so a new run begins
            await self._memory.forget(session, epistemic.NAME, [epistemic.BLOCKS])

    async def _check_answer(
        self, turn: calls.TurnEnded, policy: Policy, redactor: Redactor
    ) -> Verdict:
        await self.seen.catch_up(turn.session, turn.transcript, turn.cwd)
        seen, answer = await self.seen.of(turn.session), Draft(turn.answer)
        found = claims.in_prose(turn.answer)
        specifics = await asyncio.to_thread(epistemic.unseen, answer, found, seen, date.today())
        if not specifics:
            return calls.NO_OPINION
        entries = epistemic.flagged([(specifics, "final answer")], "listed")
        entries = _fit_to_keep(entries, redactor)
        await self._memory.remember(turn.session, epistemic.NAME, entries)
        texts = (" ".join(text.split()) for text, *_ in entries.values())
        line = f"Unverified in this answer: {listed(texts, ', ', _FOOTER_ITEMS)}"
        self._notices.announce(line)
        has_footer = policy.settings.guards.epistemic.footer and not turn.is_headless
        return replace(calls.NO_OPINION, footer=f"bouncer: {line}" if has_footer else "")

    async def _take_proposals(self, call: Call) -> None:
        """The command records its term too, but an agent's sandbox may keep it from the store."""
        for term, folder in proposals(call):
            with suppress(Problem, OSError):  # the command itself says what is wrong
                standing = await asyncio.to_thread(term_store.propose, term, folder, self._folders)
                if standing is TermStatus.PROPOSED:
                    self.proposed_in.add(folder)
                    self._notices.announce(
                        "An agent has proposed a term. Answer it under Terms (T)."
                    )


def _may_persist(call: Call) -> bool:
    """A plain `ls` need not wait while a long transcript is read."""
    return bool(call.changes or (call.kind is Kind.SHELL and _PERSISTING.search(call.command)))


def _fit_to_keep(entries: Mapping[str, Any], redactor: Redactor) -> dict[str, Any]:
    return {
        key: [redactor.redact(text) for text in value] if isinstance(value, list) else value
        for key, value in entries.items()
    }
