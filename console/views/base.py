"""What a full-screen view is built on."""

from typing import ClassVar

from bouncer.console.keys.bindings import key
from bouncer.console.screens.page import Page


class View(Page):
    """A page that Esc closes. A subclass gives `TITLE`, `body` and `load`."""

    BINDINGS = [key("escape", "back", "back", "Go back")]
    KEY: ClassVar[str] = ""
    """The key that opens it from the main screen, if `registry.VIEWS` lists it."""
    KEY_YIELDS: ClassVar[bool] = False
    """Whether an entry of `[keys]` may take that key for something else."""
    SUMMARY: ClassVar[str] = ""
    """What that key does, for the help and the command palette."""
    IS_IN_KEY_BAR: ClassVar[bool] = False

    async def action_back(self) -> None:
        await self.app.pop_screen()
