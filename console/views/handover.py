"""A handover of the session in view, for a fresh session to go on from."""

import asyncio
from pathlib import Path

from textual.app import ComposeResult
from textual.content import Content

from bouncer.console.keys.bindings import key
from bouncer.console.render.lines import Fragment, Line
from bouncer.console.render.prose import wrap_prose
from bouncer.console.render.text import short_path, visible
from bouncer.console.render.tones import Tone
from bouncer.console.views.base import View
from bouncer.console.widgets.text_pane import TextPane
from bouncer.core.gate.controls import NothingToHandOver


class HandoverView(View):
    TITLE = "Handover"
    AUTO_FOCUS = "TextPane"
    BINDINGS = [key("c", "copy_handover", "copy", "Copy the handover")]

    def __init__(self) -> None:
        super().__init__()
        self._pane = TextPane(classes="pane")
        self._text = "Writing the handover..."
        self._saved_as: Path | None = None
        self._drawn: object = None

    def body(self) -> ComposeResult:
        yield self._pane

    def on_mount(self) -> None:
        self.in_background(self._write())

    def on_text_pane_resized(self) -> None:
        self.reload()

    async def load(self) -> None:
        if (drawn := (self._text, self._pane.text_width)) != self._drawn:
            self._drawn = drawn
            self._pane.show(await asyncio.to_thread(_lines, *drawn))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        is_ready = action != "copy_handover" or self._saved_as is not None
        return is_ready and super().check_action(action, parameters)

    def action_copy_handover(self) -> None:
        self.in_background(self._copy())

    async def _write(self) -> None:
        try:
            self._text, self._saved_as = await self.controls.write_handover(self.session)
        except NothingToHandOver as why:
            self._text = f"No handover: {why}."
            return
        self._pane.border_title = Content(f"Saved as {short_path(str(self._saved_as))}")
        self.refresh_bindings()

    async def _copy(self) -> None:
        self.say(await self.controls.copy(self._text, self._saved_as))


def _lines(text: str, width: int) -> list[Line]:
    tones = {"#": Tone.STRONG, "`": Tone.MUTED}
    rows = wrap_prose(visible(text), max(width, 8))
    return [[Fragment(row, tones.get(row[:1], Tone.PLAIN))] for row in rows]
