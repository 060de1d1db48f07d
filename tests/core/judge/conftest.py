import pytest

from tests.support.hooks import agent_in_auto_mode


@pytest.fixture
async def agent(world, server):
    async with agent_in_auto_mode(world, server) as agent:
        yield agent
