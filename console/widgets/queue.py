"""The calls that wait, oldest first."""

import posixpath
from collections.abc import Collection, Sequence

from textual.content import Content

from bouncer.console.render.text import clock, one_line
from bouncer.console.widgets.rows import Rows, SplitRow
from bouncer.core.calls import Call, Kind
from bouncer.core.session.asks import Ask
from bouncer.core.util.paths import relative

URGENT_SECONDS = 30
_ORIGIN_WIDTH = 28


class QueuePane(Rows[Ask], can_focus=False):
    def __init__(self) -> None:
        super().__init__("Queue")

    def show_asks(
        self,
        asks: Sequence[Ask],
        with_judge: Collection[Ask],
        marked: Collection[Ask],
        select: Ask | None = None,
    ) -> None:
        """Show the asks, and select `select`, or the same one as before, or else the next."""
        selected = _same_or_next(select or self.selected, asks)
        origins = {ask: _origin(ask.call) for ask in asks}
        width = min(max((each.cell_length for each in origins.values()), default=0), _ORIGIN_WIDTH)
        rows = {}
        for ask, origin in origins.items():
            left = Content.assemble(
                ("▶ " if ask is selected else "  ", "$text-accent"),
                _mark(ask, marked),
                origin.truncate(width, ellipsis=True, pad=True),
                "  " + subject(ask.call),
            )
            rows[ask] = SplitRow(left, _times(ask, is_with_judge=ask in with_judge))
        self.show(rows)
        self.highlighted = asks.index(selected) if selected else None
        self.border_title = f"Queue · {len(marked)} marked" if marked else "Queue"
        self.border_subtitle = "waited · left"
        self.set_class(len(asks) < 2, "-single")


def _mark(ask: Ask, marked: Collection[Ask]) -> Content:
    """Return the ask's mark, in a column that takes no room while none is marked."""
    if ask in marked:
        return Content.styled("● ", "bold $text-warning")
    return Content.styled("○ " if marked else "", "dim")


def _same_or_next(selected: Ask | None, asks: Sequence[Ask]) -> Ask | None:
    """Return `selected` if it still waits, or the next to have come, or else the oldest."""
    if selected in asks:
        return selected
    later = [ask for ask in asks if selected and ask.clock.started_at >= selected.clock.started_at]
    return next(iter(later or asks), None)


def subject(call: Call) -> str:
    """Return a call in one line: its command, or its tool and what that works on."""
    if call.kind is Kind.SHELL:
        return one_line(call.command)
    return one_line(f"{call.tool} {relative(call.command[:1_000], call.cwd)}")


def _origin(call: Call) -> Content:
    agent = f"{call.session.agent}/{call.subagent}" if call.subagent else call.session.agent
    project = posixpath.basename(call.cwd)
    return Content.assemble(
        (one_line(agent, 16), "$text-primary"), (f" {one_line(project)}", "dim")
    )


def _times(ask: Ask, *, is_with_judge: bool) -> Content:
    if is_with_judge:
        left = Content.styled("judge", "$text-secondary")
    elif ask.is_mirror:
        left = Content.styled("agent", "$text-secondary")
    else:
        is_urgent = ask.clock.seconds_left < URGENT_SECONDS
        left = Content.styled(
            clock(ask.clock.seconds_left), "bold $text-error" if is_urgent else ""
        )
    return Content.styled(f"{clock(ask.clock.waited)} · ", "dim") + left
