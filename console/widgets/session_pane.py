"""The selected session's detail."""

import time

from textual.content import Content

from bouncer.console.render.session_detail import SessionDetail, detail_lines
from bouncer.console.render.text import one_line
from bouncer.console.widgets.text_pane import TextPane
from bouncer.core.session.status import project_name


class SessionPane(TextPane, can_focus=False):
    def __init__(self) -> None:
        super().__init__(classes="pane")
        self._detail: SessionDetail | None = None

    def show_session(self, detail: SessionDetail) -> None:
        if not self._detail or self._detail.status.session != detail.status.session:
            self.scroll_home(animate=False, immediate=True)
            facts = detail.status.facts
            self.border_title = Content(one_line(f"{facts.session.agent} in {project_name(facts)}"))
        self._detail = detail
        self._draw()

    def on_resize(self) -> None:
        self._draw()

    def _draw(self) -> None:
        if self._detail:
            lines = detail_lines(self._detail, time.time(), self.text_width - 1)
            if len(lines) != len(self._lines):
                self.refresh(layout=True)
            if lines != self._lines:
                self.show(lines)
