"""What a full-screen view is built on."""

from typing import ClassVar

from bouncer.console.keys.bindings import key
from bouncer.console.screens.page import Page


class View(Page):
    """A subclass in a module of this package is found by itself. It gives `TITLE` and `body`."""

    BINDINGS = [key("escape", "back", "back", "Go back")]
    KEY: ClassVar[str] = ""
    """Opens it from the main screen. A view without one is opened by another, with arguments."""
    SUMMARY: ClassVar[str] = ""
    """For the help and the command palette."""
    RANK: ClassVar[int] = 9
    """A lower one puts it in the key bar, and earlier in the help."""

    @classmethod
    def key_name(cls) -> str:
        return (cls.TITLE or "").lower().replace(" ", "_")

    async def action_back(self) -> None:
        await self.app.pop_screen()
