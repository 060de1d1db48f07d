"""From the agent's own prompts, through the log and `bouncer suggest`, to no more prompts."""

import json

from tests.support.prompting import prompting


async def test_a_rule_suggested_from_real_prompts_answers_the_next(world):
    def printed(*args):
        return json.loads(world.run(*args, "--json").stdout)

    async with prompting(world) as agent:
        for line in ("npm test", "npm test | tail -5", "cd . && npm test"):
            use = await agent.prompted(agent.bash(line))
            if line != "npm test":  # that one is allowed in the agent's own window
                agent.services.asks.answer(use.ask, use.ask.allowed())
                assert await use.decision() == "allow"
            await use.finish()
        stats, needs = printed("stats"), printed("replay", "--log")["needs_person"]
        assert await agent.asked() == stats["asked"] == stats["waits"]["count"] == 3
        assert (needs["without_autopilot"], needs["with_autopilot"]) == (3, 0)
        assert len(world.run("log", "project:.", "npm").stdout.splitlines()) == 3
        (suggestion,) = printed("suggest", "--yes")["suggestions"]
        assert (suggestion["title"], suggestion["saves"]) == ("npm test", 3)
        assert await agent.bash("npm test").send() == "allow"
        assert await agent.bash("npm test && make").send() is None
