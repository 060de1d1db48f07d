import pytest

from bouncer.core.calls import Mode
from tests.support.hooks import RISKY
from tests.support.model_server import ModelServer, classified, error, held, says


@pytest.fixture
def server(world):
    with ModelServer() as server:
        world.configure(server.config("down", "a", jev=""))
        server.script["down"] = [error(503, "Busy [/b]")]
        server.script["jev"] = [
            classified(
                safety={"safe": 0.4, "unsafe": 0.6},
                effect={"destructive": 1},
                user_intent={"not_mentioned": 1},
                created=0.25,
                risky_target=0,
            )
        ]
        yield server


async def test_the_pane_follows_the_judge_and_keys_show_its_request_and_status(opened, server):
    server.script["a"] = [reply := held(says("ask", "Is [/main] shared?\x1b[2J"))]
    async with opened(mode=Mode.AUTO) as person:
        person.world.bash(RISKY)
        await person.sees("THINKING  local/a")
        reply.released.set()
        await person.sees(r"Is [/main] shared?\x1b[2J")
        for text in ("ASK  local/a", "allow 0.25, deny 0.75", "local/down: HTTP 503: Busy [/b]"):
            await person.sees(text)

        await person.press("i")
        await person.sees(server.received[-1].asked.splitlines()[-1])
        await person.press("tab", "c")
        await person.sees("To fast/jev · 1 of 3")
        assert person.app.clipboard == server.received[0].text

        await person.press("escape", "J")
        await person.sees("auto is on for all sessions")
        await person.sees("local/down: HTTP 503")


async def test_a_allows_the_call_and_o_overrules_the_judges_deny(opened, server):
    server.script["a"] = [says("deny", "Not asked for.")]
    async with opened() as person:
        hook = await person.queued("npm publish")
        await person.approves("A")
        assert (await person.decision(hook))[0] == "allow"
        await person.sees("AUTO")
        assert (await person.decision(person.world.bash(RISKY)))[0] == "deny"
        await person.sees("blocked by the judge")
        await person.reply(person.world.event("UserPromptSubmit", prompt="Tidy.", session_id="s2"))
        for text in ("Not asked for.", "Tidy."):
            await person.sees(text)
        await person.press("j")
        await person.sees("AUTO: 1 other session")
        await person.sees_no("Not asked for.")
        await person.press("k")
        await person.press("tab")
        await person.approves("o")
        await person.sees("overruled")
        assert (await person.decision(person.world.bash(RISKY)))[0] == "allow"
        assert server.models_asked.count("a") == 1
