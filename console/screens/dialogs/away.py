"""The dialog in which the person says what becomes of asks while they are away."""

from textual import events
from textual.app import ComposeResult
from textual.content import Content

from bouncer.console.keys.bindings import key, key_label, yielding
from bouncer.console.screens.dialogs.base import Dialog
from bouncer.console.widgets.key_links import KeyLinks, key_link
from bouncer.core.session.presence import Away

_CHOICES = {
    "away_hold": ("Hold every ask", "Agents wait for you, as long as their own deadlines allow."),
    "away_refuse": ("Refuse at once", "Agents go on with other work. You see what was missed."),
}


class AwayDialog(Dialog):
    BINDINGS = [
        yielding(key("h", "leave('hold')", "hold", "Hold every ask", "away_hold")),
        yielding(key("r", "leave('refuse')", "refuse", "Refuse every ask", "away_refuse")),
    ]

    def __init__(self) -> None:
        super().__init__("Going away?")

    def body(self) -> ComposeResult:
        for name, (title, effect) in _CHOICES.items():
            keys = self.key_of(name)
            line = Content.assemble((key_label(keys), "bold $text-accent"), ("  " + title, "bold"))
            yield KeyLinks(key_link(line, keys.split(",")[0]) + f"\n{effect}", classes="lead")
        yield KeyLinks("The next key ends it, and does nothing else.", classes="aside")

    def admits(self, event: events.Key) -> bool:
        is_unbound = event.is_printable and event.key not in self.active_bindings
        if is_unbound or self.host.keystrokes.is_in_burst:
            self.action_back()  # someone is typing, and not here
            return False
        return super().admits(event)

    def action_leave(self, choice: str) -> None:
        self.controls.go_away(Away(choice))
        self.action_back()
