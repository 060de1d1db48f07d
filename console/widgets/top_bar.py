"""The header: where you are, how many calls wait, and the mode."""

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Static

from bouncer.console.render.text import clock, counted, one_line
from bouncer.core.calls import Mode, Session
from bouncer.core.gate.services import Services
from bouncer.core.session.modes import Modes

MODE_NAMES = {
    Mode.NORMAL: "normal",
    Mode.AUTO: "AUTO",
    Mode.YOLO: "YOLO",
    Mode.LOCAL_YOLO: "LOCAL YOLO",
}


class TopBar(Horizontal):
    def __init__(self) -> None:
        super().__init__()
        self._parts = {name: Static(id=name) for name in ("waiting", "place", "mode")}

    def compose(self) -> ComposeResult:
        yield Static("bouncer", id="name")
        yield from self._parts.values()

    def show(self, gate: Services, session: Session | None, place: str) -> None:
        waiting, modes = len(gate.asks.waiting), gate.modes
        is_paused = session in gate.judge.paused and modes.of(session) is Mode.AUTO
        mode = "AUTO: paused" if is_paused and not modes.in_yolo else _mode(modes, session)
        texts = {
            "waiting": f"{waiting} waiting" if waiting else "all quiet",
            "place": one_line(place),
            "mode": f" {mode} ",  # padding would not be reversed with the text
        }
        for name, text in texts.items():
            if self._parts[name].content != text:
                self._parts[name].update(Content(text))
        self._parts["waiting"].set_class(waiting > 0, "-needed")
        self.set_class(bool(modes.in_yolo), "-yolo")
        self.set_class(modes.of(session) is Mode.AUTO and not modes.in_yolo, "-auto")


def _mode(modes: Modes, session: Session | None) -> str:
    """YOLO anywhere comes before all else."""
    mode = modes.of(session)
    if modes.in_yolo and mode not in (Mode.YOLO, Mode.LOCAL_YOLO):
        if None in modes.in_yolo:
            return "YOLO: other sessions"
        return f"YOLO: {counted(len(modes.in_yolo), 'other session')}"
    if mode is Mode.NORMAL:
        return "mode: normal"
    whom = "this session" if session in modes.by_session else "all sessions"
    if session in modes.in_yolo and len(modes.in_yolo) > 1:
        whom += f" and {len(modes.in_yolo) - 1} more"
    left = modes.seconds_left(session)
    return f"{MODE_NAMES[mode]}: {whom}" + ("" if left is None else f" {clock(left)}")
