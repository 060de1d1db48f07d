"""The calls that wait, oldest first."""

import posixpath

from textual.content import Content

from bouncer.console.render.text import clock, one_line
from bouncer.console.widgets.rows import Rows, SplitRow
from bouncer.core.calls import Call, Kind
from bouncer.core.session.asks import Ask, AskQueue

URGENT_SECONDS = 30
_WHO_WIDTH = 28


class QueuePane(Rows[Ask], can_focus=False):
    def __init__(self) -> None:
        super().__init__("Queue")

    def follow(self, queue: AskQueue, select: Ask | None = None) -> None:
        asks, selected = queue.waiting, select or self.selected
        if selected not in asks:
            later = [ask for ask in asks if selected and ask.since >= selected.since]
            selected = next(iter(later or asks), None)
        who = {ask: _who(ask.call) for ask in asks}
        width = min(max((each.cell_length for each in who.values()), default=0), _WHO_WIDTH)
        self.show(
            {
                ask: SplitRow(
                    Content.assemble(
                        ("▶ " if ask is selected else "  ", "$text-accent"),
                        who[ask].truncate(width, ellipsis=True, pad=True),
                        "  " + subject(ask.call),
                    ),
                    _times(ask, is_held=queue.is_held(ask)),
                )
                for ask in asks
            }
        )
        self.highlighted = asks.index(selected) if selected else None
        self.border_subtitle = "waited · left"
        self.set_class(len(asks) < 2, "-single")


def subject(call: Call) -> str:
    if call.kind is Kind.SHELL:
        return one_line(call.command)
    return one_line(f"{call.tool} {call.command[:1_000].removeprefix(call.cwd + '/')}")


def _who(call: Call) -> Content:
    agent = f"{call.session.agent}/{call.subagent}" if call.subagent else call.session.agent
    project = posixpath.basename(call.cwd)
    return Content.assemble(
        (one_line(agent, 16), "$text-primary"), (f" {one_line(project)}", "dim")
    )


def _times(ask: Ask, *, is_held: bool) -> Content:
    if is_held or ask.is_mirror:
        left = Content.styled("judge" if is_held else "agent", "$text-secondary")
    else:
        is_urgent = ask.seconds_left < URGENT_SECONDS
        left = Content.styled(clock(ask.seconds_left), "bold $text-error" if is_urgent else "")
    return Content.styled(f"{clock(ask.waited)} · ", "dim") + left
