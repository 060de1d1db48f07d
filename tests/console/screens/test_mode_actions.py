import time

import time_machine

from bouncer.core.calls import Mode, Session
from bouncer.core.gate.gate import Gate
from bouncer.core.session.modes import Modes
from tests.support.model_server import ModelServer, held, says

PUSH = "git push --force"
CLEAN = "git clean -fdx"


def switches(world):
    return [(record.get("session"), record["mode"]) for record in world.records("type:mode")]


async def test_yolo_for_one_session_and_its_subagents(opened, world):
    async with opened() as person:
        await person.approves("Y")
        await person.sees("No session is in view")
        mine = await person.queued(PUSH)
        await person.queued("touch x", "PermissionRequest", permission_mode="plan")
        await person.queued(PUSH, session_id="another")
        await person.approves("Y")
        await person.sees("Still refused")
        await person.press("a")
        await person.sees_no("Still refused")
        await person.approves("Y", "y")
        assert (await person.decision(mine))[0] == "allow"
        await person.sees("YOLO: this session")
        assert (await person.decision(world.bash(PUSH, agent_type="helper")))[0] == "allow"
        assert (await person.decision(world.bash("sudo ls")))[0] == "deny"
        assert await person.waiting() == ["touch x", PUSH]
        await person.press("Y")
        await person.sees("mode: normal")

        await Gate(person.gate).switch_mode(Session("pi", "idle"), Mode.YOLO, "test")
        await person.sees("YOLO: 1 other session")
        await person.approves("Y", "o")
        await person.sees("mode: normal")
    assert switches(world) == [
        ("s1", "yolo"),
        ("s1", "normal"),
        ("idle", "yolo"),
        ("idle", "normal"),
    ]


async def test_local_yolo_for_all_sessions_with_a_time_limit(opened, world):
    async with opened() as person:
        await person.queued(PUSH)
        await person.approves("Y", "left", "down", "right", "up")
        await person.clicks("○ this machine")
        await person.sees("Still asks")
        await person.approves("y")
        await person.sees("LOCAL YOLO: all sessions 15m")
        assert (await person.decision(world.bash(CLEAN, session_id="another")))[0] == "allow"
        assert await person.waiting() == [PUSH]
        with time_machine.travel(time.time() + 15 * 60):
            await person.sees("time is up")
        await person.sees("mode: normal")
        await person.queued(CLEAN)
    assert switches(world) == [(None, "local-yolo"), (None, "normal")]


def test_a_time_limit_holds_with_nobody_there_to_end_it():
    modes, mine, other = Modes(), Session("pi", "a"), Session("pi", "b")
    modes.set(None, Mode.YOLO)
    modes.limit(None, 0)
    modes.set(other, Mode.AUTO)
    assert (modes.of(mine), modes.of(other)) == (Mode.NORMAL, Mode.AUTO)


async def test_nobody_is_called_while_the_judge_thinks(opened, world):
    with ModelServer() as server:
        server.script["a"] = [reply := held(says("ask"))]
        world.configure('start_mode = "auto"\n' + server.config("a"))
        async with opened() as person:
            bells = []
            person.app.bell = lambda: bells.append(1)
            await person.app.controls.start(None)
            await person.sees("AUTO: all sessions")
            await person.queued(CLEAN)
            await person.sees("the judge is thinking")
            assert not bells
            reply.released.set()
            await person.sees("denied in")
            assert bells == [1]
            await person.approves("A")
            await person.sees("mode: normal")
            assert await person.waiting() == [CLEAN]
