"""What the main screen shows, and how one gets around it."""

from bouncer.console.views.registry import VIEWS
from bouncer.console.widgets.history import PAGE
from bouncer.core.calls import Outcome, Session, UserPrompt, Verdict
from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.store import records
from tests.support import records as samples

HOSTILE = "[/tmp] ${x[i]} \x1b]0;x\x07 \u202e 漢字 🎉"
SPELLED = "[/tmp] ${x[i]} \\x1b]0;x\\x07 \\u202e 漢字 🎉"
NEVER_SHOWN = {"\x1b", "\x07", "\u202e"}


async def test_a_long_call_is_shown_whole_and_hides_no_match_at_any_size(opened):
    lines = [f"# line {number}" for number in range(5_000)]
    async with opened(size=(200, 60)) as person:
        command = "\n".join([*lines, " " * 500 + "npm publish", *[""] * 900, "git clean -f # end"])
        hook = await person.queued(command)
        for size in ((200, 60), (80, 24), (50, 16)):
            await person.pilot.resize_terminal(*size)
            for text in ("# line 0", "▸ Publishes", "▸ Deletes untracked", "a allow", "PgDn"):
                await person.sees(text)
        await person.press("pagedown")
        await person.sees_no("# line 0")
        await person.press("pageup")
        await person.sees("# line 0")
        person.app.main.query_one("#command").scroll_end(animate=False)
        await person.sees("# end")
        await person.approves("a")
        assert (await person.decision(hook))[0] == "allow"


async def test_outside_text_stays_text_in_every_view_and_dialog(opened, world):
    folder = world.project / "[b]\x1b\u202e"
    folder.mkdir()
    who = {"cwd": str(folder), "session_id": "[/]\x1b\u202e", "agent_type": "[/]\x1b"}
    async with opened(size=(150, 30)) as person:
        await person.reply(world.event("UserPromptSubmit", prompt=f"Print {HOSTILE}", **who))
        for number, answer in enumerate((["s"], ["p", "enter"], [])):
            await person.queued(f"echo '{HOSTILE}' {number}; npm publish", **who)
            if answer:
                await person.approves(*answer)
                await person.sees("all quiet")
        await person.sees(f"$ echo '{SPELLED}' 2")
        await person.sees(f"You asked: Print {SPELLED}")
        for key in ("e", "p", "n", "r", "Y", *(view.key for view in VIEWS.values())):
            await person.approves(key)
            screen = person.app.screen
            assert screen is not person.app.main, key
            if key in ("S", "P", "e", "p", "n", "r"):
                await person.sees(SPELLED)
            elif hasattr(screen, "load"):
                await screen.load()
                await person.pilot.pause()
            assert not NEVER_SHOWN & set(person.screen()), key
            await person.press("escape")


async def test_the_history_has_every_call_and_opens_a_record(opened, world):
    async with opened() as person:
        for number in range(PAGE + 5):
            session = Session("claude", "s1")
            await person.gate.log.commit(
                samples.call(f"echo {number}.", session=session), SECRETS_ONLY
            )
        for command, ending in (("true", "PostToolUse"), ("false", "PostToolUseFailure")):
            await person.reply(world.bash(command, tool_use_id=command))
            await person.reply(world.bash(command, ending, tool_use_id=command))
        await person.reply(world.bash("sudo ls"))
        prompt = records.of_prompt("p", UserPrompt(session, "/", "use my key"))
        await person.gate.log.commit(
            prompt.settled(Verdict(Outcome.BLOCKED, reason="A secret.")), SECRETS_ONLY
        )
        person.app.main.reload()
        for text in (" ran ", " failed ", "blocked by a rule · privilege", "blocked · A secret."):
            await person.sees(text)
        await person.press("j", "j", "down", "k", "enter")
        await person.sees("No part of the line ran")
        await person.press("escape")
        while "echo 0." not in person.screen():
            await person.press("pagedown")

        hook = await person.queued("npm publish")
        await person.press("tab", "escape")
        assert await person.waiting() == ["npm publish"]
        await person.approves("escape")
        assert (await person.decision(hook))[0] == "deny"


async def test_a_prompt_from_before_the_console_opened_is_shown(opened, world):
    world.event("UserPromptSubmit", prompt="Release version 2.1 of the parser.").reply()
    async with opened(size=(50, 16)) as person:
        await person.queued("npm publish")
        await person.sees("You asked: Release version 2.1")
        await person.press("S", "escape")
        await person.press("escape")
        await person.sees("Esc was ignored")
        assert await person.waiting() == ["npm publish"]


async def test_a_blocked_prompt_is_not_shown_as_what_was_asked(opened, world):
    world.configure('[prompts]\nmode = "balanced"')
    async with opened() as person:
        await person.reply(world.event("UserPromptSubmit", prompt="Release version 2.1 of app.py."))
        secret = "Use the key " + "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8bC0eF2hJ4"
        blocked = await person.reply(world.event("UserPromptSubmit", prompt=secret))
        assert blocked["decision"] == "block"
        await person.queued("npm publish")
        await person.sees("You asked: Release version 2.1")


async def test_the_mouse_and_the_palette(opened):
    async with opened() as person:
        await person.queued("npm publish")
        second = await person.queued("git clean -f")
        await person.clicks("claude  git clean")
        await person.sees("$ git clean -f")
        await person.looks()
        await person.clicks("a allow")
        assert (await person.decision(second))[0] == "allow"
        assert await person.waiting() == ["npm publish"]

        offered = [command.title for command in person.app.get_system_commands(person.app.main)]
        assert {view.summary for view in VIEWS.values()} < set(offered)
        assert not [title for title in offered if title.startswith("Allow")]
        await person.press("ctrl+p")
        await person.types("revoke what")
        await person.sees("Key: P")
        await person.press("enter")
        await person.sees("Remembered approvals")
