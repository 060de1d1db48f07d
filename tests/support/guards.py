"""Calls to put before the guards, ruled on in this process as the gate and `explain` do."""

from bouncer.core import ruling
from bouncer.core.calls import Call, Edit, FileChange, Kind, Session
from bouncer.core.policy.model import Policy
from bouncer.core.settings.guards import NAMES, GuardSettings
from bouncer.core.settings.root import Settings

EM = "\u2014"


class GuardChecker:
    def __init__(self, world, guards):
        self.world = world
        self.memory = {}
        self.switch(guards)

    def switch(self, guards):
        settings = Settings(guards=GuardSettings.model_validate(guards))
        self.policy = Policy(settings, project=str(self.world.project))

    def rule(self, kind, command, **fields):
        fields = {"environment": {"HOME": str(self.world.home)}, **fields}
        call = Call(Session("claude", "s"), str(self.world.project), "T", kind, command, **fields)
        self.call = call
        self.ruling = ruling.rule(call, self.world.folders, self.policy, self.memory)
        return [match for match in self.ruling.matches if match.rule in NAMES]

    def shell(self, line, **fields):
        return self.rule(Kind.SHELL, line, **fields)

    def write(self, name, text, **fields):
        path = str(self.world.project / name)
        return self.rule(Kind.WRITE, path, changes=(FileChange(path, text),), **fields)

    def edit(self, name, old, new, **fields):
        path = str(self.world.project / name)
        change = FileChange(path, edits=(Edit(old, new),))
        return self.rule(Kind.EDIT, path, changes=(change,), **fields)


def told(matches):
    return "\n".join(f"{m.source} {m.summary} {m.advice}" for m in matches)
