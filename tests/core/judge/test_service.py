"""Auto mode at the gate: who decides, who comes first, and the pause."""

import pytest

from bouncer.core.calls import Mode, Session
from bouncer.core.gate.gate import Gate
from bouncer.core.judge.breaker import DenyBreaker
from bouncer.core.judge.service import JudgeService
from bouncer.core.store.log import open_log
from tests.support.hooks import RISKY
from tests.support.model_server import classified, error, held, says
from tests.support.waiting import eventually

SESSION = Session("claude", "s1")


async def is_paused(agent):
    return SESSION in await agent.gate.judge.breaker.pauses()


async def test_one_allow_covers_all_asks_and_is_on_record(agent, server):
    server.script["a"] = [says("allow", "They asked for it.")]
    await agent.sends("UserPromptSubmit", prompt="Ship the zebra")
    assert (await agent.tries(f"{RISKY} && npm publish"))[0] == "allow"
    (request,) = server.received
    assert "git-push-force" in request.asked and "publish: " in request.asked
    record = await agent.record()
    judged = record["judge"]
    assert (record["decided_by"], record["without_mode"]) == ("judge", "ask")
    assert (judged["verdict"], judged["reason"]) == ("allow", "They asked for it.")
    assert (judged["model"], judged["messages_sent"], judged["history_sent"]) == ("local/a", 1, 0)
    assert [each["model"] for each in judged["tried"]] == ["local/a"]
    assert judged["ms"] >= 0 and "zebra" not in str(record)


async def test_a_deny_reads_like_any_other(agent, server):
    server.script["a"] = [says("deny", "It rewrites\nshared history.")]
    decision, told = await agent.tries()
    assert decision == "deny"
    assert told.startswith("bouncer blocked this call.") and "It rewrites shared history." in told
    assert not any(hint in told.lower() for hint in ("judge", "model", "auto", "local/a"))


@pytest.mark.parametrize(("reply", "verdict"), [(says("ask"), "ask"), (error(500), "none")])
async def test_doubt_and_outage_go_to_the_person_or_to_no_console(agent, server, reply, verdict):
    server.script["a"] = [reply]
    record = await agent.is_asked(agent.world.bash(RISKY), "allowed")
    assert (record["decided_by"], record["judge"]["verdict"]) == ("person", verdict)
    assert "discarded" not in record["judge"]
    agent.asks.has_console = False
    agent.world.configure('no_console = "deny"\n' + server.config("a"))
    assert (await agent.tries())[0] == "deny"
    record = await agent.record()
    assert (record["decided_by"], record["judge"]["verdict"]) == ("no-console", verdict)


async def test_what_is_settled_anyway_reaches_no_model(agent, server):
    steer = '[[rules]]\ncommand = "pip"\ninstead = "Use uv."\n'
    agent.world.configure(server.config("a") + steer + '[levels]\nrm-root = "ask"\n')
    agent.asks.has_console = False
    for command in ("ls", "rm -rf /", "sudo true", "echo 'open", "pip install x"):
        await agent.tries(f"{RISKY}; {command}" if command != "ls" else command)
        assert (await agent.record())["decided_by"] != "judge"
    assert server.received == []


async def test_a_remembered_allow_reaches_no_model(agent, server):
    server.script["a"] = [says("ask")]
    hook = agent.world.bash(RISKY)
    ask = await agent.handed_over()
    await agent.gate.log.remember_allow(ask.id, ask.call, ask.matches)
    await agent.is_asked(hook, "allowed")
    assert (await agent.tries())[0] == "allow"
    assert len(server.received) == 1


async def test_always_ask_and_unjudged_mcp_go_straight_to_the_person(agent, server):
    config = server.config("a", auto='always_ask = ["git push"]') + "[mcp]\njudge = false\n"
    agent.world.configure(config)
    record = await agent.is_asked(agent.world.bash("ls && git push"))
    assert [match["rule"] for match in record["matches"]] == ["always-ask"]
    assert record["judge"]["verdict"] == "always-ask"
    hook = agent.world.event("PreToolUse", tool_name="mcp__db__drop", tool_input={})
    assert (await agent.is_asked(hook))["judge"]["verdict"] == "always-ask"
    assert server.received == []


async def person_denies(agent):
    (ask,) = agent.asks.waiting
    agent.asks.answer(ask, ask.denied())


async def yolo_comes_on(agent):
    await Gate(agent.gate).switch_mode(None, Mode.YOLO, "a test")


async def auto_goes_off_and_on(agent):
    for mode in (Mode.NORMAL, Mode.AUTO):
        await Gate(agent.gate).switch_mode(None, mode, "a test")
    assert not agent.asks.is_with_judge(agent.asks.waiting[0])
    await person_denies(agent)


@pytest.mark.parametrize(
    ("first", "late", "stands", "why"),
    [
        (person_denies, "allow", ("blocked", "person"), "you answered first"),
        (yolo_comes_on, "deny", ("allowed", "yolo"), "the mode changed"),
        (auto_goes_off_and_on, "allow", ("blocked", "person"), "the mode changed"),
    ],
)
async def test_a_late_verdict_is_discarded(agent, server, first, late, stands, why):
    server.script["a"] = [reply := held(says(late))]
    hook = agent.world.bash(RISKY)
    await eventually(lambda: server.received)
    assert agent.asks.is_with_judge(agent.asks.waiting[0]), "no bell rings while the judge thinks"
    await first(agent)
    await agent.decision(hook)
    reply.released.set()

    async def has_late_verdict():
        return (await agent.record())["judge"]["verdict"] == late

    await eventually(has_late_verdict)
    record = await agent.record()
    assert (record["outcome"], record["decided_by"]) == stands
    assert record["judge"]["discarded"] == why


async def test_no_further_model_is_asked_once_the_person_has_answered(agent, server):
    agent.world.configure(server.config("a", "b"))
    server.script["a"] = [reply := held(error(500))]
    hook = agent.world.bash(RISKY)
    await eventually(lambda: server.received)
    await person_denies(agent)
    await agent.decision(hook)
    reply.released.set()
    await eventually(lambda: agent.gate.judge.judged(None).trace.opinion)
    assert server.models_asked == ["a"]


async def test_three_denies_in_a_row_pause_until_the_person_allows_one(agent, server):
    server.script["a"] = [says("deny"), says("deny"), says("allow"), says("deny")]
    for command in [RISKY] * 4 + ["sudo true"] * 2 + [RISKY]:
        await agent.tries(command)
        assert not await is_paused(agent)
    assert (await agent.tries())[0] == "deny"
    assert (await agent.is_asked(agent.world.bash(RISKY)))["judge"]["verdict"] == "paused"
    assert "3 denies in a row" in agent.gate.notices.take()[-1].text
    await agent.tries(session_id="another")
    await agent.is_asked(agent.world.bash(RISKY), "allowed")
    assert len(server.received) == 7
    await agent.tries()
    assert len(server.received) == 8 and not agent.gate.judge.paused


async def test_the_twentieth_deny_pauses_until_resumed_and_outlasts_the_gate(agent, server):
    server.script["a"] = [says("deny")]
    auto = agent.gate.judge
    for _ in range(19):
        assert await auto.breaker.count_deny(SESSION) is None
        await auto.breaker.end_streak(SESSION)
    await agent.tries()
    assert (await agent.is_asked(agent.world.bash(RISKY)))["judge"]["verdict"] == "paused"
    async with open_log(agent.world.folders.log) as log:
        assert await DenyBreaker(log.memory).pauses() == {SESSION: "20 denies in this session"}
    await auto.resume(None)
    await agent.tries()
    await agent.tries()
    assert len(server.received) == 3


async def test_an_allow_in_the_agents_own_dialog_ends_the_pause(agent, server):
    agent.asks.has_console = False
    for _ in range(3):
        await agent.gate.judge.breaker.count_deny(SESSION)
    assert (await agent.tries(tool_use_id="t", permission_mode="default"))[0] == "ask"
    await agent.tries("ls", event="PostToolUse")
    assert await is_paused(agent)
    await agent.tries(event="PostToolUse", tool_use_id="t")
    assert not await is_paused(agent)


async def test_the_first_stages_denies_count_for_the_pause(agent, server):
    agent.world.configure(server.config("a", jev="deny_at = 0.9"))
    bad = {"safety": {"unsafe": 1}, "effect": {"harmful": 1}, "user_intent": {"asked_to_keep": 1}}
    server.script["jev"] = [classified(**bad, created=0, risky_target=1)]
    for _ in range(3):
        assert "likely unsafe" in (await agent.tries())[1]
    await eventually(lambda: agent.gate.judge.paused)


async def test_a_failing_first_stage_is_mentioned_once_per_session(agent, server):
    agent.world.configure(server.config("a", jev=""))
    server.script["a"] = [says("allow")]
    notices = []
    for session in ("s1", "s1", "s2", "s2"):
        await agent.tries(session_id=session)
        notices += [each for each in agent.gate.notices.take() if "first stage" in each.text]
    assert len(notices) == 2


async def test_overruling_lets_one_retry_pass_even_from_a_later_gate(agent, server):
    server.script["a"] = [says("deny")]
    gate = agent.gate
    for auto in (
        gate.judge,
        JudgeService(gate.log, gate.asks, gate.notices, gate.modes, gate.followups),
    ):
        assert (await agent.tries())[0] == "deny"
        assert await auto.overrule((await agent.record())["id"])
        assert (await agent.record())["judge"]["overruled"]
        assert (await agent.tries())[0] == "allow"
    await agent.tries("sudo true")
    assert not await gate.judge.overrule((await agent.record())["id"])
