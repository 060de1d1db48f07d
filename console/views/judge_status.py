"""`bouncer judge status`, with the running gate's own modes and keys."""

from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from bouncer.console.render.text import one_line
from bouncer.console.views.base import View
from bouncer.core.judge.status import Report


class JudgeStatusView(View):
    TITLE = "Judge status"
    _shown: Report | None = None

    def body(self) -> ComposeResult:
        yield VerticalScroll(id="report", classes="pane")

    async def load(self) -> None:
        latest = await self.state.judge_status()
        if latest != self._shown:
            self._shown, box = latest, self.query_one("#report")
            await box.remove_children()
            await box.mount_all(_rows(latest))


def _rows(status: Report) -> ComposeResult:
    for heading, lines in status.items():
        texts = (
            Content.styled(one_line(text, 1000), "$text-warning" if is_problem else "")
            for text, is_problem in lines
        )
        yield Horizontal(
            Static(heading, classes="heading"), Static(Content("\n").join(texts), classes="lines")
        )
