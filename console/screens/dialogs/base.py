"""Small screens over a page: a question to answer, a line to type, a choice to make."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from bouncer.console.keys.bindings import key
from bouncer.console.keys.stray import BURST
from bouncer.console.render.listing import ListingLine
from bouncer.console.render.text import one_line
from bouncer.console.screens.base import BaseScreen
from bouncer.console.widgets.key_bar import Hint
from bouncer.console.widgets.listing import ScrollingListing
from bouncer.console.widgets.rows import Rows


def radio(label: str, is_chosen: bool) -> Content:
    """Return the label behind a radio button."""
    if is_chosen:
        return Content.styled(f"● {label}", "bold")
    return Content.styled(f"○ {label}", "dim")


class Dialog(BaseScreen, ModalScreen[None]):
    """A titled box with its own key bar. A subclass gives `body`."""

    BINDINGS = [key("escape", "back", "back", "Go back")]
    FOLLOWS_AN_APPROVING_KEY: ClassVar[bool] = False
    """Whether the key that opens it has had to wait already, so that its own keys work at once."""

    def __init__(self, heading: str, *, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self._heading = heading
        self._opened_by_key_at = self.host.keystrokes.last_at
        self._has_waited = self.FOLLOWS_AN_APPROVING_KEY
        if self._has_waited:
            self.key_guard.skip_wait()

    def body(self) -> ComposeResult:
        """Yield the widgets above the key bar."""
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title = Content(self._heading)
            yield from self.body()
            yield self.key_bar

    def on_mount(self) -> None:
        if fields := self.query("Input, TextArea"):
            self.set_focus(fields.first())  # now, so that no quickly typed letter is lost
        self.draw_keys()

    def start_wait(self) -> None:
        if self._has_waited:
            self._has_waited = False
        else:
            super().start_wait()

    @property
    def is_typing(self) -> bool:
        return isinstance(self.focused, Input)

    def admits(self, event: events.Key) -> bool:
        if self.FOLLOWS_AN_APPROVING_KEY and event.time - self._opened_by_key_at < BURST:
            self.action_back()  # the key that opened it was the start of pasted text
            return False
        return super().admits(event)

    def after_typing(self, then: Callable[[], object]) -> None:
        """Call `then` once the focused field has every letter typed so far.

        A binding runs ahead of letters that are still on their way to the field.
        """
        (self.focused or self).call_later(then)

    def action_back(self) -> None:
        if self.is_active:
            self.dismiss()

    def finish(self, work: Callable[[], Awaitable[object]]) -> None:
        """Start the work in the background and close, unless the dialog has closed already."""
        if self.is_active:
            self.in_background(work())
            self.dismiss()


class Confirmation(Dialog):
    """Shows a change, and makes it by calling `then` if the person confirms."""

    BINDINGS = [key("y", "confirm", "yes", "Confirm"), key("n", "back", "", "Go back", "decline")]
    APPROVING = ("confirm",)

    def __init__(
        self,
        heading: str,
        text: Content,
        verb: str,
        then: Callable[[], Awaitable[object]],
        lines: Sequence[ListingLine] = (),
    ) -> None:
        super().__init__(heading, classes="-large" if lines else None)
        self._text = text
        self._verb = verb
        self._then = then
        self._lines = lines

    def body(self) -> ComposeResult:
        if self._lines:
            yield Static(self._text, classes="lead")
            yield ScrollingListing(self._lines)
        else:
            yield VerticalScroll(Static(self._text))

    def hints(self) -> list[Hint]:
        return [
            hint.labelled(self._verb) if self.approves(hint.binding) else hint
            for hint in super().hints()
        ]

    def action_confirm(self) -> None:
        self.approve(lambda: self.finish(self._then))


class Report(Dialog):
    """Shows lines that are too many, or matter too much, for a message that fades."""

    def __init__(self, heading: str, text: Content, lines: Sequence[ListingLine]) -> None:
        super().__init__(heading, classes="-large")
        self._text = text
        self._lines = lines

    def body(self) -> ComposeResult:
        yield Static(self._text, classes="lead")
        yield ScrollingListing(self._lines)


class QuitDialog(Dialog):
    """Asks before quitting or suspending while calls wait."""

    BINDINGS = [key("y", "confirm", "yes", "Confirm"), key("n", "back", "", "Go back", "decline")]

    def __init__(self, verb: str, consequence: str, leave: Callable[[], object]) -> None:
        super().__init__(f"{verb}?")
        self._consequence, self._leave = consequence, leave

    def body(self) -> ComposeResult:
        yield Static(Content(self._consequence))

    def action_confirm(self) -> None:
        self._leave()


class LineDialog(Dialog):
    """Asks for one line of text about a subject, and passes it to `then`."""

    BINDINGS = [key("enter", "submit", "send", "Send the text")]

    def __init__(
        self, heading: str, subject: str, question: str, then: Callable[[str], object]
    ) -> None:
        super().__init__(heading)
        self._subject, self._then = subject, then
        self._input = Input(placeholder=question)

    def body(self) -> ComposeResult:
        yield Static(Content(one_line(self._subject)), classes="lead subject")
        yield self._input

    def action_submit(self) -> None:
        self.after_typing(self._submit)

    def _submit(self) -> None:
        if self.is_active:
            self._then(self._input.value.strip())
            self.dismiss()


class NoteDialog(LineDialog):
    """A `LineDialog` that allows a call when its text is sent."""

    APPROVING = ("submit",)
    FOLLOWS_AN_APPROVING_KEY = True


class Picker(Dialog):
    """Offers a few values, each with a description, and passes a new choice to `then`."""

    BINDINGS = [key("enter", "submit", "choose", "Choose the selected value")]
    APPROVING = ("submit",)
    FOLLOWS_AN_APPROVING_KEY = True

    def __init__(
        self,
        heading: str,
        choices: Mapping[str, str],
        current: str,
        then: Callable[[str], Awaitable[object]],
    ) -> None:
        super().__init__(heading)
        self._choices = choices
        self._current = current
        self._then = then
        self._rows = Rows[str]("")
        self._about = Static(id="about")

    def body(self) -> ComposeResult:
        yield self._rows
        yield self._about

    def on_mount(self) -> None:
        self._rows.show({value: radio(value, value == self._current) for value in self._choices})
        if self._current in self._choices:
            self._rows.highlighted = self._rows.items.index(self._current)
        self.set_focus(self._rows)

    def on_option_list_option_highlighted(self) -> None:
        self._about.update(Content(self._choices.get(self._rows.selected or "", "")))

    def on_option_list_option_selected(self) -> None:
        self.press("submit")

    def action_submit(self) -> None:
        self.after_typing(self._submit)

    def _submit(self) -> None:
        if (value := self._rows.selected) is None or value == self._current:
            self.action_back()
        else:
            self.finish(lambda: self._then(value))
