import pytest

from bouncer.core.store import pruning
from bouncer.core.store.log import open_log


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(pruning, "_PAUSE_SECONDS", 0)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "log.db"


@pytest.fixture
async def log(path):
    async with open_log(path) as log:
        yield log
