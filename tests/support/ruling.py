"""Rule on a call as the gate would, without one. Nothing is ever run."""

from pathlib import Path

from bouncer.core import ruling
from bouncer.core.calls import Call, FileChange, Kind, Session
from bouncer.core.policy.model import Policy
from bouncer.core.util.folders import Folders

HOME = "/home/user"
FOLDERS = Folders(Path(HOME, ".local/state/bouncer"), Path(HOME, ".config/bouncer"))
SESSION = Session("a", "s")


def call_of(command, kind=Kind.SHELL, *, home=HOME, cwd=None, written="", env=(), **fields):
    environment = {"HOME": str(home), **dict(env)}
    cwd = str(cwd or f"{home}/project")
    if kind in (Kind.WRITE, Kind.EDIT):
        fields["changes"] = (FileChange(command, written),)
    fields.setdefault("tool", "tool")
    return Call(SESSION, cwd, kind=kind, command=command, environment=environment, **fields)


def ruling_of(*args, **options):
    return ruling.rule(call_of(*args, **options), FOLDERS, Policy())


def matches(*args, **options):
    return ruling_of(*args, **options).matches


def rules(*args, **options):
    return [match.rule for match in matches(*args, **options)]


def verdict(command):
    return next((match.level for match in matches(command)), "allow")


def lines_of(text):
    return [line.strip() for line in text.strip().splitlines()]


def table(by_rule):
    return [(rule, line) for rule, text in by_rule.items() for line in lines_of(text)]
