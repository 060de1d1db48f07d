"""The files that a turn or a call changed."""

from collections.abc import Callable, Sequence

from rich.cells import cell_len, set_cell_size
from textual.content import Content

from bouncer.console.render.change_counts import line_counts
from bouncer.console.render.lines import styled
from bouncer.console.render.text import file_name
from bouncer.console.widgets.long_rows import LongRows
from bouncer.console.widgets.rows import SplitRow
from bouncer.core.undo.rewind.timeline import Difference

_VERB_STYLES = {"added": "$text-success", "changed": "$text-warning", "deleted": "$text-error"}
_LEAST_NAME_WIDTH = 16


class FileList(LongRows[str]):
    """A list whose items are paths."""

    def __init__(self, lines_changed: Callable[[Difference], tuple[int, int]]) -> None:
        """Build the list. `lines_changed` returns a file's lines added and removed, if known."""
        super().__init__("Files", self._row, empty="No file was changed.", id="files")
        self._lines_changed = lines_changed
        self._files: dict[str, Difference] = {}
        self._entry_id = ""

    @property
    def file(self) -> Difference | None:
        return self._files.get(self.selected or "")

    @property
    def files_in_window(self) -> list[Difference]:
        return [self._files[path] for path in self.items]

    def show_files(self, entry_id: str, files: Sequence[Difference]) -> None:
        """Show an entry's files. Another entry's start at the first."""
        self._files = {file.path: file for file in files}
        is_other = entry_id != self._entry_id
        self._entry_id = entry_id
        self.show_all(list(self._files), files[0].path if is_other and files else None)

    def on_long_rows_moved(self) -> None:
        self.border_subtitle = f"{self.position + 1:,} of {len(self._files):,}" if self.file else ""

    def on_resize(self) -> None:
        self.redraw()

    def _row(self, path: str) -> SplitRow:
        file = self._files[path]
        right = Content.assemble(*styled(line_counts(*self._lines_changed(file))))
        if file.is_rewound:
            right = Content.styled("rewound", "$text-accent") + right
        verb = Content.styled(f"{file.verb:<8}", _VERB_STYLES[file.verb])
        name = file_name(file.name)
        room = max(self.size.width - verb.cell_length - right.cell_length - 4, _LEAST_NAME_WIDTH)
        if cell_len(name) > room:  # its end tells files apart
            name = "…" + set_cell_size(name[::-1], room - 1)[::-1]
        return SplitRow(verb + Content.styled(name, "dim strike" if file.is_rewound else ""), right)
