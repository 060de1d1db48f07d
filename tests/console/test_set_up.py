"""The first run, the settings, and the config under a running console."""

import pytest

from bouncer.console.keys import bindings as keys
from bouncer.console.main.screen import MainScreen

CLEAN = "git clean -fdx"

pytestmark = pytest.mark.usefixtures("short_wait")


async def test_an_empty_console_connects_an_agent_after_showing_the_change(opened, world):
    settings = world.home / ".claude/settings.json"
    settings.parent.mkdir()
    async with opened() as person:
        await person.sees("Claude Code  ○ found, not connected")
        await person.press("1")
        await person.sees('+  "hooks"')
        await person.press("n")
        assert not settings.exists()
        await person.clicks("1  Claude Code")
        await person.sees('+  "hooks"')
        await person.approves("y")
        await person.sees("Claude Code  ● connected")
        assert "PreToolUse" in settings.read_text()
        await person.reply(world.bash("ls"))
        await person.sees("heard just now")
        settings.unlink()
        person.app.main.query_one("Welcome").forget_agents()
        person.app.main.reload()
        await person.sees("Claude Code  ○ heard just now")
        await person.press("D")
        await person.sees("git-push-force")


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


async def test_a_projects_file_is_trusted_after_seeing_what_it_loosens(opened, world):
    world.write({".bouncer.toml": '[levels]\ngit-clean = "off"\n'})
    async with opened() as person:
        await person.queued(CLEAN)
        await person.sees("is not trusted: R reviews it")
        await person.press("R")
        await person.sees('levels.git-clean = "off"')
        await person.approves("y")
        await person.sees_no("is not trusted: R")
        assert (await person.decision(world.bash(CLEAN)))[0] is None
        world.write({".bouncer.toml": '[levels]\ngit-clean = "off"\npublish = "off"\n'})
        await person.sees("has changed: R reviews it")
        await person.queued(CLEAN)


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
        await choose("stance", "j")
        await choose("prompt gate", "j")
        await choose("ai-tell", "k")
        await choose("git-clean", "j")
        settings = person.gate.configs.user().settings
        assert (settings.stance, settings.prompts.mode) == ("careful", "balanced")
        assert (settings.guards.enabled, settings.levels["git-clean"]) == ({"ai-tell"}, "deny")
        assert "# mine" in world.folders.config_file.read_text()


async def test_a_moved_key_is_shown_and_guarded_in_its_new_place(opened, world):
    world.configure('[keys]\nallow = "y"\ndney = "z"\n')
    async with opened() as person:
        hook = await person.queued(CLEAN)
        for text in ("y allow", "did you mean `deny`?"):
            await person.sees(text)
        await person.approves("a")
        person.app.main.cancel_wait()
        await person.press("y")
        await person.sees("y was ignored")
        assert hook.is_waiting
        await person.press("question_mark")
        await person.sees("y  Allow it, once")
        await person.press("escape")
        await person.approves("y")
        assert (await person.decision(hook))[0] == "allow"


@pytest.mark.parametrize(
    ("wanted", "moved", "problem"),
    [
        ({"allow": "d", "deny": "a"}, {"allow": "d", "deny": "a"}, None),
        ({"Allow-For-Session": "F2, !"}, {"allow_for_session": "f2,exclamation_mark"}, None),
        ({"allow": "d"}, {}, "`deny` has that key"),
        ({"allow": "y", "stop": "y"}, {"allow": "y"}, "`allow` has that key"),
        ({"allow": "control-y"}, {}, "is not a key"),
        ({"allow": ""}, {}, "is not a key"),
    ],
)
def test_a_bad_entry_of_keys_falls_back_alone(wanted, moved, problem):
    keymap, problems = keys.keymap(wanted, [keys.bindings_of(MainScreen)])
    assert keymap == moved
    assert [problem in each for each in problems] == ([True] if problem else [])


def test_no_two_keys_of_the_main_screen_share_a_place():
    places = [each for binding in keys.bindings_of(MainScreen) for each in binding.key.split(",")]
    assert len(places) == len(set(places))
