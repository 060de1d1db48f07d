"""The calls that wait, oldest first. The selection follows a call, never a row number."""

import posixpath
import time

from textual.content import Content
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from bouncer.console.text import clock, one_line
from bouncer.core.calls import Kind
from bouncer.core.desk import Ask


class Queue(OptionList, can_focus=False):
    BORDER_TITLE = "Queue"

    def __init__(self) -> None:
        super().__init__()
        self.asks: list[Ask] = []
        self.selected: Ask | None = None

    def show(self, asks: list[Ask]) -> None:
        if self.selected not in asks:
            later = [ask for ask in asks if self.selected and ask.since >= self.selected.since]
            self.selected = next(iter(later or asks), None)
        self.asks = asks
        self.display = bool(asks)
        self.set_options(Option(_row(ask, ask is self.selected), ask.id) for ask in asks)
        self.highlighted = asks.index(self.selected) if self.selected else None

    def move(self, rows: int) -> None:
        if self.selected:
            index = self.asks.index(self.selected) + rows
            self.selected = self.asks[max(0, min(index, len(self.asks) - 1))]

    def select(self, ask_id: str | None) -> None:
        self.selected = next((ask for ask in self.asks if ask.id == ask_id), self.selected)


def _row(ask: Ask, is_selected: bool) -> Content:
    call = ask.call
    subject = call.command if call.kind is Kind.SHELL else f"{call.tool} {call.command[:300]}"
    return Content.assemble(
        "▶ " if is_selected else "  ",
        (clock(time.monotonic() - ask.since) + " ", "dim"),
        (one_line(f"{call.session.agent} {posixpath.basename(call.cwd)}", 24), "$text-primary"),
        "  " + one_line(subject),
    )
