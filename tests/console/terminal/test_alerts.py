"""The bell, and desktop notifications."""

import pytest

from bouncer.console.terminal.alerts import notification


@pytest.mark.parametrize(
    ("bell", "rings_for"),
    [("off", []), ("ask", ["ask"]), ("turn", ["turn", "ask"]), ("all", ["turn", "call", "ask"])],
)
async def test_the_bell_rings_as_the_config_says(opened, world, bell, rings_for):
    world.configure(f'bell = "{bell}"')
    async with opened() as person:
        events = {
            "turn": lambda: person.reply(world.event("Stop")),
            "call": lambda: person.reply(world.bash("ls")),
            "ask": lambda: person.queued("npm publish"),
        }
        rung = []
        for name, happen in events.items():
            person.app.bell = lambda name=name: rung.append(name)
            await happen()
            await person.settles()
        assert list(dict.fromkeys(rung)) == rings_for


@pytest.mark.parametrize(
    ("environment", "sequence"),
    [
        ({}, "\x1b]9;bouncer: a,\\x07\x1b\\"),
        ({"TERM": "xterm-kitty"}, "\x1b]99;;bouncer: a,\\x07\x1b\\"),
        ({"TERM": "foot"}, "\x1b]777;notify;bouncer;a,\\x07\x1b\\"),
        ({"TMUX": "1"}, "\x1bPtmux;\x1b\x1b]9;bouncer: a,\\x07\x1b\x1b\\\x1b\\"),
    ],
)
def test_a_notification_suits_the_terminal(environment, sequence):
    assert notification("a;\x07", environment) == sequence
