"""The header: what needs the person, where they are, and the modes."""

from collections.abc import Iterator
from dataclasses import dataclass

from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from bouncer.console.render.sessions import MODE_NAMES, minutes_left
from bouncer.console.render.text import one_line
from bouncer.core.calls import Mode, Session
from bouncer.core.gate.state import AutopilotStatus, ModeStatus
from bouncer.core.session.phone_status import PhoneStatus
from bouncer.core.session.presence import Away
from bouncer.core.util.humanize import counted

_YOLO_BADGE = "bold reverse $text-error"
_AUTO_BADGE = "bold reverse $text-secondary"
_AWAY = {
    Away.HOLD: "You are away: every ask is held. Press any key to come back.",
    Away.REFUSE: "You are away: every ask is refused at once. Press any key to come back.",
}


@dataclass(frozen=True)
class Header:
    """All that the header tells."""

    place: str
    waiting: int
    in_own_window: int
    """How many agents wait for the person in their own windows."""
    missed: int
    away: Away | None
    phone: PhoneStatus | None
    mode: ModeStatus
    autopilot: AutopilotStatus


class TopBar(Widget):
    _header: Header | None = None

    def show(self, header: Header) -> None:
        if header != self._header:
            self._header = header
            self.set_class(bool(header.mode.sessions_in_yolo), "-yolo")
            self.refresh()

    def render(self) -> Content:
        """Return the line, in the fullest wording that fits. The place gives way first."""
        header, width = self._header, self.size.width
        if header is None:
            return Content()
        colour = "$error" if header.mode.sessions_in_yolo else "$primary"
        name = Content.styled(" bouncer ", f"bold $background on {colour}")
        for brevity in range(3):
            left = name + " " + Content(" · ").join(_needs(header, brevity)) + " "
            right = Content().join(_badges(header, brevity))
            if left.cell_length + right.cell_length <= width:
                break
        else:
            left = left[len(name) :]
        place = Content.styled(f" {one_line(header.place)}", "bold")
        room = max(width - right.cell_length, 1)
        return (left + place).rstrip().truncate(room, ellipsis=True, pad=True) + right


class StatusLine(Static):
    """The header's second line, for what the first has no room to explain."""

    def show(self, header: Header) -> None:
        autopilot, text = header.autopilot, ""
        if header.away:
            text = _AWAY[header.away]
        elif autopilot.is_on and autopilot.why_paused and not header.mode.is_yolo:
            text = f"Autopilot is paused for file changes: {one_line(autopilot.why_paused)}"
        if text != self.content:
            self.update(Content(text))
            self.set_class(header.away is not None, "-away")
        self.display = bool(text)


def _needs(header: Header, brevity: int) -> Iterator[Content]:
    """Yield what needs the person, or else that nothing does."""
    if header.waiting:
        yield Content.styled(f"{header.waiting} waiting", "bold $text-warning")
    if count := header.in_own_window:
        words = ("needs you", "need you") if brevity else ("agent needs you", "agents need you")
        yield Content.styled(counted(count, *words), "bold $text-warning")
    if header.missed:
        yield Content.styled(f"{header.missed} missed", "bold $text-error")
    if not (header.waiting or header.in_own_window or header.missed):
        yield Content.styled("all quiet", "dim")


def _badges(header: Header, brevity: int) -> Iterator[Content]:
    """Yield the badges on the right. With more `brevity`, only what warns is left."""
    mode, autopilot, phone = header.mode, header.autopilot, header.phone
    if phone and phone.is_problem:
        yield _badge(phone.words if brevity < 2 else "phone!", "bold $text-warning")
    elif phone and not brevity:
        yield _badge(phone.words, "dim")
    if autopilot.is_on and not mode.is_yolo and brevity < 2:
        style = "bold $text-warning" if autopilot.why_paused else "bold $text-success"
        yield _badge(_describe_autopilot(autopilot), style)
    modes = list(_modes(mode))
    for name, whom, style in modes:
        yield _badge(f"{name}: {whom}" if brevity < 2 else _brief(name, whom), style)
    if not (modes or autopilot.is_on or brevity):
        yield _badge("mode: normal", "dim")


def _badge(text: str, style: str) -> Content:
    return Content.styled(f" {text} ", style)


def _brief(name: str, whom: str) -> str:
    return f"{name}: other" if "other" in whom else name


def _describe_autopilot(autopilot: AutopilotStatus) -> str:
    if autopilot.why_paused:
        return "autopilot: paused"
    if autopilot.approves_unmatched and autopilot.passes_recoverable:
        return "autopilot"
    return "autopilot: partly"


def _modes(status: ModeStatus) -> Iterator[tuple[str, str, str]]:
    """Yield the name, reach and style of each mode that is on, here or in another session."""
    if status.is_paused:
        yield "AUTO", "paused", _AUTO_BADGE
    elif status.mode is Mode.AUTO:
        yield "AUTO", _reach(status, status.sessions_in_auto), _AUTO_BADGE
    elif status.sessions_in_auto:
        yield "AUTO", _others(status, status.sessions_in_auto), _AUTO_BADGE
    if status.is_yolo:
        yield MODE_NAMES[status.mode], _reach(status, status.sessions_in_yolo), _YOLO_BADGE
    elif status.sessions_in_yolo:
        yield "YOLO", _others(status, status.sessions_in_yolo), _YOLO_BADGE


def _reach(status: ModeStatus, sessions: tuple[Session | None, ...]) -> str:
    """Return whom the selected session's mode covers, and for how much longer."""
    text = "this session" if status.is_own else "all sessions"
    if status.session in sessions and len(sessions) > 1:
        text += f" and {len(sessions) - 1} more"
    if status.seconds_left is not None:
        text += f" {minutes_left(status.seconds_left)}"
    return text


def _others(status: ModeStatus, sessions: tuple[Session | None, ...]) -> str:
    if None in sessions:
        return "other sessions"
    return counted(len(sessions), "other session" if status.session else "session")
