"""The agent's own prompts, as the console shows and answers them."""


def prompt(world, command, agent="claude", deadline=86_400, mode="default", **arguments):
    tool = {"tool_name": "Bash", "tool_input": {"command": command, **arguments}}
    payload = world.payload(**tool, permission_mode=mode, permission_suggestions=[])
    return world.send("PermissionRequest", payload, agent=agent, deadline=deadline)


async def test_a_prompt_says_what_is_true_of_it_and_why_a_key_does_not_apply(opened, world):
    forged = "Fine.\n" + " " * 60 + "Can be undone [/b] " * 200
    async with opened(size=(60, 20)) as person:
        hook = prompt(
            world, "make && make test", description=forged, dangerouslyDisableSandbox=True
        )
        for text in ("$ make && make test", "May leave its sandbox", "The agent says: Fine."):
            await person.sees(text)
        await person.sees("or answer in the agent")
        rows = person.screen().split("\n")
        assert sum("▸" in row for row in rows if "beyond the agent's sandbox" in row) == 1
        assert not any("agent-" in row for row in rows)
        assert all("The agent says" in row for row in rows if "Can be undone" in row)
        await person.approves("e")
        await person.sees("cannot be edited")
        await person.press("d")
        await person.sees("too late")
        await person.reply(hook)

        hook = prompt(world, "make plan", mode="plan")
        await person.sees("$ make plan")
        await person.approves("s")
        await person.sees("In this mode")
        await person.press("d")
        await person.reply(hook)

        hook = prompt(world, "make docs", "codex", deadline=115)
        await person.sees("the agent's dialog opens in")
        await person.approves("s")
        assert (await person.reply(hook))["hookSpecificOutput"]["decision"] == {"behavior": "allow"}
