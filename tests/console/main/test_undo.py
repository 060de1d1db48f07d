"""The preview of a waiting call, and undoing a call from its row."""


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
        await person.sees("Undo?")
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
