from bouncer.core.redaction.term_store import stores_for


def standings(world):
    stores = stores_for(str(world.project), world.folders)
    return [(s.scope, e.term, e.status) for s in stores for e in s.entries().values()]


async def test_the_person_answers_a_proposal_and_keeps_the_terms(opened, world):
    world.commit({"a": ""})
    async with opened() as person:
        await person.reply(world.bash("bouncer terms ask '[b]Zorblax'"))
        await person.sees("proposed a term")
        await person.press("T")
        await person.sees("? proposed  [b]Zorblax")
        await person.press("b")
        await person.sees("blocked   [b]Zorblax")
        assert (await person.decision(world.bash("echo '[B]zorblax' > a")))[0] == "deny"
        await person.sees("~/project")
        await person.press("B")
        await person.until(lambda: standings(world) == [("global", "[b]Zorblax", "block")])
        await person.sees("every repository with a remote")
        await person.sees_no("~/project")  # a redraw in the middle of the move shows both rows
        await person.approves("x")
        await person.sees("None yet")
        await person.press("n", *"abx")
        await person.sees("abx")
        await person.press("enter")
        await person.sees("blocked   abx")
        await person.approves("a")
        await person.until(lambda: standings(world) == [("repository", "abx", "allow")])


async def test_the_guards_view_shows_the_switch_the_set_and_what_was_flagged(opened, world):
    world.configure("[guards]\nepistemic = true\nai-tell = true")
    async with opened() as person:
        await person.reply(world.event("UserPromptSubmit", prompt="4.5.6"))
        await person.reply(world.event("Stop", last_assistant_message="It takes 12 ms."))
        call = world.payload(tool_name="Bash", tool_input={"command": "echo v1.2.3 > a.md"})
        await person.reply(world.send("PreToolUse", call, env={"BOUNCER_GUARDS_OFF": "ai-tell"}))
        await person.press("G")
        await person.sees("2 literals seen · 2 flagged")
        for words in ("version, in a.md", "in final answer", "by the agent's BOUNCER_GUARDS_OFF"):
            await person.sees(words)
