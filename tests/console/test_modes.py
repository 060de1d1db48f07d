import time

import pytest
import time_machine

from bouncer.core.calls import Mode, Session
from bouncer.core.gate.gate import Gate
from bouncer.core.session.modes import Modes
from tests.support.model_server import ModelServer, held, says
from tests.support.waiting import until
from tests.support.world import BOUNCER

PUSH = "git push --force"
CLEAN = "git clean -fdx"

pytestmark = pytest.mark.usefixtures("short_wait")


def switches(world):
    return [(record.get("session"), record["mode"]) for record in world.records("type:mode")]


async def test_yolo_for_one_session_and_its_subagents(opened, world):
    async with opened() as person:
        await person.approves("Y")
        await person.sees("No session is in view")
        mine = await person.queued(PUSH)
        mirror = await person.queued("touch x", "PermissionRequest")
        other = await person.queued(PUSH, session_id="another")
        await person.approves("Y")
        await person.sees("Still refused")
        await person.press("a")
        await person.sees_no("Still refused")
        await person.approves("Y", "y")
        assert (await person.decision(mine))[0] == "allow"
        await person.sees("YOLO: this session")
        assert (await person.decision(world.bash(PUSH, agent_type="helper")))[0] == "allow"
        assert (await person.decision(world.bash("sudo ls")))[0] == "deny"
        assert (mirror.is_waiting, other.is_waiting) == (True, True)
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
        push = await person.queued(PUSH)
        await person.approves("Y", "left", "down", "right", "up")
        await person.clicks("○ this machine")
        await person.sees("Still asks")
        await person.approves("y")
        await person.sees("LOCAL YOLO: all sessions 14:")
        assert (await person.decision(world.bash(CLEAN, session_id="another")))[0] == "allow"
        assert push.is_waiting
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


async def test_the_sessions_view_switches_modes_and_revokes_allows(opened, world):
    async with opened() as person:
        hook = await person.queued(PUSH)
        await person.approves("s")
        await person.reply(hook)
        payload = world.payload(session_id="s2", prompt="Tidy up the docs folder, please.")
        await person.reply(
            world.send("UserPromptSubmit", payload, env={"BOUNCER_GUARDS_OFF": "ai-tell"})
        )
        await person.sees("BOUNCER_GUARDS_OFF switches off ai-tell")
        await person.press("S")
        for text in ("1 call · 1 asked", "guards off: ai-tell", PUSH):
            await person.sees(text)
        await person.approves("A")
        await person.sees("Auto mode stays off")
        await person.approves("j", "Y", "y")
        await person.until(lambda: person.gate.modes.in_yolo == [Session("claude", "s1")])
        await person.approves("Y")
        await person.until(lambda: not person.gate.modes.in_yolo)
        await person.sees(PUSH)
        await person.approves("tab", "x")
        await person.sees("Nothing yet")
        await person.press("enter")
        await person.sees("History · claude s1")
        await person.queued(PUSH)


async def test_nobody_is_called_while_the_judge_thinks(opened, world):
    with ModelServer() as server:
        server.script["a"] = [reply := held(says("ask"))]
        world.configure('start_mode = "auto"\n' + server.config("a"))
        async with opened() as person:
            bells = []
            person.app.bell = lambda: bells.append(1)
            await person.app.controls.start(None)
            await person.sees("AUTO: all sessions")
            hook = await person.queued(CLEAN)
            await person.sees("the judge is thinking")
            assert not bells
            reply.released.set()
            await person.sees("denied in")
            assert bells == [1]
            await person.approves("A")
            await person.sees("mode: normal")
            assert hook.is_waiting


def test_auto_from_the_command_line(world):
    for command in ((), ("serve",)):
        done = world.run(*command, "--auto", "--yolo")
        assert (done.returncode, "exclude each other" in done.stderr) == (2, True)
    with (world.root / "said").open("w") as said:
        serve = world.spawn([BOUNCER, "serve", "--auto"], stderr=said)
    until(lambda: "mode normal" in (world.root / "said").read_text())
    assert "Auto mode stays off" in (world.root / "said").read_text()
    serve.terminate()
    serve.wait()
    with ModelServer() as server:
        server.script["a"] = [says("allow")]
        world.configure(server.config("a"))
        world.serve("--auto")
        assert world.bash(CLEAN).decision()[0] == "allow"
