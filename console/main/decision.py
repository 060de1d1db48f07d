"""The part of the main screen in which a call is decided: the queue, the call and its judge."""

from collections.abc import Collection

from textual.containers import Vertical

from bouncer.console.screens.page import Page
from bouncer.console.screens.previews import promised_preview
from bouncer.console.widgets.call_pane import CallPane
from bouncer.console.widgets.judge_pane import JudgePane
from bouncer.console.widgets.queue import QueuePane
from bouncer.core.session.asks import Ask


class DecisionPanes(Vertical):
    def __init__(self, page: Page) -> None:
        self.queue = QueuePane(page.state)
        self.call = CallPane()
        self._judge = JudgePane()
        super().__init__(self.queue, self.call, self._judge, id="work")
        self._page = page

    def show(self, ask: Ask | None, marked: Collection[Ask]) -> None:
        """Show the waiting calls with this one selected. If it is another, start its preview."""
        state = self._page.state
        self.queue.show_asks(ask, marked)
        self._judge.show(state.judged(ask.id) if ask else None)
        if ask is None:
            self.call.clear()
            return
        if ask is not self.call.ask:
            self.run_worker(self._preview(ask), group="preview", exclusive=True)
        last_prompt = state.last_prompt_of(ask.call.session)
        self.call.show(ask, last_prompt, is_with_judge=state.is_with_judge(ask))

    async def _preview(self, ask: Ask) -> None:
        lines = await promised_preview(self._page, ask)
        if self.call.ask is ask:
            self.call.show_preview(lines)
