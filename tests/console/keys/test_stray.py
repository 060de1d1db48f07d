"""A stray key never approves. The guard's clock moves only when a test moves it."""

import pytest
from textual import events
from textual._compositor import Compositor

from bouncer.console.keys.stray import BURST, WAIT, KeyGuard
from tests.support.console import ManualClock

PUBLISH = "npm publish"
CLEAN = "git clean -f"


def test_the_keys_open_once_the_call_has_been_in_view_for_the_whole_wait():
    clock = ManualClock()
    guard = KeyGuard(clock, on_change=lambda: None)
    guard.restart()
    clock.advance(2 * WAIT)
    assert not guard.is_open()
    guard.show()
    clock.advance(WAIT - BURST)
    too_soon = clock.time()
    assert not guard.is_open()
    clock.advance(2 * BURST)
    assert guard.is_open()
    assert not guard.is_open(at=too_soon)


async def test_a_key_that_comes_too_soon_is_ignored_visibly(opened):
    async with opened() as person:
        hook = await person.queued(PUBLISH)
        await person.looks()  # or a key is refused because the call is still being read
        await person.press("b")
        for key in "aspenYA":
            await person.press(key)
            await person.sees(f"{key} was ignored")
        assert await person.waiting() == [PUBLISH]
        assert person.app.screen is person.app.main
        await person.approves("a")
        assert (await person.decision(hook))[0] == "allow"


async def test_a_held_key_approves_one_call_and_not_the_next(opened):
    async with opened() as person:
        first = await person.queued(PUBLISH)
        await person.queued(CLEAN)
        await person.approves("a")
        assert (await person.decision(first))[0] == "allow"
        await person.sees(f"$ {CLEAN}")
        for _ in range(8):
            await person.press("a")
            person.clock.advance(WAIT / 2)
        assert await person.waiting() == [CLEAN]


@pytest.mark.parametrize(
    "disturb",
    [
        lambda person: person.app.post_message(events.AppFocus()),
        lambda person: person.pastes("b"),
        lambda person: person.app.post_message(events.Paste("a")),
    ],
    ids=["focus", "an unbound key", "a paste"],
)
async def test_a_disturbance_starts_the_wait_again(opened, disturb):
    async with opened() as person:
        await person.queued(PUBLISH)
        await person.looks()
        disturb(person)
        await person.settles()
        await person.press("a")
        assert await person.waiting() == [PUBLISH]


async def test_a_click_on_a_key_is_guarded_like_the_key(opened):
    async with opened() as person:
        await person.queued(PUBLISH)
        await person.looks()
        await person.press("b")
        await person.clicks("a allow")
        await person.sees("a was ignored")
        assert await person.waiting() == [PUBLISH]


async def test_a_dialog_that_any_key_opens_has_a_wait_of_its_own(opened, world):
    async with opened() as person:
        await person.approves("1")
        await person.sees("Connect Claude Code?")
        await person.press("y")
        await person.sees("y was ignored")
        await person.settles()
        assert not (world.home / ".claude").exists()


async def test_coming_back_to_the_pane_does_not_send_a_note_by_accident(opened):
    async with opened() as person:
        await person.queued(PUBLISH)
        await person.approves("n")
        await person.types("fine")
        person.app.post_message(events.AppFocus())
        person.pastes("\r")
        await person.sees("Enter was ignored")
        assert await person.waiting() == [PUBLISH]


@pytest.mark.parametrize("text", ["abs", "ja", "ks", "Yyb", "no\r", "pb\r", "Ab", "ha", "fa", "az"])
async def test_text_pasted_without_brackets_does_not_approve(opened, text):
    async with opened() as person:
        await person.queued(PUBLISH)
        await person.looks()
        person.pastes(text)
        assert await person.waiting() == [PUBLISH]
        assert person.app.screen is person.app.main


async def test_every_call_that_comes_into_view_gets_its_own_wait(opened, world):
    async with opened() as person:

        async def press_on_sight(command):
            await person.until(lambda: person.in_view() == command)
            assert not person.app.main.key_guard.is_open()
            await person.press("a")
            await person.looks()

        await person.looks()
        world.bash(PUBLISH)
        await press_on_sight(PUBLISH)
        second = await person.queued(CLEAN)
        await person.press("j")
        await press_on_sight(CLEAN)
        assert await person.waiting() == [PUBLISH, CLEAN]
        second.process.kill()
        await press_on_sight(PUBLISH)
        await person.sees("abandoned")
        assert await person.waiting() == [PUBLISH]


async def test_a_call_that_has_no_room_to_be_seen_cannot_be_approved(opened):
    async with opened(size=(60, 7)) as person:
        await person.queued(PUBLISH)
        await person.approves("a")
        await person.sees("too small")
        assert await person.waiting() == [PUBLISH]


async def test_an_answer_goes_to_the_call_that_was_in_view(opened):
    async with opened() as person:
        first, second = await person.queued(PUBLISH), await person.queued(CLEAN)
        await person.press("j")
        await person.queued("git stash drop")
        first.process.kill()
        await person.sees("bouncer  2 waiting")
        assert person.in_view() == CLEAN

        await person.press("r")
        second.process.kill()
        await person.until(lambda: len(person.gate.asks.waiting) == 1)
        await person.types("late\r")
        await person.sees("no longer waiting")
        assert await person.waiting() == ["git stash drop"]
        assert person.app.screen is person.app.main


async def test_a_call_is_drawn_and_its_keys_open_though_its_pane_is_sent_no_resize(
    opened, monkeypatch
):
    """Textual maps the screen early if a hidden widget changes, and then sees nothing new."""
    reflow = Compositor.reflow

    def reflow_after_an_early_map(compositor, *args):
        compositor._full_map_invalidated = True
        assert compositor.full_map
        return reflow(compositor, *args)

    async with opened() as person:
        monkeypatch.setattr(Compositor, "reflow", reflow_after_an_early_map)
        for command in (PUBLISH, CLEAN):
            hook = await person.queued(command)
            await person.looks()
            listing = person.app.main.query_one("#command")
            assert command in listing.render_lines(listing.size.region)[0].text
            await person.approves("a")
            assert (await person.decision(hook))[0] == "allow"
            await person.sees("all quiet")
