"""Widgets that draw only the lines in view, however many there are."""

from collections.abc import Sequence

from textual.binding import Binding
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.style import Style
from textual.visual import Visual
from textual.widget import Widget

from bouncer.console.spans import Line, styled


def strip_of(widget: Widget, line: Line, style: Style) -> Strip:
    """One row of `widget`, which should not wrap its text."""
    content = Content.assemble(*styled(line))
    width = widget.size.width
    strips = Visual.to_strips(widget, content, width, 1, style, apply_selection=False, pad=True)
    return strips[0] if strips else Strip.blank(width, style.rich_style)


class Sheet(ScrollView, can_focus=True):
    """Scrolls through lines that are already wrapped."""

    BINDINGS = [Binding("j", "scroll_down", show=False), Binding("k", "scroll_up", show=False)]
    _lines: Sequence[Line] = ()

    class Resized(Message):
        """Its lines need wrapping again."""

    @property
    def text_width(self) -> int:
        return self.size.width - self.styles.scrollbar_size_vertical

    def on_resize(self) -> None:
        self.post_message(self.Resized())

    def show(self, lines: Sequence[Line]) -> None:
        self._lines = lines
        self.virtual_size = Size(0, len(lines))
        self.refresh()

    def render_line(self, y: int) -> Strip:
        index = self.scroll_offset.y + y
        line = self._lines[index] if index < len(self._lines) else []
        return strip_of(self, line, self.visual_style)
