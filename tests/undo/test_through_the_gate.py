"""Snapshots as an agent's calls cause them, with the real hook, command and console."""

import json
import shutil

import pytest

from bouncer.core.calls import Mode
from tests.console.driver import open_console


@pytest.fixture
def work(world, scene):
    world.commit({"src/a.py": "committed"})
    world.write({"src/new.py": "work"})
    return world.project / "src/new.py"


def break_the_store(world):
    world.folders.data.mkdir(exist_ok=True)
    (world.folders.data / "undo").write_text("in the way")


def test_a_plain_rm_is_undone_from_the_command_line(world, work):
    assert "no snapshot for this project" in world.run("undo").stderr
    assert world.bash("rm src/new.py").reply() is None
    work.unlink()
    declined = world.run("undo", stdin="n\n")
    assert (declined.returncode, work.exists()) == (1, False)
    assert "Restores 1 path:\n  src/new.py" in declined.stdout

    work.write_text("newer")
    (record,) = world.records("type:call")
    assert "src/new.py (changed since the call)" in world.run("undo", record["id"], "--yes").stdout
    assert work.read_text() == "work"
    assert world.run("undo", "--yes").returncode == 0
    assert work.read_text() == "newer"
    listed = map(json.loads, world.run("undo", "--list", "--json").stdout.splitlines())
    assert next(listed)["id"] == record["snapshot"]


def test_with_nobody_there_a_failed_snapshot_refuses_the_call(world, work):
    break_the_store(world)
    world.serve("--yolo")
    decision, reason = world.bash("rm -r src").decision()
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
        await person.sees("Restored.")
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
