import asyncio

import pytest

from bouncer.console import key_guard
from bouncer.console.listing.calls import MARK
from bouncer.core.calls import Mode, Session

PUSH = "git push --force"


@pytest.fixture(autouse=True)
def short_wait(monkeypatch):
    """The wait itself is the subject of test_stray_keys.py."""
    monkeypatch.setattr(key_guard, "WAIT", 0.02)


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


async def test_each_way_of_denying(opened):
    async with opened() as person:
        for keys in (["d"], ["escape"], ["r", "escape", "r", *"a bad idea", "enter"]):
            hook = await person.queued(PUSH)
            await person.press(*keys)
            decision, reason = await person.decision(hook)
            assert (decision, "git-push-force" in reason) == ("deny", True)
        assert "Their reason: a bad idea" in reason
        hook = await person.queued(PUSH)
        await person.press("x")
        reply = await person.reply(hook)
        assert reply["continue"] is False
        assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"
        assert await person.outcomes() == [("blocked", "person")] * 3 + [("stopped", "person")]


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


@pytest.mark.parametrize(
    ("event", "source", "is_kept"),
    [
        ("SessionStart", "compact", True),
        ("SessionStart", "resume", False),
        ("SessionStart", "clear", False),
        ("SessionEnd", "", False),
    ],
)
async def test_what_a_session_remembers(opened, world, event, source, is_kept):
    async with opened() as person:
        hook = await person.queued(PUSH)
        await person.approves("s")
        await person.reply(hook)
    async with opened() as person:  # another gate: an allow lives in the log, not in memory
        await person.reply(world.event(event, source=source))
        history = await person.gate.log.history(Session("claude", "s1"), 10)
        if event == "SessionStart":
            assert (history.calls, history.asked, len(history.latest)) == (
                (1, 1, 2) if is_kept else (0, 0, 1)
            )
        if is_kept:
            assert (await person.decision(world.bash(PUSH)))[0] == "allow"
        else:
            await person.queued(PUSH)


async def test_yolo_for_one_session_and_its_subagents(opened, world):
    async with opened() as person:
        mine = await person.queued(PUSH)
        mirror = await person.queued("touch x", "PermissionRequest")
        other = await person.queued(PUSH, session_id="another")
        await person.approves("Y")
        await person.sees("Still refused")
        await person.press("a")
        await person.sees("mode: normal")
        await person.approves("Y", "y")
        assert (await person.decision(mine))[0] == "allow"
        await person.sees("YOLO: this session")
        assert (await person.decision(world.bash(PUSH, agent_type="helper")))[0] == "allow"
        assert (await person.decision(world.bash("sudo ls")))[0] == "deny"
        assert (mirror.is_waiting, other.is_waiting) == (True, True)
        await person.press("Y")
        await person.sees("mode: normal")
        await person.queued(PUSH)
    switches = [(record["session"], record["mode"]) for record in world.records("type:mode")]
    assert switches == [("s1", "yolo"), ("s1", "normal")]


async def test_yolo_in_a_session_out_of_view_shows_and_can_be_switched_off(opened):
    async with opened() as person:
        await person.gate.switch_mode(Session("pi", "idle"), Mode.YOLO, "test")
        await person.queued(PUSH)
        await person.sees("YOLO: 1 other session")
        await person.approves("Y", "o")
        await person.sees("mode: normal")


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


async def test_a_mirrored_prompt_clears_when_the_agent_moves_on(opened, world):
    async with opened() as person:
        for move_on in (
            lambda: world.bash("touch x", "PostToolUse"),
            lambda: world.event("Stop"),
            lambda: world.event("UserPromptSubmit", prompt="next"),
        ):
            mirror = await person.queued("touch x", "PermissionRequest")
            await person.reply(world.bash("touch y", "PostToolUse"))
            await person.reply(world.event("Stop", session_id="another"))
            assert mirror.is_waiting
            await person.reply(move_on())
            assert await person.reply(mirror) is None
        await person.sees("Nothing is waiting")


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
        await person.sees("Nothing is waiting")
        await person.sees("abandoned")
    assert world.outcomes() == [("abandoned", "none")] * 2


async def test_quitting_asks_first_and_then_denies_what_waits(opened, world):
    async with opened() as person:
        hook = await person.queued(PUSH)
        mirror = await person.queued("touch x", "PermissionRequest")
        await person.press("q", "n", "question_mark")
        await person.sees("Deny it, and stop the turn")
        await person.press("escape")
        await asyncio.sleep(0.05)
        assert hook.is_waiting
        await person.press("q", "y")
        assert person.app.return_code == 0
    assert (hook.decision()[0], mirror.reply()) == ("deny", None)


@pytest.mark.parametrize("size", [(50, 16), (120, 32)])
async def test_outside_text_stays_text_and_padding_hides_no_match(opened, size):
    async with opened(size=size) as person:
        await person.queued("ls [/tmp] ${x[i]} '\x1b[2J\u202e'" + "\n" * 30_000 + "rm -r hidden")
        for text in ("ls [/tmp] ${x[i]} '\\x1b[2J\\u202e'", "rm -r hidden", "29,999 blank lines"):
            await person.sees(text)
        assert not {"\x1b", "\u202e"} & set(person.screen())


async def test_an_empty_console_offers_the_demo(opened):
    async with opened() as person:
        await person.sees("Watch a demo")
        await person.press("D")
        await person.sees("git-push-force")


async def test_yolo_is_not_offered_for_a_session_that_has_ended(opened, world):
    async with opened() as person:
        for event in ("SessionStart", "SessionEnd"):
            await person.reply(world.event(event))
        await person.approves("Y", "y")
        await person.sees("No session is in view")
        assert not person.gate.modes.is_any_on
