"""The calls that wait, oldest first."""

from collections.abc import Collection

from rich.cells import cell_len
from textual.content import Content

from bouncer.console.render.lines import fitted
from bouncer.console.render.text import clock, one_line
from bouncer.console.widgets.rows import Rows, SplitRow
from bouncer.core.calls import Call, Kind
from bouncer.core.gate.state import GateState
from bouncer.core.session.asks import Ask
from bouncer.core.util.paths import relative

URGENT_SECONDS = 30
_WIDEST_NAME = 28


class QueuePane(Rows[Ask], can_focus=False):
    def __init__(self, state: GateState) -> None:
        super().__init__("Queue")
        self._state = state

    def show_asks(self, selected: Ask | None, marked: Collection[Ask]) -> None:
        """Show the calls that wait now, each behind the name of its session."""
        state = self._state
        names = {ask: one_line(state.name_of(ask.call.session)) for ask in state.waiting}
        width = min(max(map(cell_len, names.values()), default=0), self._widest_name)
        rows = {}
        for ask, name in names.items():
            left = Content.assemble(
                ("▶ " if ask is selected else "  ", "$text-accent"),
                _mark(ask, marked),
                (fitted(name, width), "$text-primary"),
                "  " + subject(ask.call),
            )
            rows[ask] = SplitRow(left, _times(ask, is_with_judge=state.is_with_judge(ask)))
        self.show(rows)
        self.highlighted = self.items.index(selected) if selected in rows else None
        self.border_title = f"Queue · {len(marked)} marked" if marked else "Queue"
        self.border_subtitle = "waited · left"
        self.set_class(len(rows) < 2, "-single")

    @property
    def _widest_name(self) -> int:
        return min(self.app.size.width // 8 + 5, _WIDEST_NAME)


def _mark(ask: Ask, marked: Collection[Ask]) -> Content:
    """Return the ask's mark, in a column that takes no room while none is marked."""
    if ask in marked:
        return Content.styled("● ", "bold $text-warning")
    return Content.styled("○ " if marked else "", "dim")


def subject(call: Call) -> str:
    """Return a call in one line: its command, or its tool and what that works on."""
    if call.kind is Kind.SHELL:
        return one_line(call.command)
    return one_line(f"{call.tool} {relative(call.command[:1_000], call.cwd)}")


def _times(ask: Ask, *, is_with_judge: bool) -> Content:
    if is_with_judge:
        left = Content.styled("judge", "$text-secondary")
    elif ask.clock.is_stopped:
        left = Content.styled("held", "bold $text-secondary")
    elif ask.is_mirror:
        left = Content.styled("agent", "$text-secondary")
    else:
        is_urgent = ask.clock.seconds_left < URGENT_SECONDS
        left = Content.styled(
            clock(ask.clock.seconds_left), "bold $text-error" if is_urgent else ""
        )
    return Content.styled(f"{clock(ask.clock.waited)} · ", "dim") + left
