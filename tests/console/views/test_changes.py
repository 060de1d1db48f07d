"""The changes view, over real checkpoints."""

from bouncer.console.widgets.file_list import FileList
from bouncer.console.widgets.turn_list import TurnList

START = {"plan.md": "mine\n", "data.csv": "1\n2\n", "app.py": "a\nb\n"}


def files(world):
    return {path.name: path.read_text() for path in world.project.iterdir() if path.is_file()}


async def test_a_file_a_call_and_a_turn_are_rewound_and_others_changes_stay(opened, world):
    world.write(START)
    async with opened() as person:
        await person.reply(world.event("UserPromptSubmit", prompt="Tidy up"))
        await person.agent_does("make format", {"app.py": "a\nc\nd\n"})
        world.write({"own.md": "by hand\n"})
        await person.agent_does("make data", {"plan.md": "theirs\n", "data.csv": None})
        await person.reply(world.event("Stop"))
        await person.sees("↺ 2 files +1 -3")
        await person.press("l")
        await person.sees("2 files +1 -3")
        await person.press("enter")
        await person.sees("Changed         2 files +1 -3")
        await person.press("escape", "escape")

        await person.press("c")
        for text in ("Tidy up", "3 files +3 -4", "◇ Changed by others", "2 - b", "r rewind turn"):
            await person.sees(text)
        await person.press("enter", "j")
        await person.sees("1 - 1")
        await person.press("r")
        await person.sees("Takes back what was done to data.csv")
        await person.press("y")
        await person.sees("y was ignored")
        assert "data.csv" not in files(world)
        await person.confirms("Rewind?")
        assert (files(world)["data.csv"], files(world)["plan.md"]) == ("1\n2\n", "theirs\n")
        await person.sees("partly rewound")

        await person.press("escape", "j", "j")
        await person.sees("r rewind call")
        await person.press("r")
        await person.confirms("Takes back the call `make format`")
        assert (files(world)["app.py"], files(world)["plan.md"]) == ("a\nb\n", "theirs\n")

        world.write({"plan.md": "theirs, and mine\n"})
        await person.types("kkr")  # faster than the list can report its moves
        for text in ("1 conflict with newer work", "which are kept", "own.md"):
            await person.sees(text)
        await person.confirms("Takes back the turn “Tidy up”")
        assert files(world) == START | {"own.md": "by hand\n"}


async def test_a_narrow_view_follows_sessions_and_projects_and_keeps_its_selection(opened, world):
    other = world.home / "other"
    other.mkdir()
    many = {f"src/{number:04}.txt": "x\n" for number in range(400)}
    odd = {"[b]\x1b]0;x\x07\n.txt": "[/b]\x1b[2J\n"}
    async with opened(size=(60, 24)) as person:
        await person.agent_takes_turn("Elsewhere", {}, session_id="s0", cwd=str(other))
        await person.sees("Elsewhere")
        await person.agent_takes_turn("First [/i]\x1b", {"make": many | odd})
        await person.sees("401 files")
        await person.press("j", "c")
        for text in (r"First [/i]\x1b", r"[b]\x1b]0;x\x07\n.txt", r"[/b]\x1b[2J", "1 of 401"):
            await person.sees(text)
        await person.press("j", "enter", "end")
        await person.sees("401 of 401")

        await person.agent_takes_turn("Second", {"make b": {"b": "b\n"}}, session_id="s2")
        turns = person.app.screen.query_one(TurnList)
        await person.until(lambda: turns.border_subtitle == "2 turns")
        assert turns.entry.title == "make"
        assert person.app.screen.query_one(FileList).file.name == "src/0399.txt"
        await person.press("escape")
        await person.sees("Second")

        await person.press("p", "j", "enter")
        await person.sees("Elsewhere")


async def test_what_is_not_protected_is_said_on_both_screens(opened, world):
    async with opened() as person:
        await person.agent_takes_turn("Hello", {}, cwd=str(world.home))
        await person.sees("○ Turns in ~ cannot be rewound")
        await person.press("c")
        await person.sees("No turn has been saved")
        await person.sees("it is the home folder")
