import pytest

from bouncer.core.calls import Mode
from bouncer.core.gate.gate import Gate
from bouncer.core.gate.running import open_gate
from bouncer.core.pipe.lock import Role, claim
from tests.support.hooks import Agent
from tests.support.model_server import ModelServer


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture
async def agent(world, server):
    """Before an attended gate in auto mode, whose one model is `a`."""
    world.configure(server.config("a"))
    with claim(world.folders.pipe, Role.CONSOLE):
        async with open_gate(world.folders, has_console=True) as service:
            await Gate(service.services).switch_mode(None, Mode.AUTO, "a test")
            yield Agent(world, service.services)
