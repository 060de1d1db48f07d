"""What a session has done to the disk: where it began, and what it made, wrote and is running."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

from cachetools import FIFOCache

from bouncer.core import calls
from bouncer.core.calls import MAX_PATH, UNKNOWN, Call, Event, Kind, Session, SessionMemory
from bouncer.core.effects import Act, Step
from bouncer.core.effects.saved_secrets import SAVED_SECRETS, saved_after
from bouncer.core.observe.made import CLOCK_TICK, birth
from bouncer.core.observe.scripts import WRITTEN, path_digest
from bouncer.core.observe.sweeps import MADE, RUNNING, Running
from bouncer.core.observe.targets.containers import CONTAINERS, created
from bouncer.core.redaction.redactor import SECRETS_ONLY, Redactor
from bouncer.core.session.known_secrets import KnownSecrets
from bouncer.core.store.memory import Memory

_START = "start"
_MAKING = "making"
"""By call: when it was released, the folders that it may make, and whether it runs `mktemp`."""
_WRITES = (Act.WRITE, Act.WRITE_TREE)
_MAX_PATHS = 100
_MAX_RUNNING = 1000


class Footprint:
    def __init__(self, memory: Memory, secrets: KnownSecrets) -> None:
        self._memory = memory
        self._secrets = secrets
        self._running: FIFOCache[tuple[Session, str], Running] = FIFOCache(_MAX_RUNNING)

    async def started_in(self, session: Session) -> str | None:
        """Return the folder in which the session began, if the gate heard it begin."""
        return (await self._memory.recall(session, _START)).get("cwd")

    async def recall(self, call: Call) -> SessionMemory:
        """Return what the session has made, written and left running, for a shell line."""
        if not (call.kind is Kind.SHELL or call.operations):
            return {}
        made = dict(await self._memory.recall(call.session, MADE))
        running = self._running.items() if made else ()
        return {
            MADE: made,
            CONTAINERS: await self._memory.recall(call.session, CONTAINERS),
            WRITTEN: await self._memory.recall(call.session, WRITTEN),
            SAVED_SECRETS: await self._memory.recall(call.session, SAVED_SECRETS),
            RUNNING: {key: each for (owner, key), each in running if owner == call.session},
        }

    async def on_release(self, call: Call, steps: Sequence[Step], redactor: Redactor) -> None:
        """Remember what a call that may now run will write and make.

        Memory lies in the log, so a path is kept as a digest where that will do. Any other is
        stored redacted, and a folder that holds a confidential term is left out.
        """
        if call.is_remote or not (call.kind is Kind.SHELL or call.changes or call.operations):
            return
        self._running[call.session, call.correlation_id] = Running(call, steps)
        known = await self._memory.recall(call.session, WRITTEN)
        written = [key for key in map(path_digest, _paths(steps, *_WRITES)) if key not in known]
        await self._memory.remember(call.session, WRITTEN, dict.fromkeys(written, True))
        await self._follow_saved_secrets(call, steps, redactor)
        folders = [folder for folder in _missing_folders(steps) if not redactor.holds_term(folder)]
        uses_mktemp = any(step.command and step.command.program == "mktemp" for step in steps)
        if folders or uses_mktemp:
            making = [time.time() - CLOCK_TICK, folders, uses_mktemp]
            await self._memory.remember(
                call.session, _MAKING, {call.correlation_id: making}, redactor
            )

    async def _follow_saved_secrets(
        self, call: Call, steps: Sequence[Step], redactor: Redactor
    ) -> None:
        before = set(await self._memory.recall(call.session, SAVED_SECRETS))
        after = saved_after(steps, before)
        if new := [p for p in after - before if p.isprintable()]:
            await self._memory.remember(
                call.session, SAVED_SECRETS, dict.fromkeys(new, True), redactor
            )
        if gone := before - after:
            await self._memory.forget(call.session, SAVED_SECRETS, list(gone))

    async def follow(self, event: Event) -> None:
        """Bring the footprint up to date with an event."""
        match event:
            case calls.CallFinished():
                await self._confirm_made(event)
            case calls.SessionStarted(session):
                self._forget_running(session, background_too=True)
                await self._memory.forget(session, MADE)
                await self._memory.forget(session, _MAKING)
                if event.is_new_context or not await self.started_in(session):
                    await self._memory.remember(session, _START, {"cwd": event.cwd})
            case calls.UserPrompt(session) | calls.TurnEnded(session):
                self._forget_running(session, background_too=False)  # some were refused in a dialog

    async def _confirm_made(self, event: calls.CallFinished) -> None:
        """Remember the folders and containers that a finished call really made."""
        call, key = event.call, event.call.correlation_id
        if not event.failed and (running := self._running.get((call.session, key))):
            await self._confirm_containers(event, running.steps)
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
            made = dict(_identities(folders, since))
            await self._memory.remember(call.session, MADE, made, self._redactor_for(event))

    async def _confirm_containers(self, event: calls.CallFinished, steps: Sequence[Step]) -> None:
        if containers := created(steps, event.output):
            names = dict.fromkeys(containers, True)
            await self._memory.remember(event.session, CONTAINERS, names, self._redactor_for(event))

    def _redactor_for(self, event: calls.CallFinished) -> Redactor:
        return SECRETS_ONLY.with_secrets(self._secrets.for_event(event))

    def _forget_running(self, session: Session, *, background_too: bool) -> None:
        for key, running in list(self._running.items()):
            if key[0] == session and (background_too or not running.call.is_background):
                del self._running[key]


def _paths(steps: Sequence[Step], *acts: Act) -> list[str]:
    """Return the plain, local paths on which the steps have one of these effects."""
    effects = (e for step in steps if not step.host for e in step.effects if e.act in acts)
    paths = [e.path for e in effects if not e.is_glob and UNKNOWN not in e.path]
    usable = [path for path in paths[:_MAX_PATHS] if path.isprintable() and len(path) < MAX_PATH]
    return [os.path.normpath(path) for path in usable if not path.startswith("/dev/")]


def _missing_folders(steps: Sequence[Step]) -> Iterator[str]:
    """Yield the topmost folder that each `mkdir` or `cp -r` is about to create."""
    copies = [step for step in steps if step.command and step.command.program == "cp"]
    trees = [step for step in copies if any(e.act is Act.READ_TREE for e in step.effects)]
    for path in [*_paths(steps, Act.MAKE_FOLDER), *_paths(trees, *_WRITES)]:
        top = None
        while not os.path.lexists(path):
            top, path = path, os.path.dirname(path)
        if top:
            yield top


def _born_since(since: float, cwd: str, printed: list[str]) -> Iterator[str]:
    """Yield the new folders among the printed lines.

    Output may name any folder, so one counts only if it is known to be new, or else is empty.
    """
    for line in filter(None, map(str.strip, printed)):
        with suppress(OSError, ValueError):
            path = os.path.join(cwd, line)
            born = birth(path)
            is_new = born >= since if born else not os.listdir(path)
            if is_new:
                yield path


def _identities(folders: list[str], since: float) -> Iterator[tuple[str, list[float]]]:
    """Yield the real path of each new folder, with its inode and the time of its birth."""
    for folder in folders:
        with suppress(OSError):
            born = birth(folder) or since
            if born >= since and os.path.isdir(folder) and not os.path.islink(folder):
                yield os.path.realpath(folder), [os.lstat(folder).st_ino, born]
