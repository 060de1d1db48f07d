"""Coming back to what was missed. No call here is run."""

from bouncer.core.calls import Mode
from bouncer.core.session.presence import Away


async def test_missed_calls_are_previewed_and_then_allowed_once_or_dismissed(opened, world):
    world.write({"old/notes.txt": "the only copy"})
    async with opened(size=(50, 16)) as person:
        await person.reply(world.event("UserPromptSubmit", prompt="Tidy [/b] up"))
        person.app.controls.go_away(Away.REFUSE)
        for command in ("make && rm -r old", "npm publish", "git push -f", "sudo ls"):
            await person.reply(world.bash(command))
        person.app.controls.note_key()
        await person.press("w")
        for text in ("1 refused", "1 of 3", "Tidy [/b] up", "$ make && rm -r old", "you were away"):
            await person.sees(text)
        await person.sees("work that git cannot restore")
        screen = person.screen()
        assert screen.index("work that git cannot restore") < screen.index("▸ Deletes a folder")
        assert "compound-command" not in screen

        await person.press("pagedown")
        await person.sees("The rest of the line could add")
        await person.sees("$ make && rm -r old")

        person.app.screen.key_guard.restart()
        await person.press("a")
        await person.sees("too soon")
        await person.approves("a")
        await person.sees("$ npm publish")
        await person.press("d")
        await person.sees("d was ignored")
        await person.approves("d")
        await person.sees("$ git push -f")
        await person.approves("D")
        await person.sees("No missed call is left.")
        assert (await person.decision(world.bash("make && echo")))[0] is None
        await person.press("escape")
        await person.queued("npm publish")
        assert (await person.decision(world.bash("make && rm -r old")))[0] == "allow"


async def test_what_an_earlier_gate_missed_is_previewed_only_if_the_log_has_it_all(opened, world):
    world.configure("ask_timeout = 0.05")
    (world.home / ".bashrc").write_text("alias l=ls\n")
    (world.home / "old").mkdir()
    (world.home / "old/notes").write_text("text")
    write = {"file_path": str(world.home / ".bashrc"), "content": "echo hi"}
    async with opened() as person:
        await person.reply(world.event("UserPromptSubmit", prompt="Add an alias"))
        await person.reply(world.event("PreToolUse", tool_name="Write", tool_input=write))
        for command in ("rm -r ~/old", "kubectl delete namespace shop"):
            await person.reply(world.bash(command))
    async with opened(size=(150, 36), mode=Mode.YOLO) as person:
        await person.reply(world.bash("git push -f", session_id="s2"))
        await person.press("w")
        for text in ("so it has no preview", "Passed 1 by YOLO", "  git push -f"):
            await person.sees(text)
        await person.sees("You asked: Add an alias")
        assert "no change" not in person.screen()
        await person.press("j")
        await person.sees("Deletes 1 file")
        await person.press("j")
        await person.sees("$ kubectl")
        await person.sees("When it was missed: hits")


async def test_a_call_that_is_missed_again_is_shown_again(opened, world):
    tool = {"tool_name": "Bash", "tool_input": {"command": "aws s3 rb s3://shop --force"}}

    def send(profile):
        return world.send("PreToolUse", world.payload(**tool), env={"AWS_PROFILE": profile})

    async with opened() as person:
        await person.press("w")
        for profile in ("dev", "prod"):
            person.app.controls.go_away(Away.REFUSE)
            await person.reply(send(profile))
            await person.sees(f"profile {profile}")
        person.app.controls.note_key()
        retry = send("prod")
        await person.until(lambda: person.gate.asks.waiting)
        await person.approves("a")
        await person.sees("Its retry was waiting")
        assert (await person.decision(retry))[0] == "allow"
