"""Spool files, sound and damaged, and what must hold for any of them."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bouncer.core.agents import ADAPTERS, adapt
from bouncer.core.calls import Call, Decider, Mode, Outcome, Verdict
from bouncer.core.errors import Problem
from bouncer.core.pipe import protocol
from bouncer.core.store import records

PAYLOADS = Path(__file__).parents[1] / "data/payloads"
ODD_VALUES = (
    *(None, True, 0, -1, 1e999, 10**30, [], {}, [[]], [None], {"": None}, ["a", 1], {"text": 1}),
    *("", " ", "\0", "/\0", "\ud800", "/\udfff", "\n", "~", "~x", "@", "..", "//", "%ff", "%00"),
    *("file://[", "file:///%", "mcp__", "*** Begin Patch\n*** Update File: \n*** Move to: \n@@"),
)
_EVENT = {"callID": "1", "tool": "bash", "args": {"command": "ls", "workdir": "a"}, "content": "ok"}
_OPENCODE = {"event": _EVENT, "ctx": {"cwd": "/work", "session": "s", "mcpServers": ["notes"]}}
_OPENCODE_EVENTS = ("tool.execute.before", "tool.execute.after", "chat.message", "session.idle")
_GENERIC = {"version": 1, "agent": "mine", "session": "s", "cwd": "/work", "text": "hello"}
_GENERIC |= {"tool": "edit", "arguments": {"path": "a", "old": "b", "new": "c"}, "can": ["rewrite"]}
_NAMES = [name for adapter in ADAPTERS.values() for name in adapter.toolbox.tools]
_KEYS = ("command", "path", "filePath", "file_path", "edits", "include", "glob", "patchText")


def spool(agent, event, payload):
    header = f"version=1\0agent={agent}\0event={event}\0deadline=9\0names=HOME\0$HOME=/home/me\0\0"
    return header.encode() + json.dumps(payload).encode()


def captured():
    for path in sorted(PAYLOADS.glob("*/*.json")):
        yield spool(path.parent.name, path.stem.partition("-")[0], json.loads(path.read_text()))
    yield from (spool("opencode", event, _OPENCODE) for event in _OPENCODE_EVENTS)
    yield from (spool("generic", event, _GENERIC) for event in ("call", "result", "prompt"))


def mutated(value, chance):
    """The same, but for one value somewhere inside it."""
    if isinstance(value, dict) and value and chance.random() < 0.9:
        key = chance.choice(list(value) if chance.random() < 0.9 else _KEYS)
        return value | {key: mutated(value.get(key), chance)}
    if isinstance(value, list) and value and chance.random() < 0.8:
        return [mutated(value[0], chance), *value[1:]]
    if chance.random() < 0.02:
        return json.loads("[" * 400 + "]" * 400)
    return chance.choice(_NAMES if value in _NAMES and chance.random() < 0.8 else ODD_VALUES)


def take_in(data):
    """Bytes become ids with no path in them, and an event that can be answered, or a `Problem`."""
    assert not any("/" in word or "." in word for word in protocol.Doorbell().feed(data))
    request = protocol.read_request("id", data)
    assert protocol.ID.fullmatch(request.reply_to)
    with suppress(Problem):
        event = adapt(request, request.environment)
        verdicts = [Verdict(Outcome.BLOCKED, Decider.RULE, "No.")]
        if isinstance(event, Call):
            assert all(path.startswith("/") for path in (event.cwd, *_paths_of(event)))
            records.of_call("id", "call", event, ())
            verdicts.append(Verdict(Outcome.ALLOWED, rewritten=replace(event), note="Edited."))
        for verdict in verdicts:
            adapter = ADAPTERS[request.agent]
            reply = adapter.reply(request.event, verdict, Mode.NORMAL, request.payload)
            assert isinstance(json.loads(reply or "{}"), dict)


def _paths_of(call):
    return [path for change in call.changes for path in (change.path, change.moved_to) if path]
