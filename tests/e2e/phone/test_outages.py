"""A server that is down, slow, full or small."""

import signal

import pytest

from bouncer.core.phone import ntfy as client
from bouncer.core.phone import pairing
from tests.support.ntfy import labels_of
from tests.support.prompting import ASKS
from tests.support.waiting import eventually


async def state_is(agent, words):
    await eventually(lambda: agent.state.phone.words == words)
    assert agent.services.presence.has_phone == (words == "phone")
    assert agent.state.phone.is_problem == (words != "phone")


@pytest.mark.parametrize("options", [{}, {"cache_file": ""}], ids=["kept", "lost"])
async def test_a_tap_after_a_restart_is_heard_though_the_gate_was_not_back(ntfy, paired, options):
    ntfy.start(**options)
    async with paired() as (agent, app):
        uses = [agent.bash(line) for line in ("npm publish", "git push -f")]
        assert [await use.send() for use in uses] == [ASKS, ASKS]
        first, second = await app.shows("npm publish"), await app.shows("git push -f")
        app.tap(first, "Deny")
        assert await uses[0].decision() == "deny"
        ntfy.stop()
        await state_is(agent, "phone: reconnecting")
        ntfy.start(**options)  # neither this nor the tap lets the gate's loop run
        app.tap(second, "Allow")
        assert await uses[1].decision() == "allow"
        await state_is(agent, "phone")


async def test_what_still_waits_is_sent_once_the_server_is_back(ntfy, paired):
    ntfy.start().stop()
    async with paired(state="phone: reconnecting") as (agent, app):
        answered, waiting = agent.bash("npm publish"), agent.bash("git push -f")
        assert [await answered.send(), await waiting.send()] == [ASKS, ASKS]
        agent.controls.allow(answered.ask)
        assert await answered.decision() == "allow"
        ntfy.start()
        app.tap(await app.shows("git push -f"), "Allow")
        assert await waiting.decision() == "allow"
        await app.is_cleared()
        assert [event["event"] for event in app.events()] == ["message", "message_delete"]


async def test_a_frozen_server_delays_no_verdict_and_its_silence_is_noticed(
    world, ntfy, paired, monkeypatch
):
    async with paired() as (agent, app):
        ntfy.process.send_signal(signal.SIGSTOP)
        use = agent.bash("git push -f")
        assert await use.send() == ASKS
        assert await agent.bash("sudo ls").send() == "deny"
        agent.controls.allow(use.ask)
        assert await use.decision() == "allow"
        ntfy.process.send_signal(signal.SIGCONT)
        await app.is_cleared()
    monkeypatch.setattr(client, "SILENCE_SECONDS", 0.2)
    async with client.connect(pairing.load(world.folders)) as connection:
        with pytest.raises(client.NtfyError, match="ReadTimeout") as raised:
            await connection.listen("none", lambda event: None)
    assert raised.value.fault is client.Fault.UNREACHABLE


async def test_a_rate_limit_is_shown_and_outlasted(ntfy, paired):
    ntfy.start(visitor_request_limit_burst=1, visitor_request_limit_replenish="1h")
    async with paired("after = 0") as (agent, app):
        app.events()  # uses up the one request
        answered, waiting = agent.bash("npm publish"), agent.bash("git push -f")
        assert [await answered.send(), await waiting.send()] == [ASKS, ASKS]
        await state_is(agent, "phone: rate-limited")
        (notice,) = agent.controls.take_notices()
        assert "429" in notice.text and app.topic not in notice.text
        agent.controls.deny(answered.ask)
        assert await answered.decision() == "deny"
        ntfy.stop()
        ntfy.start()
        await app.shows("git push -f")
        await state_is(agent, "phone")


@pytest.mark.parametrize("takes_files", [False, True])
async def test_a_server_with_a_lower_limit_gets_no_allow_for_a_cut_call(ntfy, paired, takes_files):
    files = {"attachment_cache_dir": ntfy.folder / "files", "base_url": ntfy.url}
    ntfy.start(message_size_limit=1024, **(files if takes_files else {}))
    async with paired() as (agent, app):
        use = agent.bash("git push -f # " + "x" * 1100)
        assert await use.send() == ASKS
        message = await app.shows("too long")
        assert app.showing() == [message]
        assert labels_of(message) == ["Deny"]
        app.tap(message, "Deny")
        assert await use.decision() == "deny"
