import pytest

from tests.guards.agent import open_agent


@pytest.fixture
async def agent(world):
    async with open_agent(world) as agent:
        yield agent
