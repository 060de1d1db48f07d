"""What the log says that a session runs under."""

import json

from bouncer.core.calls import Mode
from bouncer.core.gate.gate import Gate
from tests.support.prompting import prompting


async def test_a_sessions_records_hold_its_mode_and_the_level_of_every_rule(world):
    async with prompting(world, '[levels]\npublish = "off"') as agent:
        await Gate(agent.services).switch_mode(None, Mode.YOLO, "a test")
        await agent.tell("SessionStart", source="startup")
        listed = json.loads(world.run("rules", "--json").stdout)
        world.configure("never_ask = true")
        await agent.bash("ls").send()
        (start,), (reload,) = (
            await agent.records("type:session"),
            await agent.records("type:config"),
        )
    assert (start["mode"], reload["mode"]) == ("yolo", "yolo")
    assert start["levels"] == {rule["rule"]: rule["level"] for rule in listed}
    assert (start["levels"]["publish"], start["levels"]["git-clean"]) == ("off", "ask")
    assert (reload["levels"]["publish"], reload["levels"]["git-clean"]) == ("deny", "deny")
