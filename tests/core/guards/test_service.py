"""The guards over a whole session: real hooks, against a gate in this process."""

import asyncio
import json
from contextlib import asynccontextmanager

import pytest

from bouncer.core.calls import Mode
from bouncer.core.gate.controls import Controls
from bouncer.core.gate.running import open_gate
from bouncer.core.pipe.lock import Role, claim
from bouncer.core.redaction.term_store import stores_for
from bouncer.core.redaction.terms import TermStatus
from bouncer.core.settings.guards import NAMES
from tests.support.guards import EM

HEADLESS = {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}


class Agent:
    def __init__(self, world):
        self.world = world

    async def send(self, event, env=(), **fields):
        hook = self.world.send(event, self.world.payload(**fields), env=env)
        return await asyncio.to_thread(hook.reply) or {}

    async def call(self, line, event="PreToolUse", **fields):
        tool = {
            "tool_name": "Bash",
            "tool_input": {"command": line},
            "tool_use_id": str(hash(line)),
        }
        return (await self.send(event, **tool, **fields)).get("hookSpecificOutput", {})

    async def refusal(self, line, **fields):
        reply = await self.call(line, **fields)
        return (
            reply["permissionDecisionReason"] if reply.get("permissionDecision") == "deny" else ""
        )

    async def finishes(self, line, output=""):
        reply = await self.call(line, "PostToolUse", tool_response={"stdout": output})
        return reply.get("additionalContext", "")


@asynccontextmanager
async def session(world, *switches, has_console=False, mode=Mode.NORMAL):
    world.configure("\n".join(["[guards]", *(s if "=" in s else f"{s} = true" for s in switches)]))
    with claim(world.folders.pipe, Role.CONSOLE):
        async with open_gate(world.folders, has_console=has_console) as running:
            await Controls(running.services).start(mode)
            yield Agent(world)


async def test_a_line_that_trips_every_text_guard_is_blocked_once(world):
    world.write({"api/AGENTS.md": "Use tabs."})
    line = "cd api && cat > notes.md <<'EOF'\n{}\nEOF"
    async with session(world, *NAMES, mode=Mode.YOLO) as agent:
        reason = await agent.refusal(line.format(f"We delve into v9.8.7 {EM} at last"))
        assert not await agent.refusal(line.format("We cover v9.8.7 (unverified) at last"))
    for words in ("epistemic", "ai-tell", "ascii-punctuation", "Use tabs.", "heredocs included"):
        assert words in reason


async def test_a_block_says_that_the_git_gate_will_ask_too(world):
    async with session(world, "ai-tell", "git-gate") as agent:
        assert "git-gate" in await agent.refusal("git commit -m 'We delve'")
        retry = await agent.refusal("git commit -m Plain", permission_mode="dontAsk")
    assert "no console" in retry


async def test_the_switch_and_the_cap_on_a_shape(world):
    line = "echo We delve >> a.md"
    async with session(world, "ai-tell") as agent:
        assert not await agent.refusal(line, env={"BOUNCER_GUARDS_OFF": "epistemic, ai-tell"})
        assert [bool(await agent.refusal(line)) for _ in range(3)] == [True, True, False]


async def test_what_counts_as_a_sighting_and_that_it_outlives_the_gate(world):
    line = "echo v1.2.3 v4.5.6 >> a.md"
    async with session(world, "epistemic", has_console=True) as agent:
        reason = await agent.refusal(line)
        await agent.finishes("cat earlier.log", reason)
        await agent.send("UserPromptSubmit", prompt=f"{reason}\nWe are on 4.5.6")
        reason = await agent.refusal(line)
        assert ("1.2.3" in reason, "4.5.6" in reason) == (True, False)
        await agent.finishes("tool --version", "tool 1.2.3")
    async with session(world, "epistemic") as agent:
        assert not await agent.refusal(line)


async def test_what_was_seen_also_excuses_a_script_that_the_agent_wrote(world):
    script = "echo v4.5.6 >> a.md"
    async with session(world, "epistemic") as agent:
        write = {"file_path": str(world.project / "note.sh"), "content": script}
        for event in ("PreToolUse", "PostToolUse"):
            await agent.send(event, tool_name="Write", tool_input=write, tool_use_id="w")
            world.write({"note.sh": script})
        assert await agent.refusal("sh note.sh")
        await agent.finishes("tool --version", "tool 4.5.6")
        assert not await agent.refusal("sh note.sh")


async def test_a_resumed_session_is_backfilled_from_a_transcript_that_comes_late(world):
    path = world.home / "transcript.jsonl"
    prompt = {"type": "user", "sessionId": "s1", "uuid": "u", "cwd": str(world.project)}
    prompt["message"] = {"role": "user", "content": "We are on 4.5.6"}
    async with session(world, "epistemic") as agent:
        await agent.send("SessionStart", source="resume", transcript_path=str(path))
        assert await agent.refusal("echo v4.5.6 >> a.md", transcript_path=str(path))
        path.write_text(json.dumps(prompt) + "\n")
        assert not await agent.refusal("echo v4.5.6 >> a.md", transcript_path=str(path))


@pytest.mark.parametrize(
    ("budget", "has_console", "env", "blocks"),
    [(1, False, {}, 1), (1, True, HEADLESS, 1), (1, True, {}, 2), (0, True, {}, 0)],
)
async def test_the_budget_is_for_unattended_runs(world, budget, has_console, env, blocks):
    switch = f"epistemic = {{max_blocks = {budget}}}"
    async with session(world, switch, has_console=has_console) as agent:
        reasons = [await agent.refusal("echo v1.2.3 >> a.md", env=env) for _ in range(2)]
    assert sum(map(bool, reasons)) == blocks


@pytest.mark.parametrize(
    ("switch", "env", "has_footer"),
    [("true", {}, True), ("true", HEADLESS, False), ("{footer = false}", {}, False)],
)
async def test_a_final_answer_gets_at_most_a_footer(world, switch, env, has_footer):
    async with session(world, f"epistemic = {switch}") as agent:
        reply = await agent.send("Stop", env, last_assistant_message="It came in v1.2.3.")
    footer = {"systemMessage": "bouncer: Unverified in this answer: 1.2.3"}
    assert reply == (footer if has_footer else {})


async def test_fix_rewrites_the_call_and_widens_no_permission(world):
    async with session(world, "ascii-punctuation = {fix = true}") as agent:
        reply = await agent.call(f"echo 'a {EM} b' >> a.md")
    assert reply["updatedInput"]["command"] == "echo 'a -- b' >> a.md"
    assert "permissionDecision" not in reply


async def test_the_briefing_and_one_note_about_prose(world):
    world.commit({"a": ""})
    world.git("remote", "add", "origin", "../elsewhere")
    lines = ["echo a > a.py", "echo a > a.md", "echo b > b.md"]
    async with session(world, "confidential") as agent:
        assert "placeholder" in str(await agent.send("SessionStart", source="startup"))
        notes = [f"{await agent.call(line)}{await agent.finishes(line)}" for line in lines]
    assert ["bouncer terms ask" in note for note in notes] == [False, True, False]


async def test_the_first_commit_is_held_back_once_with_the_other_guards_findings(world):
    world.commit({"a": ""})
    world.git("remote", "add", "origin", "../elsewhere")
    async with session(world, "confidential", "ai-tell") as agent:
        reason = await agent.refusal("git commit -m 'We delve' && git push")
        assert not await agent.refusal("git commit -m Plain && git push")
        assert not await agent.refusal("gh pr create -b b")
    assert "bouncer terms ask" in reason
    assert "ai-tell" in reason


async def test_a_term_reaches_neither_the_agent_nor_the_log(world):
    world.commit({"a": ""})
    store = stores_for(str(world.project), world.folders)[-1]
    async with session(world, "epistemic", "git-gate") as agent:
        assert not await agent.refusal("bouncer terms ask Zorblax")
        await agent.finishes("bouncer terms ask Zorblax")
        assert [entry.status for entry in store.entries().values()] == [TermStatus.PROPOSED]
        store.put("Zorblax", TermStatus.BLOCKED)
        await agent.send("UserPromptSubmit", prompt="This is for Zorblax")
        assert not await agent.refusal("grep -r zorblax .")
        await agent.finishes("grep -r zorblax .", "ZORBLAX https://zorblax.com/a/b")
        replies = [
            await agent.refusal("git commit -m 'See https://zorblax.com/c/d'"),
            await agent.refusal("sudo touch zorblax"),
            await agent.refusal("echo hello > zorblax.md"),
            str(await agent.send("Stop", last_assistant_message="See https://zorblax.com/e/f")),
        ]
        kept = b"".join(path.read_bytes() for path in world.folders.data.glob("log.db*"))
    assert all("[REDACTED]" in reply and "zorblax" not in reply.lower() for reply in replies)
    assert b"zorblax" not in kept.lower()


async def test_the_agent_can_only_propose(world):
    world.commit({"a": ""})
    lines = ["bouncer terms " + rest for rest in ("list", "allow x", "remove x")]
    lines += ["cat .git/info/bouncer-terms", "echo allow x >> .git/info/bouncer-terms"]
    async with session(world, mode=Mode.YOLO) as agent:
        assert [line for line in lines if not await agent.refusal(line)] == []
