"""The footer: the keys, greyed out while they would do nothing, and why one was ignored."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from textual.binding import Binding
from textual.content import Content
from textual.geometry import Size

from bouncer.console.keys.bindings import (
    key_label,
)
from bouncer.console.widgets.key_links import KeyLinks, key_link

_GAP = Content("  ")
_ALWAYS_SHOWN = ("back", "help", "quit")
_ONE_LINE_FROM = 96


class Hint(NamedTuple):
    """One key of the bar."""

    binding: Binding
    works: bool

    def labelled(self, label: str) -> "Hint":
        return self._replace(binding=replace(self.binding, description=label))

    @property
    def content(self) -> Content:
        label = Content.assemble(
            (key_label(self.binding.key), "bold $text-accent" if self.works else "dim"),
            (f" {self.binding.description}", "" if self.works else "dim"),
        )
        return key_link(label, self.binding.key.split(",")[0])


class KeyBar(KeyLinks):
    ALLOW_SELECT = False
    _hints: Sequence[Hint] = ()
    _note = ""

    def show(self, hints: Sequence[Hint], note: str) -> None:
        """Show a note and the hints, most useful first. Those that do not fit are left out."""
        if (hints, note) != (self._hints, self._note):
            height = len(self._lines(self.size.width))
            self._hints, self._note = hints, note
            self.refresh(layout=not self.size or len(self._lines(self.size.width)) != height)

    def render(self) -> Content:
        return Content("\n").join(self._lines(self.size.width))

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(width))

    def _lines(self, width: int) -> list[Content]:
        first = [hint.content for hint in self._hints if hint.binding.id not in _ALWAYS_SHOWN]
        last = [h.content for name in _ALWAYS_SHOWN for h in self._hints if h.binding.id == name]
        room = 1 if width >= _ONE_LINE_FROM else 2
        while len(lines := _fill_lines([*first, *last], width)) > room and first:
            first.pop()
        return [
            *(Content.styled(row, "bold $text-warning") for row in self._note_lines(width)),
            *lines,
        ]

    @property
    def note_rows(self) -> int:
        return len(self._note_lines(self.size.width))

    def _note_lines(self, width: int) -> list[str]:
        return textwrap.wrap(self._note, max(width, 10), max_lines=2, placeholder="…")


def _fill_lines(labels: Sequence[Content], width: int) -> list[Content]:
    """Join the labels into lines of at most `width`, so that no key is parted from its label."""
    lines: list[Content] = []
    for label in labels:
        if lines and lines[-1].cell_length + _GAP.cell_length + label.cell_length <= width:
            lines[-1] += _GAP + label
        else:
            lines.append(label)
    return lines
