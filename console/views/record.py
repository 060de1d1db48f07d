"""One record, whole, and what today's policy makes of its call."""

import asyncio
from dataclasses import replace
from pathlib import Path

from textual.app import ComposeResult
from textual.content import Content

from bouncer.console.keys.bindings import key
from bouncer.console.render.record_details import Detail, Group, groups_of, laid_out, replay_entries
from bouncer.console.views.base import View
from bouncer.console.widgets.text_pane import TextPane
from bouncer.core.errors import Problem
from bouncer.core.store.records import Record

RECORD_KEYS = [
    key("c", "copy", "copy", "Copy the command, or the prompt"),
    key("R", "replay", "replay", "Rule on the call again under today's policy. Nothing runs"),
]


async def copy_record(view: View, record: Record) -> None:
    if not (text := record.command or record.details.get("text")):
        raise Problem(f"A {record.type} record has no command to copy.")
    view.say(f"Copied: it is {await view.controls.copy(text)}.")


class RecordView(View):
    TITLE = "Record"
    AUTO_FOCUS = "TextPane"
    BINDINGS = [*RECORD_KEYS]

    def __init__(self, record: Record, *, replays: bool = False) -> None:
        super().__init__()
        self._record = record
        self._replays = replays
        self._today: Group = ()
        self._pane = TextPane(classes="pane")
        self._drawn: object = None

    def body(self) -> ComposeResult:
        yield self._pane

    def on_mount(self) -> None:
        if self._replays:
            self.action_replay()

    def on_text_pane_resized(self) -> None:
        self.reload()

    async def load(self) -> None:
        try:
            self._record = await self.state.record(self._record.id)
        except Problem:
            self._pane.border_subtitle = "no longer in the log"
        self._pane.border_title = Content(f"#{self._record.seq} · {self._record.type}")
        width = self._pane.text_width
        if (drawn := (self._record, self._today, width)) != self._drawn:
            self._drawn = drawn
            groups = [self._today, *groups_of(self._record)]
            self._pane.show(await asyncio.to_thread(laid_out, groups, width))

    def action_copy(self) -> None:
        self.in_background(copy_record(self, self._record))

    def action_replay(self) -> None:
        self.in_background(self._replay())

    async def _replay(self) -> None:
        if self._record.type != "call":
            self._today = [Detail("Today", "Only a call can be replayed.")]
        else:
            call = self._record.call
            call = replace(call, environment={"HOME": str(Path.home()), **call.environment})
            self._today = replay_entries(self._record, (await self.state.rule(call)).matches)
        self._pane.scroll_home(animate=False)
