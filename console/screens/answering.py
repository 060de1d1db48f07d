"""A page other than the main screen on which one waiting call can be seen and answered."""

from textual.binding import Binding

from bouncer.console.keys.bindings import borrowed, own_name, section
from bouncer.console.screens.answers import ALLOWING, ANSWER_KEYS, AnswerActions
from bouncer.console.screens.call_page import CallPage
from bouncer.console.screens.previews import promised_preview
from bouncer.console.widgets.key_bar import Hint
from bouncer.core.session.asks import Ask


class AnsweringPage(CallPage):
    """A subclass yields `call_pane` in its body, and says with `show_ask` what that is to show."""

    BINDINGS = [*section("Answer a waiting call", *map(borrowed, ANSWER_KEYS))]
    APPROVING = ALLOWING

    @property
    def redraw_interval(self) -> float | None:
        return 1 if self.call_pane.ask else None

    def show_ask(self, ask: Ask | None) -> None:
        """Show the call whole, with its preview, or with None show no call."""
        if ask is not self.call_pane.ask:
            self.clear_call()
            self.call_pane.display = ask is not None
            if ask:
                self.run_worker(self._preview(ask), group="call")
            self.reload()
        if ask:
            last_prompt = self.state.last_prompt_of(ask.call.session)
            self.call_pane.show(ask, last_prompt, is_with_judge=self.state.is_with_judge(ask))
        self.draw_keys()

    async def _preview(self, ask: Ask) -> None:
        self.call_pane.show_preview(await promised_preview(self, ask))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "answer":
            return self.call_pane.ask is not None
        return super().check_action(action, parameters)

    def would_work(self, binding: Binding) -> bool:
        if (ask := self.call_pane.ask) and AnswerActions(self, ask).why_not(own_name(binding)):
            return False
        return super().would_work(binding)

    def hints(self) -> list[Hint]:
        answers = {binding.id for binding in ANSWER_KEYS}
        return sorted(super().hints(), key=lambda hint: own_name(hint.binding) not in answers)

    async def action_answer(self, name: str) -> None:
        if ask := self.call_pane.ask:
            await AnswerActions(self, ask).give(name)
