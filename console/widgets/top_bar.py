"""The header: where you are, how many calls wait, autopilot and the mode."""

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Static

from bouncer.console.render.text import clock, one_line
from bouncer.core.calls import Mode
from bouncer.core.gate.state import AutopilotStatus, ModeStatus
from bouncer.core.util.humanize import counted

MODE_NAMES = {
    Mode.NORMAL: "normal",
    Mode.AUTO: "AUTO",
    Mode.YOLO: "YOLO",
    Mode.LOCAL_YOLO: "LOCAL YOLO",
}
_PARTS = ("waiting", "place", "autopilot", "mode")


class TopBar(Horizontal):
    def __init__(self) -> None:
        super().__init__()
        self._parts = {name: Static(id=name) for name in _PARTS}

    def compose(self) -> ComposeResult:
        yield Static("bouncer", id="name")
        yield from self._parts.values()

    def show(
        self, waiting: int, place: str, status: ModeStatus, autopilot: AutopilotStatus
    ) -> None:
        texts = {
            "waiting": f"{waiting} waiting" if waiting else "all quiet",
            "place": one_line(place),
            "mode": f" {_describe_mode(status)} ",  # padding would not be reversed with the text
            "autopilot": _describe_autopilot(autopilot, status),
        }
        for name, text in texts.items():
            if self._parts[name].content != text:
                self._parts[name].update(Content(text))
        self._parts["waiting"].set_class(waiting > 0, "-needed")
        self._parts["autopilot"].display = bool(texts["autopilot"])
        self._parts["autopilot"].set_class(bool(autopilot.why_paused), "-paused")
        is_plain = status.mode is Mode.NORMAL and not status.sessions_in_yolo
        self._parts["mode"].display = not (is_plain and autopilot.is_on)
        self.set_class(bool(status.sessions_in_yolo), "-yolo")
        self.set_class(status.mode is Mode.AUTO and not status.sessions_in_yolo, "-auto")


class PauseLine(Static):
    """The header's second line, which says why autopilot is paused. The first has no room."""

    def show(self, autopilot: AutopilotStatus, status: ModeStatus) -> None:
        text = ""
        if autopilot.is_on and autopilot.why_paused and not status.is_yolo:
            text = f"Autopilot is paused for file changes: {one_line(autopilot.why_paused)}"
        if text != self.content:
            self.update(Content(text))
        self.display = bool(text)


def _describe_autopilot(autopilot: AutopilotStatus, status: ModeStatus) -> str:
    """Return autopilot's label, or nothing if it is off or YOLO answers in its place."""
    if not autopilot.is_on or status.is_yolo:
        return ""
    if autopilot.why_paused:
        return "autopilot: paused"
    if autopilot.approves_unmatched and autopilot.passes_recoverable:
        return "autopilot"
    return "autopilot: partly"


def _describe_mode(status: ModeStatus) -> str:
    """Return the mode of the session in view, unless YOLO is on elsewhere, which matters more."""
    in_yolo = status.sessions_in_yolo
    if in_yolo and not status.is_yolo:
        if None in in_yolo:
            return "YOLO: other sessions"
        return f"YOLO: {counted(len(in_yolo), 'other session')}"
    if status.is_paused:
        return "AUTO: paused"
    if status.mode is Mode.NORMAL:
        return "mode: normal"
    whom = "this session" if status.is_own else "all sessions"
    text = f"{MODE_NAMES[status.mode]}: {whom}"
    if status.session in in_yolo and len(in_yolo) > 1:
        text += f" and {len(in_yolo) - 1} more"
    if status.seconds_left is not None:
        text += f" {clock(status.seconds_left)}"
    return text
