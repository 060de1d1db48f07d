from contextlib import asynccontextmanager

import pytest

from bouncer.core.gate import phone_switch
from bouncer.core.phone import backoff, link, messages, pairing
from tests.support.ntfy import App, NtfyServer
from tests.support.prompting import prompting
from tests.support.waiting import SECONDS, eventually


@pytest.fixture
def ntfy(world):
    """A server that is not started yet."""
    server = NtfyServer(world.root / "ntfy")
    yield server
    server.close()


@pytest.fixture
def paired(world, ntfy, monkeypatch):
    """Open a gate with a phone, and yield the agent and the app. No call of the agent's is run."""
    monkeypatch.setattr(phone_switch, "CHECK_SECONDS", 0.02)
    monkeypatch.setattr(backoff, "FIRST_SECONDS", 0.02)
    monkeypatch.setattr(link, "_CLOSING_SECONDS", SECONDS)  # so that a busy machine loses nothing
    monkeypatch.setattr(messages, "_PREVIEW_SECONDS", SECONDS)

    @asynccontextmanager
    async def open_gate(phone="after = 0\nanswers = true", config="", user=None, state="phone"):
        if not pairing.load(world.folders):
            pairing.save(pairing.Pairing.new(ntfy.url), world.folders)
        if not ntfy.process:
            ntfy.start()
        async with prompting(world, f"{config}\n[phone]\n{phone}") as agent:
            await eventually(lambda: agent.state.phone and agent.state.phone.words == state)
            yield agent, App(ntfy, pairing.load(world.folders).ask_topic, user)

    return open_gate
