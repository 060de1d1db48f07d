"""Small modal screens: a reason to type, a question to answer, and the help."""

from collections.abc import Iterable

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from bouncer.console.key_guard import WAIT
from bouncer.console.text import one_line
from bouncer.core.calls import Session
from bouncer.core.desk import Ask


class ReasonDialog(ModalScreen[str | None]):
    BINDINGS = [Binding("escape", "dismiss(None)")]

    def __init__(self, ask: Ask) -> None:
        super().__init__()
        self._ask = ask

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = "Deny with a reason"
            dialog.border_subtitle = "Enter denies · Esc goes back"
            yield Static(Content(one_line(self._ask.call.command)), classes="subject")
            yield Input(placeholder="What should the agent know, or do instead?")

    def on_mount(self) -> None:
        self.set_focus(self.query_one(Input))  # now, so that no quickly typed letter is lost

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value.strip())


class KeyDialog(ModalScreen[events.Key]):
    """Closes on any key but those that scroll, and gives that key."""

    heading = ""
    hint = ""

    def text(self) -> Content:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog") as dialog:
            dialog.border_title, dialog.border_subtitle = self.heading, self.hint
            yield Static(self.text())

    def on_key(self, event: events.Key) -> None:
        is_modifier = event.key.startswith(("left_", "right_"))  # some terminals report them
        if (
            self.is_active
            and not is_modifier
            and event.key not in ("up", "down", "pageup", "pagedown")
        ):
            event.stop()
            self.dismiss(event)


class Confirmation(ModalScreen[bool]):
    BINDINGS = [Binding("y", "dismiss(True)"), Binding("escape,n", "dismiss(False)")]

    def __init__(self, heading: str, text: Content, verb: str) -> None:
        super().__init__()
        self._heading, self._text, self._verb = heading, text, verb

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog") as dialog:
            dialog.border_title = Content(self._heading)
            dialog.border_subtitle = Content(f"y {self._verb} · Esc goes back")
            yield Static(self._text)


class YoloDialog(KeyDialog):
    heading = "Switch YOLO on?"
    hint = "y switches it on · any other key goes back"

    def __init__(self, session: Session, *, is_on_elsewhere: bool) -> None:
        super().__init__(classes="-danger")
        self._session = session
        self._is_on_elsewhere = is_on_elsewhere

    def text(self) -> Content:
        elsewhere = "\n\nIt is on in another session: [b]o[/b] switches it off there."
        return Content.from_markup(
            "For [b]$session[/b] and its subagents, until you press Y again or close the console."
            "\n\n[b $text-error]Runs without asking:[/] every call that would wait for you, those"
            " waiting now included, and ordinary denies."
            "\n\n[b $text-success]Still refused:[/] the always-deny set (sudo, power, disks, root"
            " and home, bouncer itself) and commands that cannot be read."
            "\n\nThe agent is not told. Its own prompts still come to you."
            + (elsewhere if self._is_on_elsewhere else ""),
            session=one_line(f"{self._session.agent} {self._session.id[-6:]}"),
        )


class QuitDialog(KeyDialog):
    heading = "Quit?"
    hint = "y quits · any other key goes back"

    def text(self) -> Content:
        return Content("Calls are waiting. Quitting denies them.")


class HelpDialog(KeyDialog):
    heading = "Keys"
    hint = "Esc goes back"

    def __init__(self, bindings: Iterable[Binding]) -> None:
        super().__init__()
        self._listed = [binding for binding in bindings if binding.tooltip]

    def text(self) -> Content:
        rows = [
            Content.assemble(
                (f"{self.app.get_key_display(b):>5}  ", "bold $text-accent"), b.tooltip
            )
            for b in self._listed
        ]
        note = (
            f"\nA key that approves is ignored until the call has been in view for {WAIT:g} s,"
            " and any stray key starts that wait again."
        )
        return Content("\n").join([*rows, Content.styled(note, "dim")])
