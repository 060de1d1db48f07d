"""The log, live: it follows new records, holds still while scrolled, and filters as you type.

A selected call that still waits is shown whole below it, and can be answered there.
"""

import asyncio

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Input

from bouncer.console.keys.bindings import key
from bouncer.console.render.text import one_line
from bouncer.console.screens.answering import AnsweringPage
from bouncer.console.views.base import View
from bouncer.console.views.record import RECORD_KEYS, RecordView, copy_record
from bouncer.console.widgets.pager import PAGE, Pager
from bouncer.console.widgets.record_list import RecordList
from bouncer.core.errors import Problem
from bouncer.core.session.asks import Ask
from bouncer.core.store.filters import LogFilter
from bouncer.core.store.records import Record
from bouncer.core.store.search import LogSearch
from bouncer.core.store.tasks import tasks_of

_HINT = "text rule: outcome: by: agent: project: since: type:"


class LogView(View, AnsweringPage):
    TITLE = "Log"
    AUTO_FOCUS = "RecordList"
    BINDINGS = [
        key("slash", "filter", "filter", "Filter by text and fields, as you type"),
        key("enter", "open", "open", "Open the whole record", "open_record"),
        *RECORD_KEYS,
        key("home,g", "newest", "newest", "Go to the newest record, and follow the log"),
        key("end,G", "oldest", "", "Go to the oldest record"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._list = RecordList()
        self._input = Input(placeholder=_HINT, classes="pane", select_on_focus=False)
        self._needs_filling = asyncio.Event()
        self._paused_for: Ask | None = None
        """The waiting call for which the list stopped following, until the person moves."""

    def body(self) -> ComposeResult:
        self._input.border_title = "Filter"
        self._input.display = False
        yield self._input
        yield self._list
        yield self.call_pane

    def on_mount(self) -> None:
        self._search("")

    async def load(self) -> None:
        self._needs_filling.set()

    def _search(self, line: str) -> None:
        """Start a search for the typed filter. That cancels the one before, and its query."""
        try:
            wanted = LogFilter.typed(line).with_each_call_once().without_bookkeeping()
            pager = Pager(LogSearch(self.state.folders.log, wanted))
        except Problem as problem:
            self._input.border_subtitle = Content(one_line(str(problem)))
        else:
            self._input.border_subtitle = ""
            self.run_worker(self._keep_filled(pager), group="search", exclusive=True)

    async def _keep_filled(self, pager: Pager) -> None:
        """Fill and show the pager whenever it needs that, until cancelled."""
        while True:
            self._needs_filling.clear()
            try:
                if self._paused_for and self._paused_for not in self.state.waiting:
                    self._paused_for = None
                    pager.follow()
                await pager.fill()
                self._list.tasks = await tasks_of(pager.search.path, pager.records)
            except Problem as problem:
                self._list.border_subtitle = Content(one_line(str(problem)))
            else:
                self._list.show(pager)
                self._follow_selection()
                self._list.border_subtitle = _position(pager)
            await self._needs_filling.wait()

    @property
    def _selected(self) -> Record | None:
        return self._list.pager.selected if self._list.pager else None

    def _follow_selection(self) -> None:
        """Show the selected call if it waits, and keep new records from taking its place."""
        pager, record, waiting = self._list.pager, self._selected, self.state.waiting
        asks = (each for each in waiting if record and record.id in (each.id, each.call_record))
        ask = next(asks, None)
        if self._paused_for in waiting and self._paused_for is not ask:  # the person has moved
            self._paused_for = None
        if pager and ask and pager.is_following:
            pager.pause()
            self._paused_for = ask
        self.show_ask(None if self.focused is self._input else ask)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if self.focused is self._input and action in ("newest", "oldest"):
            return False
        return super().check_action(action, parameters)

    def on_input_changed(self, event: Input.Changed) -> None:
        self._search(event.value)

    def on_record_list_moved(self) -> None:
        self._follow_selection()
        self._needs_filling.set()

    async def on_record_list_chosen(self) -> None:
        await self.action_open()

    def action_filter(self) -> None:
        self._input.display = True
        self.set_focus(self._input)
        self._follow_selection()

    async def action_back(self) -> None:
        if not self._input.display:
            await super().action_back()
            return
        self._input.value = ""
        self._leave_filter()

    def _leave_filter(self) -> None:
        self.set_focus(self._list)
        self._input.display = bool(self._input.value)
        self._needs_filling.set()

    def key_down(self) -> None:
        self._leave_filter()

    async def action_answer(self, name: str) -> None:
        shown = self.call_pane.ask
        self._follow_selection()  # the message that the cursor has moved may be behind this key
        if self.call_pane.ask is shown:
            await super().action_answer(name)

    async def action_open(self) -> None:
        if self.focused is self._input:
            self._leave_filter()
        elif self._selected:
            await self.app.push_screen(RecordView(self._selected))

    def action_copy(self) -> None:
        if self._selected:
            self.in_background(copy_record(self, self._selected))

    async def action_replay(self) -> None:
        if self._selected:
            await self.app.push_screen(RecordView(self._selected, starts_replay=True))

    def action_newest(self) -> None:
        if self._list.pager:
            self._list.pager.follow()
            self._needs_filling.set()

    def action_oldest(self) -> None:
        if self._list.pager:
            self._list.pager.go_to_oldest()
            self._needs_filling.set()


def _position(pager: Pager) -> Content:
    if pager.is_following:
        return Content.styled("● following", "$text-success")
    text = "paused"
    if pager.unseen == PAGE:
        text += f" · {PAGE - 1}+ new"
    elif pager.unseen:
        text += f" · {pager.unseen} new"
    return Content.styled(text, "$text-warning")
