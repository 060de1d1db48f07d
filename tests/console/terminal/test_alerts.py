"""The bell, and desktop notifications."""

import pytest

from bouncer.console.terminal.alerts import notification


async def test_the_bell_rings_as_the_config_says(opened, world):
    async def rings(bell, hook):
        person.app.preferences.bell, before = bell, len(bells)
        await person.reply(hook())
        await person.pilot.pause()
        return len(bells) > before

    async with opened() as person:
        bells = []
        person.app.bell = lambda: bells.append(1)
        for bell, heard in {
            "ask": (False, False),
            "turn": (True, False),
            "all": (True, True),
        }.items():
            at_the_end = await rings(bell, lambda: world.event("Stop"))
            assert (at_the_end, await rings(bell, lambda: world.bash("ls"))) == heard
        person.app.preferences.bell, before = "off", len(bells)
        await person.queued("npm publish")
        assert len(bells) == before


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
