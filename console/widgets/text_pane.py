"""A scrolling pane of toned lines. It draws only those in view, however many there are."""

from collections.abc import Sequence
from functools import lru_cache

from rich.segment import Segment
from rich.style import Style as RichStyle
from textual.binding import Binding
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.style import Style

from bouncer.console.render.lines import Line


def strip_of(line: Line, width: int, base: Style) -> Strip:
    """Return a line as a strip of exactly `width` cells.

    It is built directly, since through `Content` a screenful takes several times as long.
    """
    styles = {
        tone: _combined(base, Style.parse(tone.style)) for tone in {span.tone for span in line}
    }
    strip = Strip(Segment(text, styles[tone]) for text, tone in line)
    return strip.adjust_cell_length(width, base.rich_style)


@lru_cache(maxsize=64)
def _combined(base: Style, style: Style) -> RichStyle:
    return (base + style).rich_style


class TextPane(ScrollView, can_focus=True):
    """Scrolls through lines that are already wrapped."""

    BINDINGS = [Binding("j", "scroll_down", show=False), Binding("k", "scroll_up", show=False)]
    _lines: Sequence[Line] = ()

    class Resized(Message):
        """The pane's size has changed, so its lines need wrapping again."""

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
        return strip_of(line, self.size.width, self.visual_style)
