"""What a session has done to the disk: where it began, and what it made, wrote and is running."""

import os
import time
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from bouncer.core import calls
from bouncer.core.calls import MAX_PATH, UNKNOWN, Call, Event, Kind, Session, SessionMemory
from bouncer.core.effects import Act, Step
from bouncer.core.observe.made import birth
from bouncer.core.observe.scripts import WRITTEN
from bouncer.core.observe.sweeps import MADE, RUNNING, Running
from bouncer.core.redaction.redactor import Redactor
from bouncer.core.store.memory import Memory

_START, _MAKING = "start", "making"
_WRITES = (Act.WRITE, Act.WRITE_TREE)
_CLOCK_TICK = 0.02
"""How far a file's times can lag behind the clock."""
_MAX_PATHS = 100
_MAX_RUNNING = 1000


@dataclass
class Footprint:
    _memory: Memory
    _running: OrderedDict[tuple[Session, str], Running] = field(default_factory=OrderedDict)

    async def located(self, call: Call) -> Call:
        start = await self._memory.recall(call.session, _START)
        return replace(call, started_in=start["cwd"]) if start else call

    async def started_in(self, session: Session) -> str | None:
        return (await self._memory.recall(session, _START)).get("cwd")

    async def recall(self, call: Call) -> SessionMemory:
        if call.kind is not Kind.SHELL:
            return {}
        made = dict(await self._memory.recall(call.session, MADE))
        running = self._running.items() if made else ()
        return {
            MADE: made,
            WRITTEN: await self._memory.recall(call.session, WRITTEN),
            RUNNING: {key: each for (owner, key), each in running if owner == call.session},
        }

    async def released(self, call: Call, steps: Sequence[Step], redactor: Redactor) -> None:
        """The call may now run. Memory lies in the log, so it takes no path with a hidden term."""
        if call.is_remote or not (call.kind is Kind.SHELL or call.changes):
            return
        self._running[call.session, call.correlation_id] = Running(call, steps)
        if len(self._running) > _MAX_RUNNING:
            self._running.popitem(last=False)
        known = await self._memory.recall(call.session, WRITTEN)
        written = [
            path
            for path in _paths(steps, *_WRITES)
            if not (path in known or redactor.holds_term(path))
        ]
        await self._memory.remember(call.session, WRITTEN, dict.fromkeys(written, True))
        folders = [folder for folder in _missing_folders(steps) if not redactor.holds_term(folder)]
        uses_mktemp = any(step.command and step.command.program == "mktemp" for step in steps)
        if folders or uses_mktemp:
            making = [time.time() - _CLOCK_TICK, folders, uses_mktemp]
            await self._memory.remember(call.session, _MAKING, {call.correlation_id: making})

    async def note(self, event: Event) -> None:
        match event:
            case calls.CallFinished():
                await self._finished(event)
            case calls.SessionStarted(session):
                self._stop_waiting(session, in_background=True)
                await self._memory.forget(session, MADE)
                await self._memory.forget(session, _MAKING)
                if event.is_new_context or not await self.started_in(session):
                    await self._memory.remember(session, _START, {"cwd": event.cwd})
            case calls.UserPrompt(session) | calls.TurnEnded(session):
                self._stop_waiting(session, in_background=False)  # some were refused in a dialog

    async def _finished(self, event: calls.CallFinished) -> None:
        call, key = event.call, event.call.correlation_id
        if not call.is_background:
            self._running.pop((call.session, key), None)
        if not (making := (await self._memory.recall(call.session, _MAKING)).get(key)):
            return
        await self._memory.forget(call.session, _MAKING, [key])
        since, folders, uses_mktemp = making
        if uses_mktemp:
            printed = event.output[: MAX_PATH * 2].splitlines()[:_MAX_PATHS]
            folders = [*folders, *_born_since(since, call.cwd, printed)]
        if not event.failed:
            await self._memory.remember(call.session, MADE, dict(_identities(folders, since)))

    def _stop_waiting(self, session: Session, *, in_background: bool) -> None:
        for key, running in list(self._running.items()):
            if key[0] == session and (in_background or not running.call.is_background):
                del self._running[key]


def _paths(steps: Sequence[Step], *acts: Act) -> list[str]:
    effects = (e for step in steps if not step.host for e in step.effects if e.act in acts)
    paths = [e.path for e in effects if not e.is_glob and UNKNOWN not in e.path]
    usable = [path for path in paths[:_MAX_PATHS] if path.isprintable() and len(path) < MAX_PATH]
    return [os.path.normpath(path) for path in usable if not path.startswith("/dev/")]


def _missing_folders(steps: Sequence[Step]) -> Iterator[str]:
    """The topmost folder that each `mkdir` or `cp -r` is about to create."""
    copies = [step for step in steps if step.command and step.command.program == "cp"]
    trees = [step for step in copies if any(e.act is Act.READ_TREE for e in step.effects)]
    for path in [*_paths(steps, Act.MAKE_FOLDER), *_paths(trees, *_WRITES)]:
        top = None
        while not os.path.lexists(path):
            top, path = path, os.path.dirname(path)
        if top:
            yield top


def _born_since(since: float, cwd: str, printed: list[str]) -> Iterator[str]:
    """The output may name any folder, so one counts only if it is known to be new, or is empty."""
    for line in filter(None, map(str.strip, printed)):
        with suppress(OSError, ValueError):
            path = os.path.join(cwd, line)
            born = birth(path)
            if born >= since if born else not os.listdir(path):
                yield path


def _identities(folders: list[str], since: float) -> Iterator[tuple[str, list[float]]]:
    for folder in folders:
        with suppress(OSError):
            born = birth(folder) or since
            if born >= since and os.path.isdir(folder) and not os.path.islink(folder):
                yield os.path.realpath(folder), [os.lstat(folder).st_ino, born]
