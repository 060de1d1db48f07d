"""The part of the main screen that follows the gate, and moves the selection."""

from textual.app import ComposeResult
from textual.content import Content
from textual.message import Message
from textual.widgets import OptionList

from bouncer.console.keys.bindings import key_label
from bouncer.console.main.autopilot import AutopilotMention
from bouncer.console.main.batch import Batch
from bouncer.console.main.demo import Demo
from bouncer.console.main.layout import SHORT_BELOW, TWO_COLUMNS_FROM
from bouncer.console.main.panes import Panes
from bouncer.console.main.selection import Selection
from bouncer.console.main.warnings import current_warnings
from bouncer.console.render.board import BoardItem, neighbour
from bouncer.console.render.sessions import NEEDS
from bouncer.console.render.text import one_line
from bouncer.console.screens.page import Page
from bouncer.console.widgets.banner import Banner
from bouncer.console.widgets.board import BoardPane
from bouncer.console.widgets.history import session_of
from bouncer.console.widgets.key_links import key_link
from bouncer.core.calls import Session
from bouncer.core.policy.model import Policy
from bouncer.core.session.asks import Ask
from bouncer.core.util.humanize import counted

_IDLE_REDRAW_SECONDS = 30
_NAME_IN_NOTICE = 24


class BoardPage(Page):
    """Shows the board and what is selected on it. `MainScreen` adds the keys that act on that."""

    AUTO_FOCUS = ""

    class Opened(Message):
        """The whole first screen has been painted, so what can wait may begin."""

    def __init__(self) -> None:
        super().__init__()
        # Textual would add these only after a first layout, which would then be thrown away.
        width, height = self.app.size
        self.add_class("-wide" if width >= TWO_COLUMNS_FROM else "-narrow")
        self.add_class("-short" if height < SHORT_BELOW else "-tall")
        self.selection = Selection(self.state)
        self.selection.follow_board()
        self.panes = Panes(self, self.selection)
        self._history = self.panes.history
        self._banner = Banner()
        self._batch = Batch(self)
        self._demo = Demo()
        self._mention = AutopilotMention()
        self._guarded: Session | None = None
        """The session that the approving keys went to when their wait last began."""

    def body(self) -> ComposeResult:
        yield self._banner
        yield self.panes

    # What is in view

    @property
    def ask(self) -> Ask | None:
        """The selected call."""
        return self.selection.ask

    @property
    def session_in_view(self) -> Session | None:
        """The selected session. Among all sessions' calls, it is the selected record's, if any."""
        item, record = self.selection.item, self._history.record
        if item is None:
            return self.state.latest_session
        return item.session or (session_of(record) if record else None)

    @property
    def call_in_view(self) -> str | None:
        """The id of the selected row of the history, or else of the selected call."""
        chosen = self._history.record or self.ask
        return chosen.id if chosen else None

    @property
    def policy_in_view(self) -> Policy:
        if self.ask:
            return self.state.policy_for(self.ask.call)
        return self.state.policy_of(self.session)

    # Following the gate

    @property
    def redraw_interval(self) -> float:
        return 1 if self.ask else _IDLE_REDRAW_SECONDS

    def reload(self) -> None:
        """Show a call that has come or gone at once, and all else in the next batch."""
        is_shown = self.panes.is_whole and self.is_current
        if is_shown and self.state.waiting != self.panes.decision.queue.items:
            self.call_next(self._follow_gate)
            self.hurry()
        super().reload()

    async def load(self) -> None:
        try:
            self._follow_gate()
            self._banner.show(await current_warnings(self, self.policy_in_view))
            await self.panes.load(await self._notice())
        finally:  # a history that cannot be read must not keep calls from being shown
            if not self.panes.is_whole:
                self.call_after_refresh(self._mount_rest)

    async def _mount_rest(self) -> None:
        if not self.panes.is_whole:
            await self.panes.mount_rest()
            self.post_message(self.Opened())
            self.reload()

    async def _notice(self) -> Content | None:
        """Return what to say under the board while no call is in view."""
        if self.ask:
            return None
        state, status = self.state, self.selection.status
        if count := len(state.waiting_for_person):
            waits = counted(count, "call waits", "calls wait")
            words = f"{waits} for you. {key_label(self.key_of('escape'))} goes back to the queue."
            return Content.styled(words, "bold $text-warning")
        if status and status.need and not self.panes.session.display:
            return Content.styled(NEEDS[status.need], "bold $text-warning")
        if other := self._other_in_need:
            key = key_label(self.key_of("escape"))
            words = f"{one_line(state.name_of(other), _NAME_IN_NOTICE)} needs you. Press {key}."
            return Content.styled(words, "bold $text-warning")
        invitation = await self._demo.invitation(self) or await self._mention.text(self)
        if state.missed and not (invitation or state.away or self.has_class("-short")):
            key = self.key_of("missed").split(",")[0]
            words = f"{len(state.missed)} missed."
            offer = f" Press {key_label(key)} to see what happened." if key else ""
            return key_link(Content.styled(words + offer, "bold $text-error"), key)
        return invitation

    @property
    def _other_in_need(self) -> Session | None:
        """A session that waits in its own window, unless one such is selected."""
        board = self.selection.board
        waiting = [each.session for each in board if each.facts.waits]
        return waiting[0] if waiting and self.session not in waiting else None

    def _follow_gate(self) -> None:
        self.selection.follow_board()
        if self.panes.is_whole:
            self._batch.follow(self.state.waiting)
            self.selection.follow_queue(is_in_history=self._history.has_focus)
        self._draw_selection()

    def _draw_selection(self) -> None:
        """Draw what is selected, and shut the approving keys if they now go to something else."""
        panes = self.panes
        if panes.is_whole:
            if self.ask is not panes.decision.call.ask:
                self._change_call(panes.decision.call.ask)
            panes.decision.show(self.ask, self._batch.asks)
        if self._history.has_focus and self._history.item != self.selection.item:
            self._leave_history()
        if self.session_in_view != self._guarded:
            self._guarded = self.session_in_view
            self.key_guard.restart()
        panes.draw_board()
        panes.draw_past_judge()
        self.draw_frame()

    def _change_call(self, before: Ask | None) -> None:
        self.cancel_wait()  # until the pane says that it has shown the call
        if not self.ask:
            self.start_wait()
        if not before:
            self._leave_history()

    def on_call_pane_call_shown(self) -> None:
        self.start_wait()

    # Moving

    def browse(self, item: BoardItem) -> None:
        """Select a row of the board, and its oldest waiting call if it has one."""
        if item != self.selection.item:
            self.selection.select(item)
            self._leave_history()
            self._draw_selection()

    def _select_ask(self, ask: Ask) -> None:
        self.selection.select_ask(ask)
        self._draw_selection()
        self.reload()

    async def action_move(self, rows: int) -> None:
        """Move in the history, or else in the queue, or else on the board and on past its end."""
        history, selection = self._history, self.selection
        if history.has_focus:
            if rows == -1 and not (history.highlighted or self.ask):
                self._leave_history()
            index = (history.highlighted or 0) + rows
            history.highlighted = max(min(index, len(history.items) - 1), 0)
            self.reload()
        elif self.ask:
            asks = self.panes.decision.queue.items
            if self.ask in asks:
                self._select_ask(asks[max(0, min(asks.index(self.ask) + rows, len(asks) - 1))])
        elif rows > 0 and neighbour(selection.board, selection.item, rows) == selection.item:
            await self.action_switch_pane()
        else:
            self.action_move_on_board(rows)

    def action_move_on_board(self, rows: int) -> None:
        if self.selection.board:
            self.browse(neighbour(self.selection.board, self.selection.item, rows))

    def on_board_pane_clicked(self, message: BoardPane.Clicked) -> None:
        self.hurry()
        self.browse(message.item)

    async def action_page(self, pages: int) -> None:
        session = self.panes.session
        if self._history.has_focus:
            await self.action_move(pages * max(self._history.size.height // 2, 2))
        elif self.ask:
            self.panes.decision.call.scroll_pages(pages)
        elif session.is_attached:
            session.scroll_relative(y=pages * max(session.size.height - 1, 1), animate=False)

    async def action_switch_pane(self) -> None:
        history, item = self._history, self.selection.item
        if history.has_focus:
            self._leave_history()
        elif item and history.is_attached and history.region:
            if history.item != item:  # the key came right after one that moved the selection
                await history.load(item)
            if history.items:
                self.set_focus(history)

    def _leave_history(self) -> None:
        self.set_focus(None)
        if self._history.is_attached:
            self._history.scroll_home(animate=False)
        self.reload()

    def on_descendant_focus(self) -> None:
        self._draw_selection()
        self.reload()

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        if event.option_list is self._history and self._history.take_move():
            self.key_guard.restart()
            self.reload()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        queue = self.panes.decision.queue
        if event.option_list is queue and event.option_index < len(queue.items):
            self._leave_history()
            self._select_ask(queue.items[event.option_index])
