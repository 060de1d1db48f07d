import asyncio

import pytest

from bouncer.core.gate.services import build_services
from bouncer.core.session.changes import Changes
from bouncer.core.session.notices import Notices
from bouncer.core.store.log import open_log
from tests.support.model_server import ModelServer
from tests.support.prompts import User


@pytest.fixture
async def user(world, monkeypatch):
    monkeypatch.setenv("SSH_CONNECTION", "remote")  # keeps it off a Mac's real clipboard
    world.folders.data.mkdir(exist_ok=True)
    async with open_log(world.folders.log) as log:
        gate = build_services(world.folders, log, Notices(Changes()), has_console=False)
        yield User(world, gate)
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})  # git reads ahead
        await gate.judge.close()


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server
