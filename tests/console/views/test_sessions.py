"""The sessions view."""

from bouncer.core.calls import Session

PUSH = "git push --force"


async def test_the_sessions_view_switches_modes_and_revokes_allows(opened, world):
    async with opened() as person:
        hook = await person.queued(PUSH)
        await person.approves("s")
        await person.reply(hook)
        payload = world.payload(session_id="s2", prompt="Tidy up the docs folder, please.")
        await person.reply(
            world.send("UserPromptSubmit", payload, env={"BOUNCER_GUARDS_OFF": "ai-tell"})
        )
        await person.sees("Tidy up the docs")
        await person.press("j")
        await person.sees("BOUNCER_GUARDS_OFF switches off ai-tell")
        await person.press("S")
        await person.sees("switched off: ai-tell")
        await person.press("k")
        await person.sees("1 call · 1 asked")
        await person.approves("Y", "y")
        await person.until(lambda: person.gate.modes.in_yolo == [Session("claude", "s1")])
        await person.approves("Y")
        await person.until(lambda: not person.gate.modes.in_yolo)
        await person.sees(PUSH)
        await person.approves("tab", "x")
        await person.sees("Nothing yet")
        await person.press("enter")
        await person.sees("History · project · claude")
        await person.queued(PUSH)
