"""The demo as the main screen plays it, and its invitation to rewind."""

import asyncio
from pathlib import Path

from textual.content import Content

from bouncer.console.keys.bindings import key_label
from bouncer.console.render.board import BoardItem
from bouncer.console.screens.page import Page
from bouncer.console.widgets.key_links import key_link
from bouncer.core.agent_profiles import DEMO_AGENT
from bouncer.core.demo import INVITATION, demo_project, has_lost_work, run_demo


class Demo:
    def __init__(self) -> None:
        self.is_playing = False
        self._played_in: Path | None = None

    async def play(self, page: Page) -> None:
        """Play the demo, and then keep its project until cancelled, so that it can be rewound."""
        self.is_playing = True
        self._played_in = None
        try:
            async with demo_project() as project:
                async for _ in run_demo(page.state.folders, project):
                    pass
                self.is_playing = False
                self._played_in = project
                _select_demo(page)
                page.reload()
                await asyncio.Event().wait()
        except Exception:
            self.is_playing = False
            raise

    async def invitation(self, page: Page) -> Content | None:
        """Return the invitation to rewind, while the demo is in view and its damage stands."""
        project = self._played_in
        if project is None or await page.state.folder_of(page.session) != str(project):
            return None
        key = page.key_of("changes").split(",")[0]
        if not (key and has_lost_work(project) and await page.state.checkpoint_root(str(project))):
            return None
        offer = Content.assemble(
            "Press ", (key_label(key), "bold $text-accent"), " to see what it did, and rewind it."
        )
        return Content.styled(f"{INVITATION}\n", "bold") + key_link(offer, key)


def _select_demo(page: Page) -> None:
    """Select the demo's session, which the person asked to see, unless a call waits."""
    demos = [each.session for each in page.state.board() if each.session.agent == DEMO_AGENT]
    if demos and not page.state.waiting:
        page.host.browse(BoardItem(demos[-1]))
