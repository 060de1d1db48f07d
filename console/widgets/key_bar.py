"""The footer: the keys, greyed out while they would do nothing, and word of an ignored one."""

from collections.abc import Sequence

from textual.binding import Binding
from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget

_GAP = Content("  ")


class KeyBar(Widget):
    _keys: Sequence[tuple[Binding, bool]] = ()
    _note = ""

    def show(self, keys: Sequence[tuple[Binding, bool]], note: str) -> None:
        """Each key comes with whether it works just now."""
        if (keys, note) != (self._keys, self._note):
            self._keys, self._note = keys, note
            self.refresh(layout=True)

    def render(self) -> Content:
        return Content("\n").join(self._lines(self.size.width))

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(width))

    def _lines(self, width: int) -> list[Content]:
        """Wrapped here, so that no key is parted from its label."""
        lines: list[Content] = []
        for key, works in self._keys:
            label = Content.assemble(
                (self.app.get_key_display(key), "bold $text-accent" if works else "dim"),
                (f" {key.description}", "" if works else "dim"),
            )
            if lines and (joined := lines[-1] + _GAP + label).cell_length <= width:
                lines[-1] = joined
            else:
                lines.append(label)
        return [Content.styled(self._note, "bold $text-warning"), *lines] if self._note else lines
