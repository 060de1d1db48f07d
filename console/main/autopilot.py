"""The one mention of autopilot, to a person who keeps allowing the agent's own prompts."""

import asyncio
import math

from textual.content import Content

from bouncer.console.keys.bindings import key_label
from bouncer.console.screens.page import Page
from bouncer.console.widgets.key_links import key_link
from bouncer.core.config.autopilot import claim_mention

HANDFUL = 5
_SECONDS_IN_VIEW = 60


class AutopilotMention:
    """It stands where a call would, so it covers none, and outlasts a message that fades."""

    def __init__(self) -> None:
        self._ends_at: float | None = None

    async def text(self, page: Page) -> Content | None:
        """Return the mention during its one minute, which starts when it is first due."""
        state, now = page.state, page.host.clock.time()
        if state.prompts_allowed < HANDFUL or state.autopilot_status(page.session).is_on:
            return None
        if self._ends_at is None:
            is_first = await asyncio.to_thread(claim_mention, state.folders)
            self._ends_at = now + _SECONDS_IN_VIEW if is_first else -math.inf
        if now >= self._ends_at:
            return None
        key = page.key_of("settings").split(",")[0]
        offer = Content.assemble(
            "Press ", (key_label(key), "bold $text-accent"), " to see what it does and risks."
        )
        lead = f"Autopilot would have answered {state.prompts_allowed} prompts for you.\n"
        return Content.styled(lead, "bold") + key_link(offer, key)
