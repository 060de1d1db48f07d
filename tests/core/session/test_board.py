"""What the board says of each session, through the real hook."""

import asyncio
import json
import time

import pytest
import time_machine

from bouncer.core.calls import Mode, Session
from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.session.status import statuses
from bouncer.core.store import records
from bouncer.core.store.board import SessionFacts, State
from tests.support.prompting import ASKS, prompting
from tests.support.waiting import eventually

HOUR = 3600
TOKEN = "ghp_" + "a1B2" * 9


def state_of(agent):
    (status,) = agent.state.board()
    return status.state, status.need


async def printed(world):
    done = await asyncio.to_thread(world.run, "sessions", "--json")
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


async def test_a_session_is_followed_through_its_turn(world):
    async with prompting(world) as agent:
        await agent.tell("SessionStart")
        assert state_of(agent) == ("idle", None)
        await agent.tell("UserPromptSubmit", prompt="Fix the parser")
        assert state_of(agent) == ("working", None)

        push = agent.bash("git push -f")
        assert await push.send() == ASKS
        assert state_of(agent) == ("waiting", "ask")
        assert [row["state"] for row in await printed(world)] == ["waiting"]
        agent.controls.deny(push.ask)
        await push.decision()
        assert state_of(agent) == ("working", None)

        for tool, need in [("AskUserQuestion", "question"), ("ExitPlanMode", "plan")]:
            use = agent.use(tool, {})
            assert [await use.send(), await use.prompt()] == [None, None]
            await agent.bash("ls", agent_type="Explore", agent_id="a").send()
            parallel = agent.use("Read", {"file_path": "/etc/hosts"})
            await parallel.send()
            await parallel.finish()
            assert state_of(agent) == ("waiting", need)
            await use.finish()
            assert state_of(agent) == ("working", None)

        interrupted = agent.bash("git push -f")
        assert await interrupted.send() == ASKS
        interrupted.hook.process.kill()
        await eventually(lambda: state_of(agent) == ("idle", None))

        await agent.bash("ls").send()
        await agent.tell("Stop")
        assert state_of(agent) == ("idle", None)
        await agent.tell("SessionEnd")
        assert state_of(agent) == ("ended", None)


async def test_an_agent_at_its_own_dialog_waits(world):
    async with prompting(world, has_console=False) as agent:
        ours, its_own = agent.bash("git push -f"), agent.bash("make")
        assert [await ours.send(), await ours.prompt()] == ["ask", None]
        assert state_of(agent) == ("waiting", "dialog")
        with time_machine.travel(time.time() + 60):  # any sooner, and it may be a parallel call
            assert await its_own.send() is None
        assert state_of(agent) == ("working", None)
        assert await its_own.prompt() is None
        assert state_of(agent) == ("waiting", "dialog")
        await its_own.finish()
        assert state_of(agent) == ("working", None)


async def test_only_its_own_result_ends_a_wait(world):
    async with prompting(world, "mirror_prompts = false") as agent:
        quick, asking = agent.bash("ls"), agent.bash("make")
        assert [await quick.send(), await asking.send(), await asking.prompt()] == [None] * 3
        await quick.finish()
        assert state_of(agent) == ("waiting", "dialog")
        await asking.finish()
        assert state_of(agent) == ("working", None)

        question = agent.use("AskUserQuestion", {"questions": []})
        helper = agent.bash("make", agent_type="Explore", agent_id="a")
        assert [await question.send(), await helper.send(), await helper.prompt()] == [None] * 3
        await helper.finish()
        assert state_of(agent) == ("waiting", "question")
        await agent.use("AskUserQuestion", {"questions": [], "answers": {}}).finish()
        assert state_of(agent) == ("working", None)


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
@pytest.mark.parametrize(("tool", "key"), [("Bash", "command"), ("WebSearch", "query")])
async def test_an_agent_waits_until_each_of_its_dialogs_is_answered(world, tool, key, order):
    async with prompting(world, "mirror_prompts = false") as agent:
        uses = [agent.use(tool, {key: text}) for text in ("make a", "make b")]
        for use in uses:
            assert [await use.send(), await use.prompt()] == [None, None]
        for number, state in zip(order, [("waiting", "dialog"), ("working", None)], strict=True):
            await uses[number].finish()
            assert state_of(agent) == state


async def test_a_session_that_was_marked_as_ended_goes_on_with_any_event(world):
    async with prompting(world) as agent:
        question = agent.use("AskUserQuestion", {})
        await question.send()
        await agent.controls.end_session(agent.session)
        assert state_of(agent) == ("ended", None)
        assert not agent.services.sessions.is_new(agent.session), "or its mode would start afresh"
        await question.finish()
        assert state_of(agent) == ("working", None)
        await agent.controls.end_session(agent.session)
        await agent.tell("Stop")
        assert state_of(agent) == ("idle", None)


async def test_the_task_is_the_persons_own_prompt(world):
    async with prompting(world) as agent:
        for text in ("Old work", "Fix the parser\nin full", "<task-notification>x", "Yes, go on."):
            await agent.tell("UserPromptSubmit", prompt=text)
        assert agent.state.name_of(agent.session) == "project · Fix the parser"
        assert agent.state.live_session(agent.session).last_prompt == "Yes, go on."


async def test_subagents_nest_and_keep_an_idle_parent_at_work(world):
    async with prompting(world) as agent:
        await agent.tell("UserPromptSubmit", prompt="Look")
        for name in ("a", "b"):
            await agent.bash(f"ls {name}", agent_type="Explore", agent_id=name).send()
        await agent.tell("Stop")
        assert state_of(agent) == ("idle", None)
        await agent.bash("ls c", agent_type="Explore", agent_id="b").send()
        (status,) = agent.state.board()
        assert [(each.id, each.state) for each in status.subagents] == [
            ("a", "idle"),
            ("b", "working"),
        ]
        assert status.state == "working"
        calls = await agent.state.subagent_history(agent.session, "b", 10)
        assert [record.command for record in calls] == ["ls c", "ls b"]


async def test_a_new_gate_and_the_command_show_the_same_day(world):
    world.commit({"a.py": "a"})
    world.git("switch", "-qc", "topic/x")
    async with prompting(world, 'prompts.mode = "off"') as agent:
        agent.variables |= {"TMUX": "/tmp/socket,1,0", "TMUX_PANE": "%7"}
        await agent.tell("UserPromptSubmit", prompt=f"Use {TOKEN}")
        for use, name in [(agent.write("a.py"), "a.py"), (agent.bash("./run"), "b.py")] * 2:
            await use.send()
            world.write({name: use.id + str(agent.state.shell_calls)})
            await use.finish()
        await eventually(lambda: agent.state.board()[0].facts.files_changed == 2)
        await agent.use("AskUserQuestion", {}).send()
    (row,) = await printed(world)
    assert row | {"since": None} == {
        "agent": "claude",
        "session": "s1",
        "project": str(world.project),
        "branch": "topic/x",
        "task": "Use [masked]",
        "state": "waiting",
        "since": None,
        "needs": "question",
        "mode": "normal",
        "files_changed": 2,
        "missed": 0,
        "subagents": [],
    }
    table = (await asyncio.to_thread(world.run, "sessions")).stdout.splitlines()
    assert " ".join(table[1].split()) == (
        "claude project topic/x waiting for you <1m normal 2 0 Use [masked]"
    )
    async with prompting(world) as agent:
        assert state_of(agent) == ("waiting", "question")
        assert agent.state.live_session(agent.session).environment["TMUX_PANE"] == "%7"


@pytest.mark.parametrize(
    ("state", "silence", "missed", "expected"),
    [
        (State.WORKING, 60, 0, [("working", False)]),
        (State.WORKING, HOUR, 0, [("idle", True)]),
        (State.IDLE, 23 * HOUR, 0, [("idle", True)]),
        (State.IDLE, 25 * HOUR, 0, []),
        (State.ENDED, 60, 0, [("ended", True)]),
        (State.ENDED, 5 * HOUR, 0, []),
        (State.ENDED, 99 * HOUR, 1, [("ended", True)]),
    ],
)
def test_sessions_fade_and_then_leave(state, silence, missed, expected):
    facts = SessionFacts(Session("claude", "s"), state=state)
    board = statuses([facts], [], [facts.session] * missed, now=silence)
    assert [(status.state, status.is_faded) for status in board] == expected


def test_with_no_log_the_command_says_so(world):
    assert world.run("sessions", "--json").stdout == ""
    assert "No session" in world.run("sessions").stderr
    assert not world.folders.log.exists()


async def test_the_board_is_no_reason_to_refuse_a_call(world):
    async with prompting(world) as agent:
        assert await agent.bash("ls", agent_type="reviewer").send() is None
        assert agent.state.board()[0].subagents == ()
        assert await agent.bash("ls", agent_type="Explore", agent_id=7).send() is None
        await agent.write("a\0b").finish()
        assert await agent.records("type:fault") == []
        await agent.services.log.database.run(
            "CREATE TRIGGER full BEFORE INSERT ON board BEGIN SELECT raise(FAIL, 'full'); END"
        )
        assert await agent.use("AskUserQuestion", {}, session_id="s2").send() is None


async def test_a_killed_gates_mode_is_not_printed(world):
    async with prompting(world) as agent:
        await agent.bash("ls").send()
        await agent.services.log.commit(records.of_mode(None, Mode.YOLO, "a test"), SECRETS_ONLY)
        assert [row["mode"] for row in await printed(world)] == ["yolo"]
    async with prompting(world):
        assert [row["mode"] for row in await printed(world)] == ["normal"]


async def test_a_projects_term_stays_hidden_once_the_agent_has_left_it(world):
    world.commit({"file": "text"})
    await asyncio.to_thread(world.run, "terms", "block", "zetacorp")
    async with prompting(world) as agent:
        await agent.tell("SessionStart")
        await agent.bash("echo zetacorp", cwd=str(world.home)).send()
        assert "zetacorp" not in str(await agent.records())
