"""The config under a running console."""

CLEAN = "git clean -fdx"


async def test_the_config_is_edited_broken_and_mended_under_a_running_console(opened, world):
    async def decision():
        return (await person.decision(world.bash(CLEAN)))[0]

    world.configure("")
    async with opened() as person:
        await person.queued(CLEAN)
        await person.press("d")

        world.configure('theme = "light"\n[levels]\ngit-clean = "deny"\n')
        assert await decision() == "deny"
        await person.sees("Reloaded")
        assert person.app.theme == "light"

        world.configure('[levels]\ngit-clean = "off\n')
        await person.sees("! config.toml")
        await person.sees("line 2")
        assert await decision() == "deny"

        draft = world.root / "draft"  # as an editor that saves by renaming
        draft.write_text('[levels]\ngit-clean = "off"\n')
        draft.replace(world.folders.config_file)
        await person.sees_no("! config.toml")
        assert (await decision(), person.app.theme) == (None, "dark")
