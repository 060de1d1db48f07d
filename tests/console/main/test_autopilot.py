"""Choosing autopilot, and seeing that it is on."""

import pytest

from bouncer.console.main.autopilot import HANDFUL
from bouncer.core.config.autopilot import AutopilotChoice, claim_mention

BOTH = "approve_unmatched = true\npass_recoverable = true\n"


@pytest.mark.parametrize(
    ("before", "choice", "after"),
    [
        ("# mine\n", AutopilotChoice(True), '# mine\nstance = "autopilot"\n'),
        ("pass-recoverable = false\n", AutopilotChoice(True), 'stance = "autopilot"\n'),
        ('stance = "careful"\n', AutopilotChoice(True), f'stance = "careful"\n{BOTH}'),
        ('stance = "ci"\n', AutopilotChoice(True, replaces_stance=True), 'stance = "autopilot"\n'),
        (f'stance = "autopilot"\n{BOTH}', AutopilotChoice(False), 'stance = "balanced"\n'),
        (f'stance = "careful"\n{BOTH}', AutopilotChoice(False), 'stance = "careful"\n'),
    ],
)
def test_the_choice_takes_effect_whatever_the_config_said(world, before, choice, after):
    world.configure(before)
    choice.accept(world.folders)
    assert world.folders.config_file.read_text() == after


async def test_it_is_mentioned_once_chosen_in_the_settings_and_shown_in_the_header(opened, world):
    async with opened(size=(50, 16)) as person:
        person.gate.sessions.prompts_allowed = HANDFUL
        await person.reply(world.bash("ls"))
        await person.sees("Autopilot would have answered 5 prompts")
        assert not claim_mention(world.folders)
        person.clock.advance(61)
        await person.reply(world.bash("pwd"))
        await person.sees_no("Autopilot would")

        await person.press("comma")
        await person.sees("time-out")
        await person.approves("j", "enter")
        await person.confirms("harm outside the project")
        assert world.folders.config_file.read_text() == 'stance = "autopilot"\n'
        await person.press("escape")
        await person.until(lambda: person.screen().split("\n")[0].endswith(" autopilot "))
        world.configure('stance = "autopilot"\nundo.checkpoints = false')
        for text in ("autopilot: paused", "undo.checkpoints is false"):
            await person.sees(text)
