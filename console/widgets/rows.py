"""A list whose selection follows an item, never a row number."""

from collections.abc import Mapping
from typing import Generic, TypeVar

from textual.binding import Binding
from textual.content import Content
from textual.widgets import OptionList
from textual.widgets.option_list import Option

T = TypeVar("T")


class Rows(OptionList, Generic[T]):
    """Items are hashable, and equal from one `show` to the next if they are the same thing."""

    BINDINGS = [Binding("j", "cursor_down", show=False), Binding("k", "cursor_up", show=False)]

    def __init__(self, title: str, *, empty: str = "", id: str | None = None) -> None:
        super().__init__(id=id, classes="pane rows")
        self.border_title = Content(title)
        self._empty = Option(Content.styled(empty, "dim"), disabled=True)
        self._rows: Mapping[T, Content] | None = None
        self.items: list[T] = []

    @property
    def selected(self) -> T | None:
        index = self.highlighted
        return self.items[index] if index is not None and index < len(self.items) else None

    def show(self, rows: Mapping[T, Content]) -> None:
        shown, self._rows = self._rows, rows
        if shown and list(rows) == self.items:
            for index, (item, row) in enumerate(rows.items()):
                if not row.is_same(shown[item]):
                    self.replace_option_prompt_at_index(index, row)
        elif rows or shown != rows:
            self._replace(rows)

    def _replace(self, rows: Mapping[T, Content]) -> None:
        selected, index = self.selected, self.highlighted or 0
        self.items = list(rows)
        self.set_options([Option(row) for row in rows.values()] or [self._empty])
        if selected is not None and selected in rows:
            self.highlighted = self.items.index(selected)
        elif rows:
            self.highlighted = min(index, len(rows) - 1)
