"""A page other than the main screen on which one waiting call can be seen and answered."""

from textual import events
from textual.binding import Binding

from bouncer.console.keys.bindings import borrowed, key, section
from bouncer.console.screens.answers import ALLOWING, ANSWER_KEYS, AnswerActions
from bouncer.console.screens.page import Page
from bouncer.console.screens.previews import promised_preview
from bouncer.console.widgets.call_pane import CallPane
from bouncer.console.widgets.key_bar import Hint
from bouncer.core.session.asks import Ask

_SCROLLING = [
    key("pagedown", "scroll_call(1)", "", "Scroll the call down", "page_down"),
    key("pageup", "scroll_call(-1)", "", "Scroll the call up", "page_up"),
]


class AnsweringPage(Page):
    """A subclass yields `call_pane` in its body, and says with `show_ask` what that is to show."""

    BINDINGS = [*section("Answer a waiting call", *map(borrowed, [*ANSWER_KEYS, *_SCROLLING]))]
    APPROVING = ALLOWING

    def __init__(self) -> None:
        super().__init__()
        self.call_pane = CallPane()
        self.call_pane.display = False

    @property
    def redraw_interval(self) -> float | None:
        return 1 if self.call_pane.ask else None

    def show_ask(self, ask: Ask | None) -> None:
        """Show the call whole, with its preview, or with None show no call."""
        if ask is not self.call_pane.ask:
            self.cancel_wait()  # until the pane says that it has shown the call
            self.call_pane.clear()
            self.call_pane.display = ask is not None
            self.workers.cancel_group(self, "preview")
            if ask:
                self.run_worker(self._preview(ask), group="preview")
            self.reload()
        if ask:
            live = self.state.live_session(ask.call.session)
            last_prompt = live.last_prompt if live else None
            self.call_pane.show(ask, last_prompt, is_with_judge=self.state.is_with_judge(ask))
        self.draw_keys()

    async def _preview(self, ask: Ask) -> None:
        self.call_pane.show_preview(await promised_preview(self, ask))

    def on_call_pane_call_shown(self) -> None:
        self.start_wait()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("answer", "scroll_call"):
            return self.call_pane.ask is not None
        return super().check_action(action, parameters)

    def would_work(self, binding: Binding) -> bool:
        if (ask := self.call_pane.ask) and AnswerActions(self, ask).why_not(binding.id):
            return False
        return super().would_work(binding)

    def hints(self) -> list[Hint]:
        answers = {binding.id for binding in ANSWER_KEYS}
        return sorted(super().hints(), key=lambda hint: hint.binding.id not in answers)

    def admits(self, event: events.Key) -> bool:
        """Refuse a stray key, and any approving key while the call cannot be seen."""
        active = self.active_bindings.get(event.key)
        why_not = self.call_pane.why_not_in_view(self.key_bar.note_rows)
        if active and self.approves(active.binding) and why_not:
            self.refuse(why_not)
            return False
        return super().admits(event)

    async def action_answer(self, name: str) -> None:
        if ask := self.call_pane.ask:
            await AnswerActions(self, ask).give(name)

    def action_scroll_call(self, pages: int) -> None:
        self.call_pane.scroll_pages(pages)
