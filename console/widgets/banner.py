"""The warnings under the header, which stay for as long as they hold."""

from collections.abc import Sequence

from textual.content import Content
from textual.widgets import Static

from bouncer.console.render.text import short_problem

_MAX_SHOWN = 2


class Banner(Static):
    def show(self, warnings: Sequence[str]) -> None:
        lines = [f"! {short_problem(warning)}" for warning in warnings[:_MAX_SHOWN]]
        if len(warnings) > _MAX_SHOWN:
            lines[-1] += f" ({len(warnings) - _MAX_SHOWN} more in the settings)"
        if (text := "\n".join(lines)) != self.content:
            self.update(Content(text))
        self.display = bool(warnings)
