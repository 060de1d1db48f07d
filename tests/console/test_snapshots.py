"""How each screen looks. After a change that is meant, run pytest with --snapshot-update."""

from datetime import datetime
from functools import partial
from zoneinfo import ZoneInfo

import pytest
import time_machine
from pytest_textual_snapshot import SVGImageExtension

from bouncer.console.screens.page import Page
from bouncer.console.views import views
from bouncer.core.session.asks import Ask
from bouncer.core.util.folders import Folders

NOON = datetime(2026, 5, 14, 12, tzinfo=ZoneInfo("UTC"))
DIALOGS = {"edit": "e", "scope": "p", "yolo": "Y", "help": "question_mark"}

pytestmark = pytest.mark.usefixtures("short_wait")


@pytest.fixture
def timeless(world, monkeypatch):
    """Nothing on the screen may depend on the clock, the installed agents or a temporary path."""
    world.folders = Folders(world.home / "bouncer", world.home / "bouncer")
    world.payload = partial(world.payload, cwd="/work/ledger")
    monkeypatch.setenv("PATH", str(world.home))
    monkeypatch.setattr(Ask, "waited", 12)
    with time_machine.travel(NOON, tick=False):
        yield


async def picture(person):
    await person.until(lambda: not {"gate", "preview"} & {w.group for w in person.app.workers})
    if isinstance(page := person.app.screen, Page):
        await page.load()
        page.draw_frame()
    before = None
    while before != (now := person.app.screen._compositor.render_strips()):
        before = now
        await person.looks()
        person.app.screen.draw_keys()
        await person.pilot.pause()
    return person.app.export_screenshot(simplify=True)


@pytest.mark.parametrize("size", [(50, 16), (120, 36)], ids=["narrow", "wide"])
async def test_every_screen(timeless, opened, world, snapshot, size):
    pictures = {}
    async with opened(size=size) as person:
        await person.sees("not found")
        pictures["first-run"] = await picture(person)

        await person.reply(world.event("UserPromptSubmit", prompt="Fix the totals, and ship it."))
        await person.reply(world.bash("git status --short"))
        await person.reply(world.bash("sudo make install"))
        for command, keys in (("npm publish", ["s"]), ("git stash drop", ["p", "enter"])):
            hook = await person.queued(command)
            await person.approves(*keys)
            await person.reply(hook)
            await person.sees("all quiet")
        await person.queued("gh release delete v2.4.0 && npm publish --tag next")
        pictures["main"] = await picture(person)

        for name, key in (DIALOGS | {name: view.KEY for name, view in views().items()}).items():
            await person.approves(key)
            pictures[name] = await picture(person)
            await person.press("escape")
    snapshot = snapshot.use_extension(SVGImageExtension)
    assert [name for name, svg in pictures.items() if svg != snapshot(name=name)] == []
