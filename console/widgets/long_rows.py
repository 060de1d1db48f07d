"""A list of any length, of which only a window around the selection is made into rows."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.message import Message

from bouncer.console.widgets.rows import Rows, SplitRow

T = TypeVar("T")

_MARGIN = 30
"""How many rows the window holds on either side of those that can be in view."""
_WHEEL_ROWS = 3


class LongRows(Rows[T]):
    """`Rows` for thousands of items. Its `items` are those in the window."""

    # With priority they run in the order typed, so a quick next key acts on the new selection.
    BINDINGS = [
        Binding("down,j", "cursor_down", show=False, priority=True),
        Binding("up,k", "cursor_up", show=False, priority=True),
        Binding("pagedown", "page_down", show=False, priority=True),
        Binding("pageup", "page_up", show=False, priority=True),
        Binding("home", "first", show=False, priority=True),
        Binding("end", "last", show=False, priority=True),
    ]

    class Moved(Message):
        """The selection or the window has changed."""

    def __init__(
        self, title: str, draw: Callable[[T], Content | SplitRow], *, empty: str = "", id: str
    ) -> None:
        super().__init__(title, empty=empty, id=id)
        self._draw_item = draw
        self._all: Sequence[T] = ()
        self._drawn: dict[T, Content | SplitRow] = {}
        self._start = 0

    @property
    def position(self) -> int:
        """The index of the selected item among all of them."""
        return self._start + (self.highlighted or 0)

    def show_all(self, items: Sequence[T], select: T | None = None) -> None:
        """Show these items, and select `select`, or the same item as before, or its neighbour."""
        wanted, position = select or self.selected, self.position
        self._all = items
        self._drawn = {}
        if wanted is not None and wanted in items:
            position = items.index(wanted)
        self._go_to(position)

    def redraw(self) -> None:
        """Draw the window's rows again, since what they show may have changed."""
        self._drawn = {}
        self._show_window(self.items)

    def _show_window(self, window: Sequence[T]) -> None:
        self._drawn = {item: self._drawn.get(item) or self._draw_item(item) for item in window}
        self.show(self._drawn)

    def _go_to(self, position: int) -> None:
        """Select the item at `position`, and slide the window if that is near its edge."""
        position = max(min(position, len(self._all) - 1), 0)
        in_view = self.app.size.height
        reach = in_view + _MARGIN
        if not self._start + in_view <= position <= self._start + 2 * reach - in_view:
            self._start = max(position - reach, 0)
        was_at_top, offset = self.scroll_y == 0, self._line_of_selection() - self.scroll_y
        before, window = self.items, list(self._all[self._start : self._start + 2 * reach])
        self._show_window(window)
        if window:
            self.highlighted = position - self._start
        if window != before and not was_at_top:  # so that the selected row stays where it was
            self.scroll_to(y=self._line_of_selection() - offset, animate=False, immediate=True)
        self.scroll_to_highlight()
        self.post_message(self.Moved())

    def _line_of_selection(self) -> int:
        above = [option.prompt for option in self.options[: self.highlighted or 0]]
        return len(above) + sum(isinstance(row, SplitRow) and bool(row.below) for row in above)

    def action_cursor_up(self) -> None:
        self._go_to(self.position - 1)

    def action_cursor_down(self) -> None:
        self._go_to(self.position + 1)

    def action_page_up(self) -> None:
        self._go_to(self.position - self.size.height)

    def action_page_down(self) -> None:
        self._go_to(self.position + self.size.height)

    def action_first(self) -> None:
        self._go_to(0)

    def action_last(self) -> None:
        self._go_to(len(self._all) - 1)

    def on_option_list_option_selected(self) -> None:
        self._go_to(self.position)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.prevent_default()  # scrolling would end at the window's edge
        self._go_to(self.position + _WHEEL_ROWS)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.prevent_default()
        self._go_to(self.position - _WHEEL_ROWS)
