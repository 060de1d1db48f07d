"""The rows of the log view."""

from collections.abc import Mapping
from datetime import date

from textual import events
from textual.binding import Binding
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from bouncer.console.render.lines import Fragment, Line
from bouncer.console.render.log_table import LogTable
from bouncer.console.render.tones import Tone
from bouncer.console.widgets.pager import Pager
from bouncer.console.widgets.text_pane import strip_of
from bouncer.core.calls import Session
from bouncer.core.store.records import Record
from bouncer.core.store.tasks import session_of

_WHEEL_ROWS = 3


class RecordList(Widget, can_focus=True):
    BORDER_TITLE = "Log"
    ALLOW_SELECT = False
    COMPONENT_CLASSES = {"record-list--cursor"}
    BINDINGS = [
        Binding("down,j", "move(1)", show=False, priority=True),
        Binding("up,k", "move(-1)", show=False, priority=True),
        Binding("pagedown,space", "page(1)", show=False, priority=True),
        Binding("pageup", "page(-1)", show=False, priority=True),
    ]

    class Moved(Message):
        """The cursor has moved or the size has changed, so the pager may need filling."""

    class Chosen(Message):
        """The selected row was clicked."""

    def __init__(self) -> None:
        super().__init__(classes="pane")
        self.pager: Pager | None = None
        self.tasks: Mapping[Session, str] = {}
        self._drawn: object = None
        self._layout: object = None
        self._rows: dict[str, tuple[Record, Strip]] = {}
        self._frame: list[Strip] = []

    def show(self, pager: Pager) -> None:
        self.pager = pager
        pager.fit(self.size.height - 1)
        drawn = (pager.in_view, pager.cursor - pager.top, pager.search, self.tasks)
        if drawn != self._drawn:
            self._drawn = drawn
            self.refresh()

    def notify_style_update(self) -> None:
        """Forget the drawn rows, since a new theme gives the tones other colours."""
        super().notify_style_update()
        self._layout = None

    def render_lines(self, crop: Region) -> list[Strip]:
        self._frame = self._strips(self.pager) if self.pager else []
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        if y < len(self._frame):
            return self._frame[y]
        return Strip.blank(self.size.width, self.visual_style.rich_style)

    def _strips(self, pager: Pager) -> list[Strip]:
        """Return the header and the rows in view."""
        width, style = self.size.width, self.visual_style
        if not (records := pager.in_view):
            empty = "No record matches." if pager.search.filter.terms else "The log is empty."
            return [strip_of([Fragment(f" {empty}", Tone.MUTED)], width, style)]
        table = LogTable(width - 2, records[0].seq or 0)
        layout = (table.header(), style, date.today(), self.tasks)
        # Scrolling or following changes a few rows, and the others are not drawn again.
        known = self._rows if layout == self._layout else {}
        self._layout, self._rows = layout, {}
        for record in records:
            was, strip = known.get(record.id, (None, None))
            if strip is None or was != record:
                strip = strip_of([Fragment(" "), *self._row(table, record)], width, style)
            self._rows[record.id] = record, strip
        strips = [strip for _, strip in self._rows.values()]
        if 0 <= (at := pager.cursor - pager.top) < len(records):
            marked = [Fragment("▌", Tone.PRIMARY), *self._row(table, records[at])]
            strips[at] = strip_of(marked, width, self.get_visual_style("record-list--cursor"))
        return [strip_of([Fragment(" "), *table.header()], width, style), *strips]

    def _row(self, table: LogTable, record: Record) -> Line:
        return table.row(record, self.tasks.get(session_of(record), ""))

    def action_move(self, rows: int, *, with_view: bool = False) -> None:
        if self.pager:
            self.pager.move(rows, with_view=with_view)
            self.show(self.pager)
            self.post_message(self.Moved())

    def action_page(self, pages: int) -> None:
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
