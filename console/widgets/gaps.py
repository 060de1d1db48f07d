"""What checkpoints do not protect, in a quiet line that stays for as long as it holds."""

import re
from collections.abc import Sequence
from pathlib import Path

from textual.content import Content
from textual.widgets import Static

from bouncer.console.render.text import one_line


class Gaps(Static):
    def __init__(self, limit: int = 3) -> None:
        """Build the widget, which shows up to `limit` sentences and counts the rest."""
        super().__init__()
        self._limit = limit

    def show(self, sentences: Sequence[str]) -> None:
        sentences = list(dict.fromkeys(sentences))
        lines = [f"○ {_shortened(each)}" for each in sentences[: self._limit]]
        if len(sentences) > self._limit:
            lines[-1] += f" ({len(sentences) - self._limit} more: `bouncer doctor`)"
        if (text := "\n".join(lines)) != self.content:
            self.update(Content(text))
        self.display = bool(lines)


def _shortened(sentence: str) -> str:
    """Return the sentence with `~` for the home, so that its reason fits a narrow pane."""
    home = re.compile(rf"(?<= ){re.escape(str(Path.home()))}(?=[/ ])")
    return one_line(home.sub("~", sentence))
