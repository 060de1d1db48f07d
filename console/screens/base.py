"""What every screen shares: a key bar, and the guard against stray keys."""

from collections.abc import Awaitable, Callable, Collection
from typing import ClassVar, cast

from textual import events
from textual.binding import Binding
from textual.screen import Screen
from textual.timer import Timer

from bouncer.console.keys.bindings import bindings_of, key_label, own_name, with_keymap
from bouncer.console.keys.stray import KeyGuard
from bouncer.console.screens.host import Host
from bouncer.console.widgets.key_bar import Hint, KeyBar
from bouncer.console.widgets.key_links import KeyClicked
from bouncer.core.errors import describe

_NOTE_SECONDS = 3


class BaseScreen(Screen[None]):
    APPROVING: ClassVar[Collection[str]] = ()
    """The names of the keys that approve or loosen something, which a stray key must not do."""

    def __init__(self, *, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self.host = cast(Host, self.app)
        self.state = self.host.state
        self.controls = self.host.controls
        self.key_guard = KeyGuard(self.host.clock, self.draw_keys)
        self.key_bar = KeyBar()
        self._note = ""
        self._note_timer: Timer | None = None
        self._waits_cancelled = 0

    def say(self, text: str, *, is_problem: bool = False) -> None:
        self.host.say(text, is_problem=is_problem)

    def in_background(self, work: Awaitable[object], group: str = "gate") -> None:
        """Await `work` in a worker, then redraw. A failure is shown, and takes nothing down.

        The worker is the app's, so it goes on if this screen closes.
        """

        async def run() -> None:
            try:
                await work
            except Exception as error:
                self.say(describe(error), is_problem=True)
            self.host.redraw_soon()

        self.app.run_worker(run(), group=group)

    # The key bar

    def named_keys(self) -> list[Binding]:
        """Return this screen's bindings, with the keys that the config gives them."""
        return with_keymap(bindings_of(type(self)), self.host.preferences.keymap)

    def key_of(self, name: str) -> str:
        return next(binding.key for binding in self.named_keys() if binding.id == name)

    def applies(self, binding: Binding) -> bool | None:
        """Return `check_action`'s answer for a binding: False to hide it, None to grey it out."""
        return self.check_action(binding.action.partition("(")[0], ())

    def would_work(self, binding: Binding) -> bool:
        """Return whether a key that applies would do its work if it were pressed now."""
        return self.key_guard.is_open() or not self.approves(binding)

    def hints(self) -> list[Hint]:
        """Return the keys for the key bar, the most useful first."""
        return [
            Hint(binding, bool(applies) and self.would_work(binding))
            for binding in self.named_keys()
            if binding.show and binding.key and (applies := self.applies(binding)) is not False
        ]

    def draw_keys(self) -> None:
        if self.is_attached:
            self.key_bar.show(self.hints(), self._note)

    def show_note(self, note: str, seconds: float = _NOTE_SECONDS) -> None:
        """Show a note above the keys, until the next key or for `seconds`."""
        if self._note_timer:
            self._note_timer.stop()
        self._note_timer = self.set_timer(seconds, lambda: self.show_note("")) if note else None
        if note != self._note:
            self._note = note
            self.draw_keys()

    def press(self, name: str) -> None:
        """Press the key of the binding with this name, for a click that stands for it."""
        self.host.press(self.key_of(name).split(",")[0])

    def on_key_clicked(self, message: KeyClicked) -> None:
        self.host.press(message.key)

    # Stray keys

    def approves(self, binding: Binding) -> bool:
        """Return whether the binding approves or loosens something."""
        return own_name(binding) in self.APPROVING

    def start_wait(self) -> None:
        """Shut the approving keys, and start their wait once the screen has really been painted."""
        self.cancel_wait()
        this_wait = self._waits_cancelled

        def painted() -> None:
            if self.is_active and this_wait == self._waits_cancelled and not self.host.is_stalled:
                self.key_guard.show()

        self.call_after_refresh(painted)

    def cancel_wait(self) -> None:
        """Shut the approving keys until the next `start_wait`."""
        self._waits_cancelled += 1
        self.key_guard.hide()

    def on_screen_resume(self) -> None:
        self.start_wait()

    def on_screen_suspend(self) -> None:
        self.key_guard.hide()

    def admits(self, event: events.Key) -> bool:
        """Return whether the bindings may see this key. A stray one starts the wait again."""
        active = self.active_bindings.get(event.key)
        if active and self.approves(active.binding) and self.is_stray(event):
            self.refuse(f"{key_label(event.key)} was ignored: too soon. Press it again.")
            return False
        if not active and event.is_printable and not self.is_typing:
            self.key_guard.restart()
        self.show_note("")
        return True

    @property
    def is_typing(self) -> bool:
        """Whether letters and pasted text are meant for a field, and so are not stray."""
        return False

    def is_stray(self, event: events.Key) -> bool:
        """Return whether an approving key came before the wait was over, or within a paste."""
        if not self.key_guard.is_open(event.time):
            return True
        return self.host.keystrokes.is_in_burst and not self.is_typing

    def refuse(self, why: str) -> None:
        """Say why a key did nothing, and start the wait again."""
        self.key_guard.restart()
        self.show_note(why)

    def approve(self, then: Callable[[], object]) -> None:
        """Call `then` unless pasted text follows the key, and start the wait again.

        The action of an approving key does its work through this.
        """
        self.host.keystrokes.unless_burst(then)
        self.key_guard.restart()
