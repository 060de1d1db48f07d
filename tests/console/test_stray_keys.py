import asyncio

from textual import events

from bouncer.console.keys.stray import WAIT


async def is_still_waiting(person, hook):
    await asyncio.sleep(0.1)
    return hook.is_waiting and person.app.screen is person.app.main


async def test_a_key_that_comes_too_soon_is_ignored_visibly(opened):
    async with opened() as person:
        hook = await person.queued("npm publish")
        await person.until(person.app.main.guard.is_open)  # or it is refused as still being read
        for key in "aspenYA":
            person.app.main.guard.restart()  # so that a slow machine is still too soon
            person.pastes(key)
            await person.sees(f"{key} was ignored")
        assert await is_still_waiting(person, hook)
        await person.approves("a")
        assert (await person.decision(hook))[0] == "allow"


async def test_a_held_key_approves_one_call_and_not_the_next(opened):
    async with opened() as person:
        first, second = await person.queued("npm publish"), await person.queued("git clean -f")
        await person.until(person.app.main.guard.is_open)
        for _ in range(int(2 * WAIT / 0.05)):
            person.pastes("a")
            await asyncio.sleep(0.05)
        assert (await person.decision(first))[0] == "allow"
        assert await is_still_waiting(person, second)


async def test_focus_an_unbound_key_and_a_paste_start_the_wait_again(opened):
    async with opened() as person:
        hook = await person.queued("npm publish")
        for disturbance in (events.AppFocus(), events.Key("z", "z"), events.Paste("a")):
            await person.until(person.app.main.guard.is_open)
            person.app.post_message(disturbance)
            person.pastes("a")
            assert await is_still_waiting(person, hook)


async def test_a_dialog_that_any_key_opens_has_a_wait_of_its_own(opened, world):
    async with opened() as person:
        await person.press("1")
        await person.sees("Connect Claude Code?")
        person.app.screen.guard.restart()  # so that a slow machine is still too soon
        person.pastes("y")
        await person.sees("y was ignored")
        assert not (world.home / ".claude").exists()


async def test_coming_back_to_the_pane_does_not_send_a_note_by_accident(opened):
    async with opened() as person:
        hook = await person.queued("npm publish")
        await person.approves("n")
        await person.types("fine")
        person.app.post_message(events.AppFocus())
        person.pastes("\r")
        await person.sees("Enter was ignored")
        assert hook.is_waiting


async def test_text_pasted_without_brackets_does_not_approve(opened):
    async with opened() as person:
        hook = await person.queued("npm publish")
        for text in ("abs", "ja", "ks", "Yyz", "no\r", "pz\r", "Az"):
            await person.until(person.app.main.guard.is_open)
            person.pastes(text)
            await person.pilot.pause(0.1)
            assert hook.is_waiting


async def test_every_call_that_comes_into_view_gets_its_own_wait(opened, world):
    async with opened() as person:
        guard = person.app.main.guard

        async def press_on_sight(command):
            await person.until(lambda: person.in_view() == command)
            assert not guard.is_open()
            await person.press("a")
            await person.until(guard.is_open)

        await person.until(guard.is_open)
        first = world.bash("npm publish")
        await press_on_sight("npm publish")
        second = await person.queued("git clean -f")
        person.pastes("j")
        await press_on_sight("git clean -f")
        assert second.is_waiting
        second.process.kill()
        await press_on_sight("npm publish")
        assert first.is_waiting


async def test_a_call_that_has_no_room_to_be_seen_cannot_be_approved(opened):
    async with opened(size=(60, 7)) as person:
        hook = await person.queued("npm publish")
        await person.approves("a")
        await person.sees("too small")
        assert hook.is_waiting


async def test_an_answer_goes_to_the_call_that_was_in_view(opened):
    async with opened() as person:
        first, second = await person.queued("npm publish"), await person.queued("git clean -f")
        await person.press("j")
        third = await person.queued("git stash drop")
        first.process.kill()
        await person.sees("bouncer  2 waiting")
        assert person.in_view() == "git clean -f"

        await person.press("r")
        second.process.kill()
        await person.until(lambda: len(person.gate.asks.waiting) == 1)
        await person.types("late\r")
        await person.sees("no longer waiting")
        assert await is_still_waiting(person, third)
