"""One record, whole, and what today's policy makes of its call."""

import asyncio

from textual.app import ComposeResult
from textual.content import Content

from bouncer.console.keys.bindings import key
from bouncer.console.render.record_details import (
    Detail,
    Group,
    lay_out,
    record_groups,
    replay_details,
)
from bouncer.console.views.base import View
from bouncer.console.widgets.text_pane import TextPane
from bouncer.core.errors import Problem
from bouncer.core.store.records import Record
from bouncer.core.store.tasks import tasks_of

RECORD_KEYS = [
    key("c", "copy", "copy", "Copy the command, or the prompt"),
    key("R", "replay", "replay", "Rule on the call again under today's policy. Nothing runs"),
]


async def copy_record(view: View, record: Record) -> None:
    """Copy the record's command or prompt, and say where it went."""
    if not (text := record.command or record.details.get("text")):
        raise Problem(f"A {record.type} record has no command to copy.")
    view.say(await view.controls.copy(text))


class RecordView(View):
    TITLE = "Record"
    AUTO_FOCUS = "TextPane"
    BINDINGS = [*RECORD_KEYS]

    def __init__(self, record: Record, *, starts_replay: bool = False) -> None:
        super().__init__()
        self._record = record
        self._starts_replay = starts_replay
        self._replayed: Group = ()
        self._pane = TextPane(classes="pane")
        self._drawn: object = None

    def body(self) -> ComposeResult:
        yield self._pane

    def on_mount(self) -> None:
        if self._starts_replay:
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
        if (drawn := (self._record, self._replayed, width)) != self._drawn:
            self._drawn = drawn
            (task,) = (await tasks_of(self.state.folders.log, [self._record])).values()
            groups = [self._replayed, *record_groups(self._record, task)]
            self._pane.show(await asyncio.to_thread(lay_out, groups, width))

    def action_copy(self) -> None:
        self.in_background(copy_record(self, self._record))

    def action_replay(self) -> None:
        self.in_background(self._replay())

    async def _replay(self) -> None:
        """Rule on the record's call under today's policy, and keep the result for `load`."""
        if self._record.type != "call":
            self._replayed = [Detail("Today", "Only a call can be replayed.")]
        else:
            ruling = await self.state.rule(self._record.call_to_rule_on)
            self._replayed = replay_details(self._record, ruling.matches)
        self._pane.scroll_home(animate=False)
