"""Standing warnings, under the header for as long as they hold."""

from collections.abc import Sequence
from pathlib import Path

from textual.content import Content
from textual.widgets import Static

from bouncer.console.render.text import one_line

_MAX_SHOWN = 2


class Banner(Static):
    def show(self, warnings: Sequence[str]) -> None:
        lines = [f"! {briefly(warning)}" for warning in warnings[:_MAX_SHOWN]]
        if len(warnings) > _MAX_SHOWN:
            lines[-1] += f" ({len(warnings) - _MAX_SHOWN} more in the settings)"
        if (text := "\n".join(lines)) != self.content:
            self.update(Content(text))
        self.display = bool(warnings)


def briefly(problem: str) -> str:
    """With only the name of the file, so that a narrow pane has room for what is wrong."""
    path, colon, rest = problem.partition(".toml: ")
    return one_line(Path(path).name + colon + rest if colon else problem)
