"""Odd input from every agent, through the real hook and a gate that would allow what it can."""

import json
import os
import subprocess

import pytest

from bouncer.core.agents import AGENTS
from bouncer.core.pipe.hook import hook_argv
from tests.support.world import Hook


def refusal(world, agent, payload):
    reply = world.send(agent.tool_event, payload, agent=agent.name).reply()
    return reply and agent.refusal_in(reply)


@pytest.mark.parametrize("agent", AGENTS.values(), ids=AGENTS)
def test_a_bad_payload_is_denied_with_its_cause_and_an_odd_one_is_ruled_on(world, agent):
    world.serve("--yolo")
    cwd = str(world.project)
    whole = json.dumps(agent.shell_payload("sudo ls", cwd, "s")).encode()
    cases = [
        *((cut, "not JSON") for cut in (b"", whole[:-9], b"\xff" + whole, b"\0" * 9, b"[" * 99999)),
        (whole.replace(b"ls", b"l\xe9"), "not JSON"),
        (b"null", "malformed"),
        (agent.shell_payload(["sudo", "ls"], cwd, "s"), "malformed"),
        (agent.shell_payload("sudo ls", cwd, 7), "malformed"),
        (b"\xef\xbb\xbf" + whole, "privilege"),
        (agent.shell_payload("sudo ls \ud800", cwd, "\udfff\0"), "privilege"),
        (agent.shell_payload("ls\0; sudo ls", cwd, "s"), "Rule "),
        (agent.shell_payload("sudo cat a", cwd + "/gone/away", "s"), "privilege"),
        (agent.shell_payload("sudo cat a", cwd + "/\0", "s"), "privilege"),
        (agent.shell_payload("sudo cat a", cwd + "/\ud800", "s"), "surrogate"),
        (agent.shell_payload("sudo cat a", "/" + "x" * 5000, "s"), "too-large"),
    ]
    told = [refusal(world, agent, payload) or "" for payload, _ in cases]
    unexpected = [
        (cause, text) for (_, cause), text in zip(cases, told, strict=True) if cause not in text
    ]
    assert unexpected == []
    assert [outcome for outcome, _ in world.outcomes()] == ["blocked"] * len(cases)

    reply = world.send("SomeNewEvent", whole, agent=agent.name).reply()
    assert not (reply and agent.refusal_in(reply))


def test_odd_tools_paths_and_rings_harm_no_other_call(world):
    gate = world.serve()
    (outside := world.folders.data / "outside.call").write_text("version=1\0deadline=9\0\0{}")
    with (world.folders.pipe / "bell").open("wb") as bell:
        bell.write(b"1 ../outside\n1 %s\n\0\xff\n" % os.fsencode(outside.with_suffix("")))
        bell.write(b"x" * 200_000 + b"\n")
    assert world.event("PreToolUse", tool_name="Teleport\0", tool_input={"to": 1}).reply() is None
    for name in ("a\0b", "\ud800"):
        secret = {"file_path": f"~/.ssh/{name}/../{name}", "content": name}
        decision, reason = world.event(
            "PreToolUse", tool_name="Write", tool_input=secret
        ).decision()
        assert decision in ("ask", "deny")
        assert "Error" not in reason
    assert (gate.poll(), outside.exists(), len(world.records())) == (None, True, 3)


def test_a_hook_whose_own_working_directory_is_gone_starts_a_gate(world):
    gone = world.root / "gone"
    gone.mkdir()
    argv = ["sh", "-c", 'cd "$0" && rmdir "$0" && exec "$@"', gone]
    argv += hook_argv("claude", "PreToolUse", 600, world.folders)
    process = world.spawn(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with process.stdin as stdin:
        stdin.write(json.dumps(AGENTS["claude"].shell_payload("sudo ls", str(gone), "s")).encode())
    assert "privilege" in Hook(process).decision()[1]
