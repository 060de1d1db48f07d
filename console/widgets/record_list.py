"""The rows of the log view."""

from textual import events
from textual.binding import Binding
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from bouncer.console.log_table import LogTable
from bouncer.console.pager import Pager
from bouncer.console.spans import Span, Tone
from bouncer.console.widgets.lines import strip_of

_WHEEL_ROWS = 3


class RecordList(Widget, can_focus=True):
    BORDER_TITLE = "Log"
    ALLOW_SELECT = False
    COMPONENT_CLASSES = {"record-list--cursor"}
    BINDINGS = [
        Binding("down,j", "move(1)", show=False, priority=True),
        Binding("up,k", "move(-1)", show=False, priority=True),
        Binding("pagedown,space", "turn(1)", show=False, priority=True),
        Binding("pageup", "turn(-1)", show=False, priority=True),
    ]

    class Moved(Message):
        """The pager may need filling."""

    class Chosen(Message):
        """The selected row was clicked."""

    def __init__(self) -> None:
        super().__init__(classes="pane")
        self.pager: Pager | None = None
        self._drawn: object = None

    def show(self, pager: Pager) -> None:
        self.pager = pager
        pager.fit(self.size.height - 1)
        if (drawn := (pager.in_view, pager.cursor - pager.top, pager.search)) != self._drawn:
            self._drawn = drawn
            self.refresh()

    def render_line(self, y: int) -> Strip:
        pager, style = self.pager, self.visual_style
        if not pager:
            return strip_of(self, [], style)
        if not (rows := pager.in_view):
            empty = "No record matches." if pager.search.filter.terms else "The log is empty."
            return strip_of(self, [Span(f" {empty}", Tone.MUTED)] if y == 0 else [], style)
        table = LogTable(self.size.width - 2, rows[0].seq or 0)
        line = table.header() if y == 0 else table.row(rows[y - 1]) if y <= len(rows) else []
        is_cursor = pager.top + y - 1 == pager.cursor
        if is_cursor:
            style = self.get_visual_style("record-list--cursor")
        return strip_of(self, [Span("▌" if is_cursor else " ", Tone.PRIMARY), *line], style)

    def action_move(self, rows: int, *, with_view: bool = False) -> None:
        if self.pager:
            self.pager.move(rows, with_view=with_view)
            self.show(self.pager)
            self.post_message(self.Moved())

    def action_turn(self, pages: int) -> None:
        self.action_move(pages * max(self.size.height - 2, 1), with_view=True)

    def on_resize(self) -> None:
        self.post_message(self.Moved())

    def on_mouse_scroll_down(self) -> None:
        self.action_move(_WHEEL_ROWS, with_view=True)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-_WHEEL_ROWS, with_view=True)

    def on_click(self, event: events.Click) -> None:
        pager, offset = self.pager, event.get_content_offset(self)
        if pager and offset and 0 < offset.y <= len(pager.in_view):
            if rows := pager.top + offset.y - 1 - pager.cursor:
                self.action_move(rows)
            else:
                self.post_message(self.Chosen())
