"""A list whose selection follows an item, never a row number."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from textual.binding import Binding
from textual.content import Content
from textual.css.styles import RulesMap
from textual.strip import Strip
from textual.style import Style
from textual.visual import RenderOptions, Visual
from textual.widgets import OptionList
from textual.widgets.option_list import Option

T = TypeVar("T")


@dataclass
class SplitRow(Visual):
    """A row whose left part gives way to its right part, with optional lines below."""

    left: Content
    right: Content = field(default_factory=Content)
    below: Content | None = None
    _rendered: dict[tuple[int, Style], list[Strip]] = field(
        default_factory=dict, init=False, compare=False, repr=False
    )
    """A list renders all its rows again when one is added, and verdicts wait for that."""

    def render_strips(
        self, width: int, height: int | None, style: Style, options: RenderOptions
    ) -> list[Strip]:
        if (width, style) not in self._rendered:
            strips = self._laid_out(width).render_strips(width, None, style, options)
            self._rendered = {(width, style): strips}
        return self._rendered[width, style][:height]

    def _laid_out(self, width: int) -> Content:
        right = Content("  ") + self.right if self.right else self.right
        room = max(width - right.cell_length, 1)
        content = self.left.truncate(room, ellipsis=True, pad=True) + right
        if self.below:
            content = Content("\n").join([content, self.below])
        return content

    def get_optimal_width(self, rules: RulesMap, container_width: int) -> int:
        return container_width

    def get_height(self, rules: RulesMap, width: int) -> int:
        return 2 + self.below.plain.count("\n") if self.below else 1


class Rows(OptionList, Generic[T]):
    """A list of hashable items. One that is equal from one `show` to the next stays selected."""

    BINDINGS = [Binding("j", "cursor_down", show=False), Binding("k", "cursor_up", show=False)]

    def __init__(self, title: str, *, empty: str = "", id: str | None = None) -> None:
        super().__init__(id=id, classes="pane rows")
        self.border_title = Content(title)
        self.auto_links = False  # looking for links is a tenth of a redraw
        self._empty = Option(Content.styled(empty, "dim"), disabled=True)
        self._rows: Mapping[T, Content | SplitRow] | None = None
        self.items: list[T] = []

    @property
    def selected(self) -> T | None:
        index = self.highlighted
        return self.items[index] if index is not None and index < len(self.items) else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Refuse to page in a pane that has no room for a row, where Textual would fail."""
        return action not in ("page_up", "page_down") or bool(self.scrollable_content_region)

    def show(self, rows: Mapping[T, Content | SplitRow]) -> None:
        """Show a row for each item. If the items are the same, draw only the rows that changed."""
        shown, self._rows = self._rows, rows
        if shown and list(rows) == self.items:
            for index, (item, row) in enumerate(rows.items()):
                if not _is_same(row, shown[item]):
                    self.replace_option_prompt_at_index(index, row)
        elif rows or shown != rows:
            self._replace(rows)

    def _replace(self, rows: Mapping[T, Content | SplitRow]) -> None:
        selected, index, scrolled = self.selected, self.highlighted or 0, self.scroll_y
        self.items = list(rows)
        self.set_options([Option(row) for row in rows.values()] or [self._empty])
        self.scroll_to(y=scrolled, animate=False, immediate=True)
        if selected is not None and selected in rows:
            self.highlighted = self.items.index(selected)
        elif rows:
            self.highlighted = min(index, len(rows) - 1)


def _is_same(row: Content | SplitRow, other: Content | SplitRow) -> bool:
    """Return whether two rows look alike. `==` on a `Content` would ignore its styles."""
    if isinstance(row, Content) and isinstance(other, Content):
        return row.is_same(other)
    return row == other
