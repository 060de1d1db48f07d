"""The settings view."""


async def test_the_settings_view_writes_the_config_and_keeps_its_comments(opened, world):
    async def choose(name, *moves):
        rows = person.app.screen.query_one("Rows")
        await person.until(lambda: rows.items)
        rows.highlighted = [each.name for each in rows.items].index(name)
        before = world.folders.config_file.read_text()
        await person.approves("enter", *moves, "enter")
        await person.until(lambda: world.folders.config_file.read_text() != before)

    world.configure("# mine\n")
    async with opened() as person:
        await person.press("comma")
        await choose("stance", "j", "j")
        await choose("prompt gate", "j")
        await choose("ai-tell", "k")
        await choose("git-clean", "j")
        settings = person.gate.configs.user().settings
        assert (settings.stance, settings.prompts.mode) == ("careful", "balanced")
        assert (settings.guards.enabled, settings.levels["git-clean"]) == ({"ai-tell"}, "deny")
        assert "# mine" in world.folders.config_file.read_text()
