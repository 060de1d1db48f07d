"""Seeded random turns, each of which must be rewound byte for byte. `REWIND_SEEDS` adds seeds."""

import random
from contextlib import ExitStack

import pytest

from tests.support.project_state import assert_state, changed, changes, state_of
from tests.support.random_turns import SEEDS, Editor, Story
from tests.support.turns import listed_turns, rewind


def play(story):
    for _ in range(3):
        for _ in range(story.chance.randint(1, 2)):
            story.play_turn()
        story.rewind_somehow()
        story.let_person_work()
    while story.calls:
        story.rewind_newest()


@pytest.mark.parametrize("seed", range(2 * SEEDS))
def test_each_rewind_restores_the_start_and_keeps_the_persons_work(served, agent, seed):
    play(Story(served, agent, seed))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_so_it_does_in_a_project_with_no_git(served, agent, seed):
    play(Story(served, agent, f"no git {seed}", has_git=False))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_of_two_sessions_in_one_folder_each_is_rewound_alone(served, agent, other_agent, seed):
    """Their turns overlap, and at times a whole call of one falls within a call of the other."""
    chance = random.Random(seed)
    served.commit({"one/a.txt": "a", "two/b.txt": "b"})
    editors = {
        agent: Editor(served.project / "one", chance),
        other_agent: Editor(served.project / "two", chance),
    }
    start = state_of(served)
    with agent.turn("one"), other_agent.turn("two"):
        for number in range(6):
            outer, inner = chance.sample(list(editors), 2)
            with ExitStack() as call:
                call.enter_context(outer.opaque())
                editors[outer].change(3)
                is_nested = number % 2 == 1
                if not is_nested:
                    call.close()
                with inner.opaque():
                    editors[inner].change(3)
                inner.write(editors[inner].folder / f"written-{number}", "text")
                if is_nested:
                    editors[outer].change(3)
    end, turns = state_of(served), listed_turns(served)

    first, second = chance.sample(["one", "two"], 2)
    assert {name.split("/")[0] for name in turns[first]["files"]} == {first}
    taken_back = {k: value for k, value in changes(end, start).items() if k.name.startswith(first)}
    shown = rewind(served, turns[first]["id"])
    assert_state(served, changed(end, taken_back), shown)
    shown = rewind(served, turns[second]["id"])
    assert_state(served, start, shown)
