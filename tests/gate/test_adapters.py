"""The adapters, on payloads captured from the real agents."""

import json

import pytest

from bouncer.core import calls
from bouncer.core.agents import AGENTS
from bouncer.core.calls import Kind
from tests import DATA

PROJECT = "/home/dev/project"


def read(agent, name, edit=lambda payload: None):
    payload = json.loads((DATA / "payloads" / agent / f"{name}.json").read_text())
    edit(payload)
    event = name.partition("-")[0]
    return AGENTS[agent].read(event, json.dumps(payload).encode(), {"HOME": "/home/dev"})


@pytest.mark.parametrize(("agent", "event"), [("claude", "PreToolUse"), ("pi", "tool_call")])
@pytest.mark.parametrize(
    ("tool", "kind", "command", "written"),
    [
        ("shell", Kind.SHELL, "echo hi", ""),
        ("read", Kind.READ, f"{PROJECT}/seed.txt", ""),
        ("write", Kind.WRITE, f"{PROJECT}/a.txt", "hi\n"),
        ("edit", Kind.EDIT, f"{PROJECT}/a.txt", "bye"),
        ("grep", Kind.SEARCH, '{"pattern": "hello"}', ""),
        ("mcp", Kind.MCP, '{"text": "hi"}', ""),
    ],
)
def test_both_agents_give_the_same_call(agent, event, tool, kind, command, written):
    call = read(agent, f"{event}-{tool}")
    assert (call.kind, call.command, call.written, call.cwd) == (kind, command, written, PROJECT)
    assert call.tool_call_id.startswith("call_")
    assert call.transcript.endswith(".jsonl")


EVENTS = {
    calls.Call: ("PreToolUse", "tool_call"),
    calls.OwnPrompt: ("PermissionRequest",),
    calls.CallFinished: ("PostToolUse", "PostToolUseFailure", "tool_result"),
    calls.UserPrompt: ("UserPromptSubmit", "input"),
    calls.SessionStarted: ("SessionStart", "session_start"),
    calls.SessionEnded: ("SessionEnd", "session_shutdown"),
    calls.TurnEnded: ("Stop", "agent_settled"),
    calls.Heartbeat: ("SubagentStart", "SubagentStop", "message_end"),
}


@pytest.mark.parametrize("path", sorted(DATA.glob("payloads/*/*.json")), ids=lambda path: path.stem)
def test_every_captured_payload_is_understood(path):
    assert path.stem.partition("-")[0] in EVENTS[type(read(path.parent.name, path.stem))]


def test_subagents_and_nested_calls_are_marked():
    assert read("claude", "PreToolUse-subagent").subagent == "general-purpose"
    assert read("pi", "tool_call-nested").parent_call == "call_190ce4c24c47"


@pytest.mark.parametrize(
    "path", ["@~/a b", "~/a\u00a0b", "../x/../a b", "file:///home/dev/a%20b", "/home/dev/a b"]
)
def test_a_path_means_what_pi_takes_it_to_mean(path):
    call = read("pi", "tool_call-write", lambda p: p["event"]["input"].update(path=path))
    assert call.command == "/home/dev/a b"


def test_a_call_keeps_its_text_out_of_tracebacks():
    assert "echo hi" not in repr(read("claude", "PreToolUse-shell"))
