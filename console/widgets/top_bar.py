"""The header: how many calls wait, and the mode."""

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Static

from bouncer.core.calls import Mode, Session
from bouncer.core.modes import Modes


class TopBar(Horizontal):
    def compose(self) -> ComposeResult:
        yield Static("bouncer", id="name")
        yield Static(id="waiting", markup=False)
        yield Static(id="mode", markup=False)

    def show(self, waiting: int, modes: Modes, session: Session | None) -> None:
        self.query_one("#waiting", Static).update(f"{waiting} waiting" if waiting else "all quiet")
        self.query_one("#mode", Static).update(_mode(modes, session))
        self.set_class(waiting > 0, "-needed")
        self.set_class(modes.is_any_on, "-yolo")


def _mode(modes: Modes, session: Session | None) -> str:
    if modes.for_all is Mode.YOLO:
        return "YOLO: all sessions"
    others = len(modes.by_session.keys() - {session})
    if modes.of(session) is Mode.YOLO:
        return f"YOLO: this session and {others} more" if others else "YOLO: this session"
    return f"YOLO: {others} other session{'s' * (others > 1)}" if others else "mode: normal"
