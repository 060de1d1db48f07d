"""A project whose checkpoints the gate's undo service takes in this process, with no pipe."""

import uuid
from contextlib import asynccontextmanager
from dataclasses import replace

from bouncer.core import calls, ruling
from bouncer.core.calls import FileChange, Kind, Session
from bouncer.core.pipe.protocol import Request
from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.session.events import RequestContext
from bouncer.core.undo.service import UndoService
from bouncer.core.undo.triggers import Release
from bouncer.core.util.project import find_project
from tests.support.ruling import call_of
from tests.support.sandbox import Sandbox, note_no_changes


class Project(Sandbox):
    def __init__(self, world):
        super().__init__(world)
        self.details = {}
        self.undo = UndoService(world.folders, self.notices, self._add_details, note_no_changes)
        self.root = str(self.project)

    async def _add_details(self, record_id, details, _):
        self.details[record_id] = details

    def configure(self, line=""):
        self.world.configure(f"[undo]\nmax_call_seconds = 120\n{line}")

    @property
    def rewinder(self):
        return self.undo.rewinder(self.policy.settings.undo)

    @property
    def timeline(self):
        return self.rewinder.timeline(self.root)

    def rewind(self, entry=None, **options):
        """Rewind, and return the plan. Nothing may fail that the plan did not foresee."""
        plan = self.rewinder.plan(self.root, entry and entry.id, **options)
        assert self.rewinder.apply(plan) == plan.unrestorable
        return plan

    def redo(self):
        failures = self.rewinder.apply(self.rewinder.plan_redo(self.root))
        assert not failures, failures

    def text(self, name):
        return (self.project / name).read_text()

    def agent(self, name="s1", folder=None):
        return Agent(self, Session("claude", name), str(folder or self.project))


class Agent:
    def __init__(self, project, session, cwd):
        self.project, self.session, self.cwd = project, session, cwd
        self.environment = {"HOME": str(project.world.home)}

    @property
    def gaps(self):
        return self.project.undo.checkpoints.gaps(self.session)

    async def tell(self, event):
        """Send an event, and return the note for the model."""
        request = Request(uuid.uuid4().hex, "claude", "", "", 600, self.environment, b"")
        place, policy = find_project(self.cwd), self.project.policy
        context = RequestContext(request, None, place, policy, SECRETS_ONLY)
        notes = await self.project.undo.on_event(event, context)
        return notes and notes.note

    async def prompt(self, text="Do it"):
        prompt = calls.UserPrompt(self.session, self.cwd, text, environment=self.environment)
        return await self.tell(prompt)

    async def stop(self):
        await self.tell(calls.TurnEnded(self.session, self.cwd, environment=self.environment))

    @asynccontextmanager
    async def turn(self, text="Do it"):
        await self.prompt(text)
        yield
        await self.stop()

    async def begin(self, command="make step", **fields):
        """Announce a call, by default one that bouncer cannot read. It is not run."""
        project = self.project
        call = call_of(command, home=project.world.home, cwd=self.cwd)
        call = replace(call, session=self.session, tool_call_id=uuid.uuid4().hex, **fields)
        ruled = ruling.rule(call, project.world.folders, project.policy)
        release = Release(
            call.tool_call_id,
            call,
            ruled.steps,
            find_project(self.cwd),
            project.policy.settings.undo,
            SECRETS_ONLY,
            is_quiet=not ruled.matches,
        )
        await project.undo.save(release)
        return call

    async def begin_write(self, name):
        path = f"{self.cwd}/{name}"
        return await self.begin(path, kind=Kind.WRITE, changes=(FileChange(path, "text"),))

    async def finish(self, call):
        return await self.tell(calls.CallFinished(call, failed=False))

    async def run(self, command, *, seen_as="make step"):
        """Really run a command in the project, as one call."""
        call = await self.begin(seen_as)
        self.project.sh(command)
        await self.finish(call)
        return call

    async def turn_of(self, *commands):
        async with self.turn():
            for command in commands:
                await self.run(command)
