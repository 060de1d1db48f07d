"""What a full-screen view is built on."""

from bouncer.console.keys.bindings import key
from bouncer.console.screens.page import Page


class View(Page):
    """A page that Esc closes. A subclass gives `TITLE`, `body` and `load`."""

    BINDINGS = [key("escape", "back", "back", "Go back")]

    async def action_back(self) -> None:
        await self.app.pop_screen()
