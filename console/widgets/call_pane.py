"""The selected call, with the parts that matched marked in place and listed below it."""

import time
from collections.abc import Iterator

from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from bouncer.console.text import clock, one_line, short_path, visible
from bouncer.core.desk import Ask

# Laying out more would hold up the loop that the gate shares.
MAX_CHARACTERS = 20_000
MAX_LINES = 500
MAX_LISTED = 50

_MARK = "bold underline $text-warning on $warning 15%"
_IDLE = Content.from_markup(
    "[b]Nothing is waiting.[/b]\n\n"
    "[dim]Harmless calls pass unnoticed. One that needs you\nappears here, with a bell.[/dim]\n\n"
    "Connect an agent: [$text-primary]bouncer install claude[/] or [$text-primary]pi[/]\n"
    "Press [b $text-accent]D[/] for a demo, which runs nothing."
)


class CallPane(Vertical):
    BORDER_TITLE = "Call"

    def __init__(self) -> None:
        super().__init__(classes="-idle")
        self.ask: Ask | None = None

    def compose(self) -> ComposeResult:
        yield Static(_IDLE, id="idle")
        yield Static(id="origin")
        with VerticalScroll(id="command-scroll", can_focus=False):
            yield Static(id="command")
        with VerticalScroll(id="matches-scroll", can_focus=False):
            yield Static(id="matches")

    def show(self, ask: Ask | None) -> None:
        self.border_subtitle = _countdown(ask) if ask else ""
        if ask is self.ask:
            return
        self.ask = ask
        self.set_class(ask is None, "-idle")
        if ask:
            self.query_one("#origin", Static).update(_origin(ask))
            self.query_one("#command", Static).update(Content.assemble(*_command(ask)))
            self.query_one("#matches", Static).update(Content("\n").join(_matches(ask)))
            for scroll in self.query(VerticalScroll):
                scroll.scroll_home(animate=False)

    @property
    def is_cramped(self) -> bool:
        """There is a call, and no room for its origin, a line of it and a match."""
        return self.ask is not None and (self.size.height < 3 or self.size.width < 20)

    def scroll_pages(self, pages: int) -> None:
        for scroll in self.query(VerticalScroll):
            scroll.scroll_relative(y=pages * max(1, scroll.size.height - 1), animate=False)


def _countdown(ask: Ask) -> str:
    left = ask.timeout - (time.monotonic() - ask.since)
    return "or answer in the agent" if ask.is_mirror else f"denied in {clock(left)}"


def _origin(ask: Ask) -> Content:
    call = ask.call
    who = f"{call.session.agent} ({call.subagent})" if call.subagent else call.session.agent
    return Content.assemble(
        (one_line(who), "bold $text-primary"),
        (f" · {one_line(call.tool)} · {short_path(call.cwd)}", "dim"),
    )


def _command(ask: Ask) -> Iterator[str | tuple[str, str]]:
    call = ask.call
    whole = f"{call.command}\n\n{call.written}" if call.written else call.command
    text, position = "\n".join(whole[:MAX_CHARACTERS].split("\n")[:MAX_LINES]), 0
    if hidden := len(whole) - len(text):
        yield (
            f"Too long to show: the last {hidden:,} characters are left out.\n",
            "bold $text-error",
        )
    for start, end in sorted(match.span for match in ask.matches if match.span):
        start = max(start, position)
        yield visible(text[position:start])
        yield visible(text[start:end]), _MARK
        position = max(position, end)
    yield visible(text[position:])


def _matches(ask: Ask) -> Iterator[Content]:
    matches = ask.matches
    for number, match in enumerate(matches[:MAX_LISTED], start=1):
        count = f"  {number} of {len(matches)}" if len(matches) > 1 else ""
        yield Content.assemble(
            (f" {match.level.upper()} ", "bold reverse $text-warning"),
            (f" {match.rule}", "bold"),
            (count, "dim"),
            f"  {visible(match.summary)}",
        )
        if not ask.is_mirror:
            unpadded = " ".join(match.source.split())
            yield Content.assemble("      ", (one_line(unpadded), "$text-warning"))
