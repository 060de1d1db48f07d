"""Saving and undoing as an agent's calls cause them, with the real hook, command and console."""

import asyncio
import json
import shutil
from dataclasses import replace

import pytest

from bouncer.core.calls import Mode
from bouncer.core.gate.controls import Controls
from bouncer.core.gate.gate import Gate
from bouncer.core.gate.running import open_gate
from bouncer.core.pipe.lock import Role, claim
from tests.support.console import open_console
from tests.support.hooks import Agent
from tests.support.model_server import ModelServer, says

PATIENT = "[undo]\nmax_call_seconds = 120\n"


@pytest.fixture
def work(world, sandbox):
    world.configure(PATIENT)
    world.commit({"src/a.py": "committed"})
    world.write({"src/new.py": "work"})
    return world.project / "src/new.py"


@pytest.fixture
async def agent(world, work):
    """Before a gate in this process, with nobody at it."""
    with claim(world.folders.pipe, Role.CONSOLE):
        async with open_gate(world.folders, has_console=False) as service:
            yield Agent(world, service.services)


def break_the_store(world):
    world.folders.data.mkdir(exist_ok=True)
    (world.folders.data / "undo").write_text("in the way")


async def test_a_plain_rm_is_undone_from_the_command_line(agent, sandbox, world, work):
    def undo(*args, stdin=""):
        return asyncio.to_thread(sandbox.bouncer, "undo", *args, stdin=stdin)

    assert "no snapshot for this project" in (await undo()).stderr
    assert await agent.tries("rm src/new.py") == (None, None)
    work.unlink()
    world.write({"mine.txt": "made after a call that sent no result"})
    declined = await undo(stdin="n\n")
    assert (declined.exit_code, work.exists()) == (1, False)
    assert "Restores 1 path:\n  src/new.py" in declined.stdout

    work.write_text("newer")
    record = await agent.record()
    assert "src/new.py (changed since the call)" in (await undo(record["id"], "--yes")).stdout
    assert work.read_text() == "work"
    assert (world.project / "mine.txt").exists()
    assert (await undo("--yes")).exit_code == 0
    assert work.read_text() == "newer"
    listed = map(json.loads, (await undo("--list", "--json")).stdout.splitlines())
    assert next(listed)["id"] == record["snapshot"]


async def test_whoever_releases_a_call_it_is_saved_first(agent, sandbox, world, work):
    async def is_undone(decided_by):
        record = await agent.record()
        assert record["decided_by"] == decided_by
        shutil.rmtree(work.parent)
        await asyncio.to_thread(sandbox.bouncer, "undo", record["snapshot"], "--yes")
        return work.read_text() == "work"

    assert (await agent.tries("rm -r src", permission_mode="default"))[0] == "ask"
    assert await is_undone("no-console")

    with ModelServer() as server:
        server.script["a"] = [says("allow")]
        world.configure(PATIENT + server.config("a"))
        await Gate(agent.gate).switch_mode(None, Mode.AUTO, "test")
        assert (await agent.tries("rm -r src"))[0] == "allow"
    assert "2 files (13 bytes): 1 committed" in server.received[0].asked
    assert await is_undone("judge")

    agent.asks.has_console = True
    await Gate(agent.gate).switch_mode(None, Mode.NORMAL, "test")
    hook = world.bash("rm -r elsewhere")
    ask = await agent.handed_over()
    agent.asks.answer(ask, ask.allowed(rewritten=replace(ask.call, command="rm -r src")))
    await agent.decision(hook)
    assert await is_undone("person")

    hook = world.bash("rm -r src")
    await Controls(agent.gate).allow_for_session(await agent.handed_over())
    await agent.decision(hook)
    assert (await agent.tries("rm -r src"))[0] == "allow"
    assert await is_undone("session")


async def test_with_nobody_there_a_failed_snapshot_refuses_the_call(agent, world):
    break_the_store(world)
    await Gate(agent.gate).switch_mode(None, Mode.YOLO, "test")
    decision, reason = await agent.tries("rm -r src")
    assert decision == "deny"
    assert "could not be saved first" in reason


async def test_the_console_previews_a_call_and_undoes_it(world, work):
    async with open_console(world) as person:
        hook = await person.queued("rm -r src")
        await person.sees("Deletes 2 files (13 B); 1 holds work")
        await person.sees("Can be undone")
        await person.approves("a")
        assert (await person.decision(hook))[0] == "allow"
        shutil.rmtree(work.parent)
        await person.press("u")
        await person.sees("Restores 2 paths")
        await person.approves("y")
        await person.sees("Rewound.")
    assert work.read_text() == "work"


async def test_in_yolo_a_failed_snapshot_goes_back_to_the_person(world, work):
    break_the_store(world)
    async with open_console(world, mode=Mode.YOLO) as person:
        hook = await person.queued("rm -r src")
        await person.sees("snapshot-failed")
        await person.sees("Deletes 2 files")
        assert "Can be undone" not in person.screen()
        await person.approves("a")
        assert (await person.decision(hook))[0] == "allow"
        assert await person.outcomes() == [("allowed", "person")]
