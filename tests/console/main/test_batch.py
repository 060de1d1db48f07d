"""Marking calls, and answering the marked ones together."""

PUBLISH = "npm publish"


async def test_one_answer_covers_the_marked_calls_and_none_that_came_later(opened, world):
    world.commit({"old/a.py": "a\n", "old/deep/b.py": "b\n"})
    world.write({"old/deep/notes.txt": "mine\n"})
    async with opened() as person:
        outer, inner = await person.queued("rm -rf old"), await person.queued("rm -rf old/deep")
        await person.queued(PUBLISH)
        leaver = await person.queued("rm -rf old/a.py old")
        await person.press("m")
        await person.sees("3 marked")
        await person.queued("rm -rf ./old")
        await person.approves("e")
        await person.sees("An edit is for one call")
        await person.approves("a")
        await person.sees(
            "The whole batch: deletes 3 files (9 B); 1 holds work that git cannot restore"
        )
        await person.sees("Each can be undone")
        person.app.say("A message that would cover a call")
        leaver.process.kill()
        for text in ("Dropped 1 marked call", "2 of 2", "$ rm -rf old/deep"):
            await person.sees(text)
        await person.press("y")
        await person.sees("y was ignored")
        assert not any(toast.region for toast in person.app.screen.query("Toast"))
        promised = []
        person.gate.undo.promise = lambda call_id, preview: promised.append(preview.headline[:15])
        await person.approves("y")
        assert [(await person.decision(hook))[0] for hook in (outer, inner)] == ["allow"] * 2
        assert promised[:2] == ["Deletes 3 files", "Deletes 2 files"]
        assert await person.waiting() == [PUBLISH, "rm -rf ./old"]


async def test_each_other_answer_goes_to_every_marked_call(opened, world):
    async with opened() as person:

        async def mark_two():
            hooks = [await person.queued(PUBLISH), await person.queued(PUBLISH)]
            await person.press("space", "j", "space")
            return hooks

        hooks = await mark_two()
        await person.press("r")
        await person.types("not yet\r")
        await person.confirms("2 of 2 cannot be undone")
        for hook in hooks:
            assert "Their reason: not yet" in (await person.decision(hook))[1]
        for key in "xs":
            hooks = await mark_two()
            await person.approves(key)
            await person.confirms("2 of 2 cannot be undone")
            for hook in hooks:
                await person.reply(hook)
        await person.reply(world.bash(PUBLISH))
        by_person = [(outcome, "person") for outcome in ("blocked", "stopped", "allowed")]
        assert await person.outcomes() == [
            *sorted(by_person * 2, key=by_person.index),
            ("allowed", "session"),
        ]


async def test_neither_prose_nor_a_mark_that_leaves_nor_an_unseen_row_lets_a_key_approve(opened):
    long = PUBLISH + "".join(f"\necho {number}" for number in range(30))
    async with opened(size=(60, 24)) as person:
        leaver = await person.queued("git stash drop")
        await person.queued(long)
        for first in ("space", "m"):
            await person.approves(first)
            await person.press("a")
            await person.sees("a was ignored")
        await person.press("space", "j")
        await person.looks()
        leaver.process.kill()
        await person.sees("Dropped 1 marked call")
        await person.press("a", "space", "escape", "escape")
        await person.sees("Esc was ignored")

        await person.press("space")
        await person.approves("a")
        await person.sees("more rows, PgDn")
        await person.press("end")
        await person.sees("echo 29")
        await person.approves("y")
        await person.sees("until you have seen every row")
        assert await person.waiting() == [long]
        await person.press("pagedown")
        await person.sees_no("more row")
        await person.approves("y")
        await person.sees("all quiet")
        assert (await person.outcomes())[-1] == ("allowed", "person")
