"""Moving keys with `[keys]` in the config."""

import pytest

from bouncer.console.keys.bindings import (
    bindings_of,
    resolve_keymap,
)
from bouncer.console.main.screen import MainScreen

CLEAN = "git clean -fdx"


async def test_a_moved_key_is_shown_and_guarded_in_its_new_place(opened, world):
    world.configure('[keys]\nallow = "y"\ndeny = "c"\ndney = "z"\n')
    async with opened() as person:
        hook = await person.queued(CLEAN)
        for text in ("y allow", "c deny", "did you mean `deny`?"):
            await person.sees(text)
        assert "c changes" not in person.screen()
        await person.approves("a")
        await person.press("y")
        await person.sees("y was ignored")
        assert await person.waiting() == [CLEAN]
        await person.press("question_mark")
        await person.sees("y  Allow it, once")
        await person.press("escape")
        await person.approves("y")
        assert (await person.decision(hook))[0] == "allow"
        hook = await person.queued(CLEAN)
        await person.press("c")
        assert (await person.decision(hook))[0] == "deny"


@pytest.mark.parametrize(
    ("wanted", "moved", "problem"),
    [
        ({"allow": "d", "deny": "a"}, {"allow": "d", "deny": "a"}, None),
        ({"Allow-For-Session": "F2, !"}, {"allow_for_session": "f2,exclamation_mark"}, None),
        ({"allow": "d"}, {}, "`deny` has that key"),
        ({"allow": "y", "stop": "y"}, {"allow": "y"}, "`allow` has that key"),
        ({"allow": "c", "deny": "U"}, {"allow": "c", "deny": "U"}, None),
        ({"changes": "a"}, {}, "`allow` has that key"),
        ({"allow": "control-y"}, {}, "is not a key"),
        ({"allow": ""}, {}, "is not a key"),
    ],
)
def test_a_bad_entry_of_keys_falls_back_alone(wanted, moved, problem):
    keymap, problems = resolve_keymap(wanted, [bindings_of(MainScreen)])
    assert keymap == moved
    assert [problem in each for each in problems.values()] == ([True] if problem else [])


def test_no_two_keys_of_the_main_screen_share_a_place():
    places = [each for binding in bindings_of(MainScreen) for each in binding.key.split(",")]
    assert len(places) == len(set(places))
