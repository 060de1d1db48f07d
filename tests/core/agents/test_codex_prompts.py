"""Telling from Codex's transcript whether a person is there to be prompted."""

import json

import pytest

from bouncer.core.agents import AGENTS

IN_A_TERMINAL = {"originator": "codex-tui", "source": "cli"}
BY_EXEC = {"originator": "codex_exec", "source": "exec"}
BY_A_SUBAGENT_OF_EXEC = {"originator": "codex_exec", "source": {"subagent": {}}}


def is_headless(folder, transcript):
    payload = {"session_id": "s", "cwd": str(folder), "transcript_path": transcript}
    payload |= {"tool_name": "Bash", "tool_input": {"command": "rm -f a"}}
    codex = AGENTS["codex"]
    prompt = codex.read("PermissionRequest", json.dumps(payload).encode(), {"HOME": str(folder)})
    return codex.examine(prompt, str(folder)).call.is_headless


@pytest.mark.parametrize(
    ("begun", "triggers", "expected"),
    [
        (IN_A_TERMINAL, ["user"], False),
        (IN_A_TERMINAL, ["user", "exec"], True),
        (IN_A_TERMINAL, [None], False),
        (BY_EXEC, ["exec"], True),
        (BY_EXEC, ["exec", "user"], False),
        (BY_EXEC, [None], True),
        (BY_A_SUBAGENT_OF_EXEC, ["exec"], True),
        (BY_A_SUBAGENT_OF_EXEC, [None], True),
    ],
)
def test_the_latest_turn_tells_whether_codex_is_headless(tmp_path, begun, triggers, expected):
    starts = [{"type": "task_started", "turn_attribution": {"turn_trigger": t}} for t in triggers]
    context = {"approval_policy": "on-request", "sandbox_policy": {"type": "workspace-write"}}
    entries = [{"type": "session_meta", "payload": begun}]
    entries += [{"type": "event_msg", "payload": start} for start in starts]
    entries += [{"type": "turn_context", "payload": context}]
    transcript = tmp_path / "rollout.jsonl"
    transcript.write_text("".join(json.dumps(e, separators=(",", ":")) + "\n" for e in entries))
    assert is_headless(tmp_path, str(transcript)) is expected


def test_a_run_with_no_transcript_counts_as_headless(tmp_path):
    assert is_headless(tmp_path, None)
