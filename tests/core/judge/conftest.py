import pytest

from bouncer.core.calls import Mode
from bouncer.core.gate.service import open_service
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
        async with open_service(world.folders, is_attended=True, mode=Mode.AUTO) as service:
            yield Agent(world, service.gate)
