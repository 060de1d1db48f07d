"""The selected call, whole, with the parts that matched marked in place and listed below it."""

import asyncio
import math
from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.message import Message
from textual.widgets import Static

from bouncer.console.render.listing import ListingLine
from bouncer.console.render.text import clock, one_line, short_path
from bouncer.console.widgets.call_text import calls
from bouncer.console.widgets.listing import Listing
from bouncer.console.widgets.queue import URGENT_SECONDS
from bouncer.core.agent_profiles import AGENT_PROFILES
from bouncer.core.calls import Call
from bouncer.core.session.asks import Ask
from bouncer.core.util.humanize import counted

_BAR_WIDTH = 12
_ROWS_BEFORE_REASON = 5
"""The agent's stated reason gets none of these rows of the pane, and a third of the others."""
_MOST_ROWS_OF_REASON = 4
_HEADLINES = 2
"""How many lines of a preview share the matches' rows. The rest take what the call leaves."""


class CallPane(Vertical):
    class CallShown(Message):
        """What the pane shows is whole now, and about to be painted."""

    def __init__(self) -> None:
        super().__init__(classes="pane")
        self.ask: Ask | None = None
        self._is_reading = self._was_shown = False
        self._origin, self._prompt = Static(id="origin"), Static(id="prompt")
        self._reason = Static(id="reason-text")
        label = Static("The agent says: ", id="reason-label")
        self._reason_row = Horizontal(label, self._reason, id="reason")
        self._command, self._matches = Listing(id="command"), Listing(id="matches")
        self._preview: list[ListingLine] = []
        self._layouts: list[list[ListingLine]] = [[]]

    def compose(self) -> ComposeResult:
        yield self._origin
        yield self._prompt
        yield self._reason_row
        yield Vertical(self._command, self._matches, id="listings")

    def show(self, ask: Ask, last_prompt: str | None, *, is_with_judge: bool) -> None:
        if ask is not self.ask:
            self.clear()
            self.ask = ask
            self._start(ask)
        self.border_subtitle = _countdown(ask, is_with_judge=is_with_judge)
        self.set_class(is_with_judge, "-held")
        asked = Content.assemble(("You asked: ", "dim"), one_line(last_prompt or "", 600))
        if asked != self._prompt.content:
            self._prompt.update(asked)
            self.call_after_refresh(self._share_rows)
        self._prompt.display = bool(last_prompt)

    def clear(self) -> None:
        """Forget the call, and stop reading it."""
        self.ask = None
        self.workers.cancel_group(self, "lines")
        self._preview = []
        self._was_shown = False

    def show_preview(self, lines: Sequence[Content]) -> None:
        """Show what the call would destroy. It goes after the matches, and hides none."""
        if lines:
            self._preview = [ListingLine.of(line) for line in lines]
            self._share_rows()

    def _start(self, ask: Ask) -> None:
        self._origin.update(origin_of(ask.call))
        self._reason.update(Content(one_line(" ".join(ask.call.stated_reason.split()), 600)))
        self._show_reason_if_it_fits(ask)
        self._is_reading = not calls.is_quick(ask.call)
        if self._is_reading:
            self._show_lines([ListingLine("Reading…", style="dim")], [[]])
            self.run_worker(self._read(ask), group="lines")
        else:
            self._show_lines(*_lines(ask))

    async def _read(self, ask: Ask) -> None:
        lines = await asyncio.to_thread(_lines, ask)
        self._is_reading = False
        self._show_lines(*lines)

    def _show_lines(self, command: list[ListingLine], layouts: list[list[ListingLine]]) -> None:
        self._layouts = layouts
        self._command.show(command)
        self._matches.show(layouts[-1])
        self._share_rows()

    def on_listing_wrapped(self) -> None:
        self._share_rows()
        if self.is_ready and not self._was_shown:
            self._was_shown = True
            self.post_message(self.CallShown())

    def _show_reason_if_it_fits(self, ask: Ask) -> None:
        """Show the agent's stated reason, in the rows that the call can spare.

        It is indented behind its label, so that no part of it can pass for a line of bouncer's.
        """
        rows = 0
        if ask.call.stated_reason.strip():
            rows = min((self.size.height - _ROWS_BEFORE_REASON) // 3, _MOST_ROWS_OF_REASON)
        if rows > 0 or self._reason_row.display:
            self._reason_row.display = rows > 0
            self._reason.styles.max_height = max(rows, 1)
            self.call_after_refresh(self._share_rows)

    def on_resize(self) -> None:
        if self.ask:
            self._show_reason_if_it_fits(self.ask)
        self.call_after_refresh(self._share_rows)

    def _share_rows(self) -> None:
        """Divide the height between the call and its matches.

        The matches get their rows first, so that no length of call can push them out of view.
        """
        if not (self.ask and self._matches.size.width):
            return
        room = self.query_one("#listings").size.height - self._command.styles.margin.height
        needed = len(self._command.rows)
        least_for_call = min(needed, max(room // 3, 1))
        for_matches = max(room - least_for_call, 1)
        headlines, details = self._preview[:_HEADLINES], self._preview[_HEADLINES:]
        lines = self._roomiest_layout(headlines, for_matches)
        if lines + details != self._matches.lines:
            self._matches.show(lines + details)
        listed = min(max(len(self._matches.rows) - len(details), len(lines)), for_matches)
        for_call = room - listed
        self._command.styles.height = max(min(needed, for_call), 1)
        self.border_title = _title(self.ask, needed if needed > for_call else 0)

    def _roomiest_layout(self, headlines: list[ListingLine], rows: int) -> list[ListingLine]:
        """Return the matches and then `headlines`, in the roomiest layout that fits `rows`."""
        *roomier, tightest = self._layouts
        for layout in roomier:
            lines = [*layout, ListingLine(""), *headlines] if headlines else layout
            if self._matches.fits(lines, rows):
                return lines
        return tightest + headlines

    @property
    def is_ready(self) -> bool:
        """Whether the call and its matches have been read and wrapped."""
        return not self._is_reading and bool(self._command.rows) and not self._matches.is_wrapping

    def is_cramped(self, rows_lent: int) -> bool:
        """Return whether one line each of call and match cannot fit, even with `rows_lent` back."""
        return self.query_one("#listings").size.height + rows_lent < 2 or self.size.width < 20

    def scroll_pages(self, pages: int) -> None:
        for listing in (self._command, self._matches):
            listing.scroll_relative(y=pages * max(1, listing.size.height - 1), animate=False)


def _lines(ask: Ask) -> tuple[list[ListingLine], list[list[ListingLine]]]:
    layouts = calls.layouts_of_matches(calls.listed(ask.matches))
    return calls.lines_of_call(ask.call, ask.matches), layouts


def _title(ask: Ask, rows_to_scroll: int) -> Content:
    title = Content("The agent's own prompt" if ask.is_mirror else "Call")
    if len(ask.matches) > 1 and not ask.is_mirror:
        title += f" · {counted(len(ask.matches), 'match', 'matches')}"
    if rows_to_scroll:
        title += Content.styled(f" · {rows_to_scroll:,} rows, PgDn", "$text-warning")
    return title


def _countdown(ask: Ask, *, is_with_judge: bool) -> Content:
    if is_with_judge:
        return Content("the judge is thinking")
    profile = AGENT_PROFILES.get(ask.call.session.agent)
    if ask.is_mirror and profile and profile.holds_dialog_back:
        return Content(f"the agent's dialog opens in {clock(ask.clock.seconds_left)}")
    if ask.is_mirror:
        return Content("or answer in the agent")
    full = (
        math.ceil(_BAR_WIDTH * ask.clock.seconds_left / ask.clock.length)
        if ask.clock.length > 0
        else 0
    )
    colour = "$text-error" if ask.clock.seconds_left < URGENT_SECONDS else "$text-warning"
    return Content.assemble(
        ("━" * full, colour),
        ("┄" * (_BAR_WIDTH - full), "dim"),
        f" denied in {clock(ask.clock.seconds_left)}",
    )


def origin_of(call: Call) -> Content:
    """Return who makes the call and where. A warning comes first, where no cut reaches it."""
    who = f"{call.session.agent} ({call.subagent})" if call.subagent else call.session.agent
    where = f"{one_line(call.cwd)} (remote)" if call.is_remote else short_path(call.cwd)
    return Content.assemble(
        ("May leave its sandbox: " if call.leaves_sandbox else "", "bold $text-error"),
        (one_line(who), "bold $text-primary"),
        (f" · {one_line(call.tool)} · {where}", "dim"),
    )
