"""What every screen shares: a key bar, and the guard against stray keys."""

from collections.abc import Awaitable, Callable, Collection
from typing import TYPE_CHECKING, ClassVar, TypeVar

from textual import events
from textual.binding import Binding
from textual.screen import Screen
from textual.timer import Timer

from bouncer.console.keys import bindings as keys
from bouncer.console.keys.stray import KeyGuard
from bouncer.console.widgets.key_bar import Hint, KeyBar
from bouncer.core.errors import describe
from bouncer.core.gate.services import Services

if TYPE_CHECKING:
    from bouncer.console.app import Console

Result = TypeVar("Result")

_NOTE_SECONDS = 3


class BaseScreen(Screen[Result]):
    APPROVING: ClassVar[Collection[str]] = ()
    """The names of the keys that approve or loosen something, which a stray key must not do."""

    app: "Console"

    def __init__(self, *, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self.key_guard = KeyGuard(self.app.clock, self.draw_keys)
        self.key_bar = KeyBar()
        self._note = ""
        self._note_timer: Timer | None = None
        self._waits_cancelled = 0

    @property
    def gate(self) -> Services:
        return self.app.gate

    def say(self, text: str, *, is_problem: bool = False) -> None:
        self.app.say(text, is_problem=is_problem)

    def attempt(self, work: Awaitable[object], group: str = "gate") -> None:
        """Do it in the background, then redraw. A failure is shown, and takes nothing down."""
        app = self.app

        async def reporting() -> None:
            try:
                await work
            except Exception as error:
                app.say(describe(error), is_problem=True)
            app.gate.changes.signal()

        app.run_worker(reporting(), group=group)

    # The key bar

    def named_keys(self) -> list[Binding]:
        """This screen's keys, where the config has put them."""
        return [self.app.preferences.placed(binding) for binding in keys.bindings_of(type(self))]

    def state_of(self, binding: Binding) -> bool | None:
        """As `check_action`: False for a key that does not apply, None for one greyed out."""
        return self.check_action(binding.action.partition("(")[0], ())

    def key_of(self, name: str) -> str:
        return next(binding.key for binding in self.named_keys() if binding.id == name)

    def press(self, name: str) -> None:
        """For a click that stands for a key."""
        self.app.action_press(self.key_of(name).split(",")[0])

    def works(self, binding: Binding) -> bool:
        return self.key_guard.is_open() or not self.approves(binding)

    def hints(self) -> list[Hint]:
        return [
            Hint(binding, bool(state) and self.works(binding))
            for binding in self.named_keys()
            if binding.show and (state := self.state_of(binding)) is not False
        ]

    def draw_keys(self) -> None:
        if self.is_attached:
            self.key_bar.show(self.hints(), self._note)

    def refuse(self, why: str) -> None:
        """Say why a key did nothing, and start the wait again."""
        self.key_guard.restart()
        self.show_note(why)

    def show_note(self, note: str, seconds: float = _NOTE_SECONDS) -> None:
        """Above the keys, until the next key."""
        if self._note_timer:
            self._note_timer.stop()
        self._note_timer = self.set_timer(seconds, lambda: self.show_note("")) if note else None
        if note != self._note:
            self._note = note
            self.draw_keys()

    # Stray keys

    def approves(self, binding: Binding) -> bool:
        return binding.id in self.APPROVING

    def start_wait(self) -> None:
        """The wait starts once what is in view has really been painted."""
        self.cancel_wait()
        this_wait = self._waits_cancelled

        def painted() -> None:
            if self.is_active and this_wait == self._waits_cancelled and not self.app.is_stalled:
                self.key_guard.show()

        self.call_after_refresh(painted)

    def cancel_wait(self) -> None:
        self._waits_cancelled += 1
        self.key_guard.hide()

    def on_screen_resume(self) -> None:
        self.start_wait()

    def on_screen_suspend(self) -> None:
        self.key_guard.hide()

    def admits(self, event: events.Key) -> bool:
        """Whether the bindings may see this key."""
        active = self.active_bindings.get(event.key)
        if active and self.approves(active.binding) and self.is_stray(event):
            self.refuse(f"{keys.shown(event.key)} was ignored: too soon. Press it again.")
            return False
        if not active and event.is_printable:
            self.note_unbound_key()
        self.show_note("")
        return True

    def is_stray(self, event: events.Key) -> bool:
        return not self.key_guard.is_open(event.time) or self.app.keystrokes.is_in_burst

    def note_unbound_key(self) -> None:
        self.key_guard.restart()

    def approve(self, then: Callable[[], object]) -> None:
        """For an approving key's action: `then` runs unless pasted text follows the key."""
        self.app.keystrokes.unless_burst(then)
        self.key_guard.restart()
