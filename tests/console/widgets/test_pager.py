import pytest

from bouncer.console.widgets import pager as pager_module
from bouncer.console.widgets.pager import Pager
from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.store.filters import LogFilter
from bouncer.core.store.log import open_log
from bouncer.core.store.search import LogSearch
from tests.support.records import call


@pytest.mark.parametrize("stride", [1, 3])
async def test_scrolling_passes_every_record_and_holds_few(tmp_path, monkeypatch, stride):
    monkeypatch.setattr(pager_module, "PAGE", 4)
    async with open_log(path := tmp_path / "log.db") as log:
        for _ in range(31):
            await log.commit(call(), SECRETS_ONLY)
    pager, seen = Pager(LogSearch(path, LogFilter())), []
    pager.fit(3)
    await pager.fill()
    for rows in [stride] * (30 // stride) + [-stride] * (30 // stride):
        pager.move(rows)
        await pager.fill()
        seen.append(pager.selected.seq)
        assert pager.selected in pager.in_view
        assert len(pager.records) <= 20
        assert pager.is_following == (pager.selected.seq == 31)
    assert seen == [*range(31 - stride, 1, -stride), *range(1, 32, stride)]
