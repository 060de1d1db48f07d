"""The settings view."""

import pytest

from bouncer.console.views.setting_entries import entries, seconds_in
from bouncer.core.errors import Problem
from bouncer.core.settings.root import Settings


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


async def test_a_search_leads_to_the_time_out_mirroring_and_the_judge(opened, world):
    async def finds(words, name):
        await person.press("slash")
        person.app.focused.value = words
        await person.press("enter")
        await person.until(lambda: person.app.focused is rows and rows.selected.name == name)

    world.configure('[phone]\ntopic = ["HUSH HUSH"]\nHUSHED = 1\n')
    async with opened() as person:
        await person.press("comma")
        await person.sees("`phone` has a")
        assert "HUSH" not in person.screen()
        rows = person.app.screen.query_one("Rows")
        await finds("timeout", "time-out")
        await person.approves("enter", "end", "enter")
        await person.sees("Such as 90 s")
        await person.types("2 h\r")
        await person.sees("120 min")
        await finds("own permission PROMPTS", "mirroring")
        await person.approves("enter", "j", "enter")
        await person.until(lambda: not person.gate.configs.user().settings.mirror_prompts)
        assert person.gate.configs.user().settings.ask_timeout == 7200
        await finds("judge", "judge")
        await person.approves("enter")
        await person.sees("Models and providers")
        await person.press("escape", "escape")
        await person.sees("epistemic")


def test_every_entry_has_a_sentence():
    assert [each.name for each in entries(Settings(), "", ()) if not each.about.endswith(".")] == []


def test_a_time_is_read_in_its_unit_and_must_fit_the_hooks_deadline():
    assert list(map(seconds_in, ["90", "90 s", "1.5m", "20 min", "2H"])) == [90, 90, 90, 1200, 7200]
    for words in ("", "0", "-5", "soon", "24 h", "inf"):
        with pytest.raises(Problem):
            seconds_in(words)


async def test_paging_in_a_pane_with_no_room_does_nothing(opened):
    async with opened(size=(50, 6)) as person:
        await person.press("comma", "pagedown", "pageup")
        await person.sees("Settings")
