"""The selected call, whole, and below it what would be lost and why it asks."""

import asyncio
import math

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.message import Message
from textual.widgets import Static

from bouncer.console.render.listing import ListingLine
from bouncer.console.render.sessions import span
from bouncer.console.render.text import clock, one_line, short_path
from bouncer.console.widgets.call_text import calls
from bouncer.console.widgets.call_text.matches import (
    Layout,
    Losses,
    Objection,
    layouts,
    objections_to,
)
from bouncer.console.widgets.listing import Listing
from bouncer.console.widgets.queue import URGENT_SECONDS
from bouncer.core.agent_profiles import AGENT_PROFILES
from bouncer.core.calls import Call
from bouncer.core.session.asks import Ask

_BAR_WIDTH = 12
_ROWS_BEFORE_REASON = 5
"""The agent's stated reason gets none of these rows of the pane, and a third of the others."""
_MOST_ROWS_OF_REASON = 4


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
        self._losses = Losses()
        self._objections: list[Objection] = []
        self._layouts = layouts((), self._losses)

    def compose(self) -> ComposeResult:
        yield self._origin
        yield self._prompt
        yield self._reason_row
        yield Vertical(self._command, self._matches, id="listings")

    def show(self, ask: Ask, last_prompt: str | None, *, is_with_judge: bool) -> None:
        if ask is not self.ask:
            self._start(ask, is_whole=True)
        self.border_subtitle = _countdown(ask, is_with_judge=is_with_judge)
        self.set_class(is_with_judge, "-with-judge")
        self._show_prompt(last_prompt)

    def show_missed(self, ask: Ask, prompt: str | None, *, is_whole: bool) -> None:
        """Show a call that no longer waits, and so has no clock."""
        if ask is not self.ask:
            self._start(ask, is_whole=is_whole)
        self._show_prompt(prompt)

    def _show_prompt(self, last_prompt: str | None) -> None:
        asked = Content.assemble(("You asked: ", "dim"), one_line(last_prompt or "", 600))
        if asked != self._prompt.content:
            self._prompt.update(asked)
            self.call_after_refresh(self._share_rows)
        self._prompt.display = bool(last_prompt)

    def clear(self) -> None:
        """Forget the call, and stop reading it."""
        self.ask = None
        self.workers.cancel_group(self, "lines")
        self._losses = Losses()
        self._was_shown = False

    def show_preview(self, losses: Losses) -> None:
        """Show what the call would destroy. It goes before the matches."""
        if losses.summary or losses.details:
            self._losses = losses
            self._layouts = layouts(self._objections, losses)
            self._share_rows()

    def _start(self, ask: Ask, *, is_whole: bool) -> None:
        self.clear()
        self.ask = ask
        self._origin.update(origin_of(ask.call))
        self._reason.update(Content(one_line(" ".join(ask.call.stated_reason.split()), 600)))
        self._show_reason_if_it_fits(ask)
        self._is_reading = not calls.is_quick(ask.call)
        if self._is_reading:
            self._show_lines([ListingLine("Reading…", style="dim")], [])
            self.run_worker(self._read(ask, is_whole=is_whole), group="lines")
        else:
            self._show_lines(*_lines(ask, is_whole=is_whole))

    async def _read(self, ask: Ask, *, is_whole: bool) -> None:
        lines = await asyncio.to_thread(_lines, ask, is_whole=is_whole)
        self._is_reading = False
        self._show_lines(*lines)

    def _show_lines(self, command: list[ListingLine], objections: list[Objection]) -> None:
        self._objections = objections
        self._layouts = layouts(objections, self._losses)
        self._command.show(command)
        self._matches.show(self._layouts[-1].lines)
        self._share_rows()

    def on_listing_wrapped(self) -> None:
        self._share_rows()
        if self._is_ready and not self._was_shown:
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
        lines, rest = self._roomiest_layout(for_matches)
        if lines + rest != self._matches.lines:
            self._matches.show(lines + rest)
        rows = self._matches.rows_for(lines, for_matches + 1)
        for_call = room - min(rows, for_matches)
        self._command.styles.height = max(min(needed, for_call), 1)
        self.border_title = _title(
            self.ask, len(self._objections), is_cut=needed > for_call or rows > for_matches
        )

    def _roomiest_layout(self, rows: int) -> Layout:
        *roomier, tightest = self._layouts
        fitting = (each for each in roomier if self._matches.rows_for(each.lines, rows + 1) <= rows)
        return next(fitting, tightest)

    @property
    def _is_ready(self) -> bool:
        """Whether the call and its matches have been read and wrapped."""
        return not self._is_reading and bool(self._command.rows) and not self._matches.is_wrapping

    def _is_cramped(self, rows_lent: int) -> bool:
        """Return whether one line each of call and match cannot fit, even with `rows_lent` back."""
        return self.query_one("#listings").size.height + rows_lent < 2 or self.size.width < 20

    def why_not_in_view(self, rows_lent: int) -> str | None:
        """Return why the call cannot be seen, and so must not be approved, if it cannot."""
        if not self._is_ready:
            return "The call is still being read."
        if self._is_cramped(rows_lent):
            return "This pane is too small to show the call."
        return None

    def scroll_pages(self, pages: int) -> None:
        for listing in (self._command, self._matches):
            listing.scroll_relative(y=pages * max(1, listing.size.height - 1), animate=False)


def _lines(ask: Ask, *, is_whole: bool) -> tuple[list[ListingLine], list[Objection]]:
    if ask.call.changes and not is_whole:
        lines = calls.lines_of_paths(ask.call)
    else:
        lines = calls.lines_of_call(ask.call, ask.matches)
    return lines, objections_to(ask.call, ask.matches)


def _title(ask: Ask, objections: int, *, is_cut: bool) -> Content:
    title = Content("The agent's own prompt" if ask.is_mirror else "Call")
    if objections > 1 and not ask.is_mirror:
        title += f" · {objections} rules"
    if is_cut:
        title += Content.styled(" · PgDn for more", "$text-warning")
    return title


def _countdown(ask: Ask, *, is_with_judge: bool) -> Content:
    if is_with_judge:
        return Content("the judge is thinking")
    profile = AGENT_PROFILES.get(ask.call.session.agent)
    if ask.is_mirror and profile and profile.holds_dialog_back:
        return Content(f"the agent's dialog opens in {clock(ask.clock.seconds_left)}")
    if ask.is_mirror:
        return Content("or answer in the agent")
    if ask.clock.is_stopped:
        return Content(f"held: the agent waits {span(ask.clock.seconds_left)} more")
    full = math.ceil(_BAR_WIDTH * min(ask.clock.seconds_left / (ask.clock.length or 1), 1))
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
