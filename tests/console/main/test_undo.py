"""The preview of a waiting call, and stepping back and forward."""

import asyncio

from bouncer.core.calls import Mode


async def test_a_delete_is_previewed_and_can_be_undone_from_its_row(opened, world):
    world.commit({"notes/kept.md": "a"})
    world.write({"notes/draft.md": "unsaved"})
    async with opened() as person:
        hook = await person.queued("rm -r notes")
        await person.sees("Deletes 2 files")
        await person.approves("a")
        await person.reply(hook)
        (world.project / "notes/draft.md").unlink()
        await person.sees("↺")
        await person.press("tab", "u")
        await person.sees("Takes back the call `rm -r notes`")
        await person.approves("y")
        await person.until((world.project / "notes/draft.md").exists)


async def test_a_call_asks_again_if_less_can_be_saved_than_the_preview_said(opened, world):
    world.configure("[undo]\nmax_call_mb = 0.001")
    world.write({"notes/small.md": "a"})
    async with opened() as person:
        await person.queued("rm -r notes")
        await person.sees("Can be undone")
        world.write({"notes/large.md": "x" * 2000})
        await person.approves("a")
        await person.sees("snapshot-failed")
        assert await person.waiting() == ["rm -r notes"]


async def test_u_steps_further_back_through_turns_and_snapshots_and_never_flips(opened, world):
    inside, outside = world.project / "plan.md", world.home / "notes.md"
    inside.write_text("0")
    outside.write_text("mine")

    def now():
        return inside.read_text(), outside.exists()

    async with opened(mode=Mode.YOLO) as person:
        await person.agent_takes_turn("First", {"make one": {"plan.md": "1"}})
        await person.agent_takes_turn("Clean", {"rm ../notes.md": {"../notes.md": None}})
        await person.agent_takes_turn("Third", {"make two": {"plan.md": "2"}})
        await person.sees("make two")
        await person.press("tab")  # which selects the newest row
        for key, first_line, after in (
            ("u", "Takes back the call `make two`", ("1", False)),
            ("u", "Restores what this call deleted or overwrote: rm ../notes.md", ("1", True)),
            ("u", "Takes back the turn “First”", ("0", True)),
            ("U", "Takes back the rewind of the turn “First”", ("1", True)),
            ("U", "Takes back the undo of snapshot", ("1", False)),
            ("u", "Restores what this call deleted", ("1", True)),
            ("u", "Takes back the turn “First”", ("0", True)),
        ):
            await person.press(key)
            await person.confirms(first_line)
            assert now() == after
        await person.press("u")
        await person.sees("There is nothing left to take back")


async def test_what_could_not_be_restored_is_named_before_and_after(opened, world):
    world.configure("[undo]\nmax_call_mb = 0.001")
    world.write({"small.md": "a", "large.md": "x" * 2000})
    async with opened() as person:
        await person.agent_takes_turn("Clean", {"make clean": {"small.md": None, "large.md": None}})
        await person.press("u")
        await person.confirms("Cannot be restored:")
        await person.sees("Not restored:")
        await person.sees("large.md")
        assert (world.project / "small.md").read_text() == "a"


async def test_with_no_checkpoints_u_goes_through_the_snapshots_of_the_latest_project(
    opened, world
):
    world.configure("[undo]\ncheckpoints = false")
    notes = world.project / "notes.md"
    for before, command in (("1", "echo 2 > notes.md"), ("2", "echo failed > notes.md")):
        notes.write_text(before)
        await asyncio.to_thread(world.bash(command).reply)
    async with opened() as person:
        await person.press("u")
        await person.confirms("overwrote: echo 2 > notes.md")
        assert notes.read_text() == "1"
        await person.press("u")  # the newer snapshot differs now, but would be a step forward
        await person.sees("There is nothing left to take back")
