"""The sessions of the last day: what each is doing, as its events tell."""

import hashlib
import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from copy import deepcopy

from bouncer.core import calls
from bouncer.core.agent_profiles import AGENT_PROFILES, is_notice
from bouncer.core.calls import Call, Event, Outcome, Session, Verdict
from bouncer.core.errors import Problem
from bouncer.core.redaction.redactor import SECRETS_ONLY, Redactor
from bouncer.core.session.events import RequestContext
from bouncer.core.session.status import MAX_SESSIONS, SILENT_SESSION_STAYS, name_of
from bouncer.core.settings.guards import switched_off
from bouncer.core.store.board import Need, SessionFacts, State, Subagent, Wait
from bouncer.core.store.log import Log

MAX_PROMPT = 2_000
CHANGED_FILES = "changed-files"
"""A topic of a session's memory: when each file last changed, by the digest of its path."""
TURNS = "turns"
"""A topic of a session's memory: the time at which each turn ended."""

_MAX_SUBAGENTS = 20
_MAX_WAITS = 20
SAVE_SECONDS = 20
"""How far the stored `heard_at` may lag. It spares a stream of calls a second write each."""
_PARALLEL_SECONDS = 30
"""A call that comes this soon after a question may have been made together with it."""
_GO_AHEAD = re.compile(
    r"(?:(?:y|yes|yep|ok|okay|sure|please|thanks|continue|proceed|retry|try again|do it"
    r"|go|go on|go ahead|carry on|keep going)\b[\s,.!]*){1,4}",
    re.IGNORECASE,
)


class Sessions:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._facts: dict[Session, SessionFacts] = {}
        self._saved: dict[Session, SessionFacts] = {}
        """What this gate last stored of each session. It has heard from no other."""
        self._redactors: dict[Session, Redactor] = {}
        self.latest: Session | None = None
        """The session that was last active. It may have ended since."""
        self.heard_at: dict[str, float] = {}
        """When each agent was last heard from."""
        self.shell_calls = 0
        self.turns_ended = 0
        self.prompts_allowed = 0

    async def load(self) -> None:
        """Take over the sessions that earlier gates heard from."""
        stored = await self._log.board.recent(time.time() - SILENT_SESSION_STAYS, MAX_SESSIONS)
        self._facts = {facts.session: facts for facts in stored}
        self.latest = stored[0].session if stored else None

    @property
    def all(self) -> list[SessionFacts]:
        return list(self._facts.values())

    def get(self, session: Session | None) -> SessionFacts | None:
        return self._facts.get(session) if session else None

    def name_of(self, session: Session) -> str:
        """Return a session's project and task, or only its agent if it has long left the board."""
        facts = self.get(session)
        return name_of(facts) if facts else session.agent

    def is_new(self, session: Session) -> bool:
        """Return whether this gate has not heard from the session, or not since it ended."""
        if session not in self._saved:
            return True
        facts = self._facts[session]
        return facts.state is State.ENDED and not facts.is_marked_ended

    def hear_agent(self, event: Event) -> None:
        self.heard_at[event.session.agent] = time.time()

    async def hear(self, event: Event, context: RequestContext) -> None:
        """Bring the event's session up to date, before the event is answered."""
        self.hear_agent(event)
        session = event.session
        facts = self.get(session) or await self._recall(session)
        facts.heard_at = time.time()
        if not isinstance(event, calls.SessionEnded):  # which says nothing of where it was
            self._redactors[session] = context.redactor
            _locate(facts, event, context)
        _follow(facts, event)
        match event:
            case Call(kind=calls.Kind.SHELL):
                self.shell_calls += 1
            case calls.CallFinished(call, failed=False):
                await self._count_changes(facts, (change.path for change in call.changes))
            case calls.TurnEnded():
                self.turns_ended += 1
                ended = {str(facts.heard_at): facts.heard_at}
                with suppress(Problem):
                    await self._log.memory.remember(session, TURNS, ended)
        if isinstance(event, Call | calls.OwnPrompt | calls.UserPrompt | calls.SessionStarted):
            self.latest = session
        await self._save(facts)

    async def hear_answer(self, event: Event, verdict: Verdict) -> None:
        """Bring the event's session up to date with what follows from its answer."""
        if not (facts := self.get(event.session)):
            return
        match event:
            case calls.UserPrompt() if verdict.lets_run:
                _start_turn(facts, event, self._redactors.get(event.session, SECRETS_ONLY))
            case Call() | calls.OwnPrompt() if verdict.outcome is Outcome.STOPPED:
                _set_state(facts, State.IDLE)
            case Call() if verdict.outcome is Outcome.ABANDONED and not event.subagent_id:
                _set_state(facts, State.IDLE)  # it was interrupted, which no hook tells
            case Call() | calls.OwnPrompt() if need := _need_after(event, verdict):
                call = verdict.rewritten or _call_of(event)
                digest = _tool_digest(call) if _is_known_by_tool(call, need) else _call_digest(call)
                _start_wait(facts, Wait(need, time.time(), digest, _subagent_of(event)))
            case _:
                return
        await self._save(facts)

    async def mark_ended(self, session: Session) -> None:
        """Take a session to have ended. An agent that was killed never says so."""
        if (facts := self.get(session)) and facts.state is not State.ENDED:
            facts.waits, facts.is_marked_ended = [], True
            _set_state(facts, State.ENDED)
            await self._save(facts)

    async def note_changes(self, session: Session, paths: Iterable[str]) -> None:
        """Count these files among those that the session has changed."""
        if facts := self.get(session):
            await self._count_changes(facts, paths)
            await self._save(facts)

    async def _count_changes(self, facts: SessionFacts, paths: Iterable[str]) -> None:
        memory, now = self._log.memory, time.time()
        if changed := {_path_digest(path): now for path in paths}:
            with suppress(Problem):
                await memory.remember(facts.session, CHANGED_FILES, changed)
                facts.files_changed = len(await memory.recall(facts.session, CHANGED_FILES))

    async def _recall(self, session: Session) -> SessionFacts:
        """Add a session that is new, or has come back after it left the board."""
        now = time.time()
        facts = await self._log.board.get(session)
        facts = facts or SessionFacts(session, started_at=now, state_since=now)
        if len(self._facts) >= MAX_SESSIONS:
            oldest = min(self._facts.values(), key=_worth_keeping).session
            for table in (self._facts, self._saved, self._redactors):
                table.pop(oldest, None)
        return self._facts.setdefault(session, facts)  # another event may have got here first

    async def _save(self, facts: SessionFacts) -> None:
        saved = self._saved.get(facts.session)
        if saved and abs(facts.heard_at - saved.heard_at) < SAVE_SECONDS and facts == saved:
            return
        with suppress(Problem):  # the next change is tried again, and no verdict rests on this
            await self._log.board.save(facts, self._redactors.get(facts.session, SECRETS_ONLY))
        if facts.session in self._facts:
            self._saved[facts.session] = deepcopy(facts)


def guards_off(facts: SessionFacts) -> list[str]:
    """Return the guards that the session's agent switches off through its environment."""
    return sorted(switched_off(facts.environment))


def _worth_keeping(facts: SessionFacts) -> tuple[bool, float]:
    return facts.state is not State.ENDED, facts.heard_at


def _locate(facts: SessionFacts, event: Event, context: RequestContext) -> None:
    """Note where the session works. A call cannot yet have changed the branch."""
    is_new_here = not facts.project or isinstance(event, calls.SessionStarted)
    facts.environment, facts.is_remote = dict(event.environment), event.is_remote
    if is_new_here or isinstance(event, calls.UserPrompt) or not event.is_remote:
        facts.cwd = event.cwd or facts.cwd
    if event.is_remote:
        facts.project = facts.cwd if is_new_here else facts.project
    elif is_new_here or not isinstance(event, Call):
        repository = context.project.repository
        if is_new_here:
            facts.project = context.project.shared_root
        facts.branch = repository.branch() if repository else ""


def _follow(facts: SessionFacts, event: Event) -> None:
    """Work out the session's state from one more event."""
    subagent = _subagent_of(event)
    if subagent:
        known = Subagent(event.subagent or "", facts.heard_at, facts.heard_at)
        facts.subagents.setdefault(subagent, known).heard_at = facts.heard_at
        if len(facts.subagents) > _MAX_SUBAGENTS:
            del facts.subagents[next(iter(facts.subagents))]
    facts.waits = [wait for wait in facts.waits if not _ends_wait(event, wait, facts.heard_at)]
    if facts.is_marked_ended:
        facts.is_marked_ended = False
        is_mid_call = isinstance(event, Call | calls.OwnPrompt | calls.CallFinished)
        _set_state(facts, State.WORKING if is_mid_call else State.IDLE)
    match event:
        case Call() if not subagent or facts.state is State.ENDED:
            _set_state(facts, State.WORKING)
        case calls.SessionStarted(is_new_context=True):
            _set_state(facts, State.IDLE)
            if event.is_cleared:
                facts.last_prompt = facts.task = ""
        case calls.TurnEnded() if facts.state is not State.ENDED:
            _set_state(facts, State.IDLE)
        case calls.SessionEnded():
            _set_state(facts, State.ENDED)
            facts.waits = []


def _start_wait(facts: SessionFacts, wait: Wait) -> None:
    """Add a wait, in place of one for the same call. A call and its dialog both tell of it."""
    same = (wait.subagent, wait.call)
    facts.waits = [each for each in facts.waits if (each.subagent, each.call) != same]
    facts.waits = [*facts.waits, wait][-_MAX_WAITS:]


def _ends_wait(event: Event, wait: Wait, now: float) -> bool:
    """Return whether an event shows that the person has answered. A parallel call does not.

    Any result ends a wait in a dialog that named no tool.
    """
    if _subagent_of(event) != wait.subagent:
        return False
    if isinstance(event, Call):
        return now - wait.since > _PARALLEL_SECONDS
    if isinstance(event, calls.CallFinished):
        return wait.call in (_call_digest(event.call), _tool_digest(event.call), _digest(("",)))
    return not isinstance(event, calls.OwnPrompt)


def _call_digest(call: Call) -> str:
    """Return a digest that a call shares with its result. A dialog's notice has no call id."""
    if call.kind in (calls.Kind.MCP, calls.Kind.OTHER):
        return _digest((call.tool, call.command))
    return _digest(call.command)


def _tool_digest(call: Call) -> str:
    return _digest((call.tool,))


def _is_known_by_tool(call: Call, need: Need) -> bool:
    """Return whether only its tool ties a call to its result.

    A question comes back with the answers in it, and a bare notice lacks the call's arguments.
    """
    return need is not Need.DIALOG or (call.kind is calls.Kind.OTHER and not call.abilities)


def _call_of(event: Call | calls.OwnPrompt) -> Call:
    return event if isinstance(event, Call) else event.call


def _start_turn(facts: SessionFacts, prompt: calls.UserPrompt, redactor: Redactor) -> None:
    _set_state(facts, State.WORKING)
    if is_notice(prompt.text) or not prompt.text.strip():
        return
    facts.state_since, facts.waits, facts.subagents = time.time(), [], {}
    facts.last_prompt = redactor.redact_start(prompt.text.strip(), MAX_PROMPT)
    if not (facts.task and _GO_AHEAD.fullmatch(facts.last_prompt)):
        facts.task = facts.last_prompt


def _need_after(event: Call | calls.OwnPrompt, verdict: Verdict) -> Need | None:
    """Return what the agent will now ask of the person in its own window, if anything."""
    call = _call_of(event)
    if call.is_headless or not verdict.lets_run:
        return None
    profile = AGENT_PROFILES.get(call.session.agent)
    if profile and call.tool in profile.question_tools:
        return Need.QUESTION
    if profile and call.tool in profile.plan_tools:
        return Need.PLAN
    if verdict.outcome is Outcome.DEFERRED and verdict.is_in_dialog:
        return Need.DIALOG
    return None


def _set_state(facts: SessionFacts, state: State) -> None:
    if facts.state is not state:
        facts.state, facts.state_since = state, time.time()


def _subagent_of(event: Event) -> str | None:
    call = event.call if isinstance(event, calls.OwnPrompt | calls.CallFinished) else event
    return (call.subagent_id or None) if isinstance(call, Call) else None


def _path_digest(path: str) -> str:
    """Return a short stand-in for a path, which may hold a secret or a term."""
    with suppress(ValueError):  # a name that no file can have
        path = os.path.realpath(path[: calls.MAX_PATH])
    return _digest(path)


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]
