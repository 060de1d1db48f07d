"""A page other than the main screen that shows one call, and has keys that approve it."""

from textual import events

from bouncer.console.keys.bindings import borrowed, key
from bouncer.console.screens.page import Page
from bouncer.console.widgets.call_pane import CallPane


class CallPage(Page):
    """A subclass yields `call_pane` in its body, and calls `clear_call` before another is shown."""

    BINDINGS = [
        borrowed(key("pagedown", "scroll_call(1)", "", "Scroll the call down", "page_down")),
        borrowed(key("pageup", "scroll_call(-1)", "", "Scroll the call up", "page_up")),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.call_pane = CallPane()
        self.call_pane.display = False

    def clear_call(self) -> None:
        """Drop the call and its workers, and shut the approving keys until the next is shown."""
        self.cancel_wait()
        self.call_pane.clear()
        self.workers.cancel_group(self, "call")

    def on_call_pane_call_shown(self) -> None:
        self.start_wait()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "scroll_call":
            return self.call_pane.ask is not None
        return super().check_action(action, parameters)

    def admits(self, event: events.Key) -> bool:
        """Refuse a stray key, and any approving key while the call cannot be seen."""
        active = self.active_bindings.get(event.key)
        why_not = self.call_pane.why_not_in_view(self.key_bar.note_rows)
        is_approving = active is not None and self.approves(active.binding)
        if is_approving and why_not:
            self.refuse(why_not)
            return False
        if event.is_printable and not is_approving:  # prose is full of this page's own letters
            self.key_guard.restart()
        return super().admits(event)

    def action_scroll_call(self, pages: int) -> None:
        self.call_pane.scroll_pages(pages)
