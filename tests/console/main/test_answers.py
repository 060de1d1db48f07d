import pytest

from bouncer.console.widgets.call_text.calls import MARK
from bouncer.core.calls import Session

PUSH = "git push --force"


async def test_an_ask_is_shown_rung_and_on_record_before_it_is_allowed(opened, world):
    async with opened() as person:
        bells = []
        person.app.bell = lambda: bells.append(1)
        await person.reply(world.bash("ls -l"))
        await person.reply(world.bash("sudo ls"))
        await person.sees("sudo ls")
        assert not bells
        hook = await person.queued(f"make && {PUSH}")
        for text in ("git-push-force", "Overwrites history", "ls -l", "calls: 3 · asked: 1"):
            await person.sees(text)
        (line,) = person.app.main.query_one("#command").lines
        assert [line.text[start:end] for start, end, style in line.spans if style == MARK] == [PUSH]
        assert (bells, await person.outcomes("push")) == ([1], [("waiting", "none")])
        await person.approves("a")
        assert await person.decision(hook) == ("allow", None)
        assert await person.outcomes("push") == [("allowed", "person")]


@pytest.mark.parametrize("key", ["d", "escape"])
async def test_a_deny_tells_the_agent_the_rule(opened, key):
    async with opened() as person:
        hook = await person.queued(PUSH)
        if key == "escape":  # which also backs out, and so must wait
            await person.looks()
        await person.press(key)
        decision, reason = await person.decision(hook)
        assert (decision, "git-push-force" in reason) == ("deny", True)
        await person.sees("all quiet")
        assert await person.outcomes() == [("blocked", "person")]
        (record,) = [record async for record in person.gate.log.records(["type:call"])]
        assert record.as_json().get("escaped", False) is (key == "escape")


async def test_a_deny_can_have_a_reason(opened):
    async with opened() as person:
        hook = await person.queued(PUSH)
        await person.press("r", "escape", "r")
        await person.types("a bad idea\r")
        decision, reason = await person.decision(hook)
        assert (decision, "git-push-force" in reason) == ("deny", True)
        assert "Their reason: a bad idea" in reason
        await person.sees("all quiet")
        assert await person.outcomes() == [("blocked", "person")]


async def test_a_stop_also_ends_the_turn(opened):
    async with opened() as person:
        hook = await person.queued(PUSH)
        await person.press("x")
        reply = await person.reply(hook)
        assert reply["continue"] is False
        assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"
        assert await person.outcomes() == [("stopped", "person")]


async def test_a_session_allow_covers_that_command_folder_and_session_only(opened, world):
    async with opened() as person:
        first, twin = await person.queued(PUSH), await person.queued(PUSH)
        await person.approves("s")
        for hook in (first, twin):
            assert (await person.decision(hook))[0] == "allow"
        assert (await person.decision(world.bash(PUSH)))[0] == "allow"
        assert [by for _, by in await person.outcomes()] == ["person", "session", "session"]
        await person.queued(PUSH + " origin")
        await person.queued(PUSH, cwd=str(world.home))
        await person.queued(PUSH, session_id="another")


async def test_a_session_allow_outlives_the_gate_and_a_compaction_but_no_restart(opened, world):
    endings = {"compact": "SessionStart", "resume": "SessionStart", "end": "SessionEnd"}
    async with opened() as person:
        for name in endings:
            hook = await person.queued(PUSH, session_id=name)
            await person.approves("s")
            await person.reply(hook)
            await person.sees("all quiet")
    async with opened() as person:
        for name, event in endings.items():
            await person.reply(world.event(event, source=name, session_id=name))
        for name, counts in (("compact", (1, 1)), ("resume", (0, 0))):
            history = await person.gate.log.history(Session("claude", name), 10)
            assert (history.calls, history.asked) == counts
        assert (await person.decision(world.bash(PUSH, session_id="compact")))[0] == "allow"
        await person.queued(PUSH, session_id="resume")
        await person.queued(PUSH, session_id="end")


async def test_a_project_approval_shows_its_scope_and_can_be_revoked(opened, world):
    async with opened() as person:
        hook = await person.queued(f"{PUSH} origin a")
        await person.approves("p")
        await person.sees("● This exact command")
        await person.types(" and more\r")
        await person.sees("That scope cannot be saved")
        await person.press("tab", "tab")
        await person.sees("● A prefix, such as git push *")
        await person.approves("enter")
        assert (await person.decision(hook))[0] == "allow"
        later = world.bash(f"{PUSH} origin b", session_id="another")
        assert (await person.decision(later))[0] == "allow"
        assert (await person.outcomes())[-1] == ("allowed", "project")

        await person.press("P")
        await person.sees("git push *")
        await person.press("x")
        await person.sees("None yet")
        await person.queued(f"{PUSH} origin b")


async def test_an_unanswered_ask_is_denied_but_a_mirrored_prompt_is_not(opened, world):
    async with opened() as person:
        world.configure("ask_timeout = 0.3")
        mirror = await person.queued("touch x", "PermissionRequest")
        decision, reason = await person.decision(world.bash(PUSH))
        assert (decision, "within 0.3 s" in reason) == ("deny", True)
        assert await person.outcomes() == [("waiting", "none"), ("blocked", "timeout")]
        await person.press("x")
        answer = (await person.reply(mirror))["hookSpecificOutput"]["decision"]
        assert (answer["behavior"], answer["interrupt"]) == ("deny", True)


@pytest.mark.parametrize(
    "move_on",
    [
        lambda world: world.bash("touch x", "PostToolUse"),
        lambda world: world.event("Stop"),
        lambda world: world.event("UserPromptSubmit", prompt="next"),
    ],
    ids=["the call ran", "the turn ended", "a new prompt"],
)
async def test_a_mirrored_prompt_clears_when_the_agent_moves_on(opened, world, move_on):
    async with opened() as person:
        mirror = await person.queued("touch x", "PermissionRequest")
        await person.reply(world.bash("touch y", "PostToolUse"))
        await person.reply(world.event("Stop", session_id="another"))
        assert await person.waiting() == ["touch x"]
        await person.reply(move_on(world))
        assert await person.reply(mirror) is None
        await person.sees("all quiet")


async def test_what_is_not_mirrored(opened, world):
    async with opened() as person:
        for tool in ("AskUserQuestion", "ExitPlanMode"):
            assert not await person.reply(
                world.event("PermissionRequest", tool_name=tool, tool_input={})
            )
        world.configure("mirror_prompts = false\nask_timout = 1")
        assert await person.reply(world.bash("touch x", "PermissionRequest")) is None
        await person.sees("ask_timout")


async def test_a_call_whose_agent_has_gone_is_abandoned(opened, world):
    async with opened() as person:
        killed = await person.queued(PUSH)
        payload = world.payload(tool_name="Bash", tool_input={"command": PUSH})
        orphan = world.send("PreToolUse", payload, behind_shell=True)
        await person.sees("bouncer  2 waiting")
        killed.process.kill()
        orphan.process.stdout.close()
        await person.sees("all quiet")
        await person.sees("abandoned")
    assert world.outcomes() == [("abandoned", "none")] * 2


async def test_quitting_asks_first_and_then_denies_what_waits(opened, world):
    async with opened() as person:
        hook = await person.queued(PUSH)
        mirror = await person.queued("touch x", "PermissionRequest")
        await person.press("q", "n", "question_mark")
        await person.sees("Deny it, and stop the turn")
        await person.press("escape")
        assert await person.waiting() == [PUSH, "touch x"]
        await person.press("q", "y")
        assert person.app.return_code == 0
    assert (hook.decision()[0], mirror.reply()) == ("deny", None)
