from tests.support.transcripts import ALLOWED, record


async def test_a_suggestion_is_accepted_with_an_approving_key(opened, world):
    command = "git branch -D '[b]x'"
    await record(world, *[(command, *ALLOWED)] * 3)
    async with opened() as person:
        await person.press("g")
        await person.sees("would have saved 3 of 3 prompts")
        await person.sees(command)
        await person.press("a")
        await person.sees("too soon")
        await person.settles()
        assert not world.folders.config_file.exists()
        await person.approves("a")
        await person.sees("Nothing to suggest")
        assert await person.decision(world.bash(command)) == (None, None)
