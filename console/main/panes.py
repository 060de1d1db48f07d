"""The main screen's panes: which are shown, where they stand, and what each is given to draw."""

from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.content import Content
from textual.widget import Widget

from bouncer.console.keys.bindings import key_label
from bouncer.console.main.decision import DecisionPanes
from bouncer.console.main.layout import BELOW, Layout, layout_for
from bouncer.console.main.selection import Selection
from bouncer.console.render.board import ALL_SESSIONS
from bouncer.console.render.session_detail import SessionDetail
from bouncer.console.render.sessions import tally
from bouncer.console.screens.page import Page
from bouncer.console.views.recent_turns import TurnReader
from bouncer.console.widgets.board import BoardPane
from bouncer.console.widgets.gaps import Gaps
from bouncer.console.widgets.history import HistoryPane
from bouncer.console.widgets.judge_pane import JudgePane
from bouncer.console.widgets.key_links import KeyLinks
from bouncer.console.widgets.session_pane import SessionPane
from bouncer.console.widgets.welcome import Welcome
from bouncer.core.judge.service import JudgedAsk


class Panes(Container):
    """Only what the first paint shows is mounted before it. `mount_rest` adds the other panes."""

    def __init__(self, page: Page, selection: Selection) -> None:
        super().__init__(id="panes")
        self._page = page
        self._selection = selection
        self._turns = TurnReader(page, page.state, self._draw_session)
        self._board = BoardPane(page.state.mode_status)
        self._notice = KeyLinks(id="notice")
        self.decision = DecisionPanes(page)
        self.session = SessionPane()
        self.welcome = Welcome()
        self.history = HistoryPane(page.state)
        self._everyone = HistoryPane(page.state)
        self._everyone.can_focus = False
        self._gaps = Gaps(limit=1)
        self._past_judge = JudgePane()
        self._side = Vertical(self.history, self._gaps, self._past_judge, id="side")
        self._in_order: list[Widget] = [
            self._board,
            self._notice,
            self.decision,
            self.session,
            self.welcome,
            self._everyone,
            self._side,
        ]
        self._notice.display = False
        self._layout_shown: Layout | None = None
        self.is_whole = False

    def compose(self) -> ComposeResult:
        self._arrange()
        yield from (pane for pane in self._in_order if pane.display)

    async def mount_rest(self) -> None:
        for index, pane in enumerate(self._in_order):
            if not pane.is_attached:
                await self.mount(pane, before=index if index < len(self.children) else None)
        self.is_whole = True

    def on_mount(self) -> None:
        self.draw_board()

    def on_resize(self) -> None:
        if layout_for(self._selection, self.app.size) != self._layout_shown:
            self.draw_board()
            self._page.reload()

    def _arrange(self) -> Layout:
        """Show and place the panes as the selection and the size call for.

        None of this is by a class on the screen, which would restyle every widget as a call comes.
        """
        layout = layout_for(self._selection, self.app.size)
        if layout != self._layout_shown:
            self._layout_shown = layout
            self._board.display = layout.board_lines > 0
            self.session.display = layout.has_session
            self.welcome.display = layout.has_welcome
            self.welcome.set_class(layout.board_lines > 0, "-beside-board")
            _place(self.decision, layout.call)
            _place(self._everyone, layout.everyone)
            _place(self._side, layout.history)
        return layout

    def draw_board(self) -> None:
        """Draw all that needs no reading of the log."""
        selection, layout = self._selection, self._arrange()
        if self._board.display and self._board.is_attached:
            self._board.show(selection.board, selection.item, layout.board_lines)
        self._draw_session()

    def _draw_session(self) -> None:
        status = self._selection.status
        if status and self.session.display and self.session.is_attached:
            mode = self._page.state.mode_status(status.session)
            recent = self._turns.turns_of(status.session)
            self.session.show_session(SessionDetail(status, mode, recent))

    async def load(self, notice: Content | None) -> None:
        """Read and draw the history and the agents, with a notice under the board."""
        page, selection = self._page, self._selection
        self._notice.display = bool(notice and selection.board and not selection.ask)
        if notice and notice != self._notice.content:
            self._notice.update(notice)
        if selection.item and self.history.is_attached:
            await self.history.load(selection.item)
            self._gaps.show(page.state.session_gaps(selection.item.session))
            self.draw_past_judge()
        if self._everyone.display and self._everyone.is_attached:
            await self._everyone.load(ALL_SESSIONS)
        if self.welcome.display and self.welcome.is_attached:
            await self.welcome.show(
                page.state.agents_heard_at,
                {str(each.id): key_label(each.key) for each in page.named_keys()},
                has_session=page.state.latest_session is not None,
                invitation=self._about_all_sessions() if selection.board else notice,
            )

    def _about_all_sessions(self) -> Content:
        board = self._selection.board
        keys = " and ".join(key_label(self._page.key_of(name)) for name in ("yolo", "auto"))
        return Content.assemble(
            (f"{tally(board)}\n", "bold"), (f"On this row, {keys} cover every session.", "dim")
        )

    @property
    def judged(self) -> JudgedAsk | None:
        """The judge's work on the selected record or call, or else its latest in this history."""
        state = self._page.state
        if chosen := self.history.record or self._selection.ask:
            return state.judged(chosen.id)
        if self.history.item != self._selection.item:
            return None
        return next(filter(None, map(state.judged, self.history.items)), None)

    def draw_past_judge(self) -> None:
        """Show a verdict under the history, if it is on one of that history's calls."""
        judged, selection = self.judged, self._selection
        is_shown_with_call = judged and selection.ask and judged.ask.id == selection.ask.id
        is_anyones = selection.item == ALL_SESSIONS and not self.history.record
        if self._past_judge.is_attached:
            self._past_judge.show(None if is_shown_with_call or is_anyones else judged)


def _place(pane: Widget, width: int | None) -> None:
    """Hide a pane, put it below the board, or give it a column on the right."""
    pane.display = width is not None
    if width is not None:
        pane.styles.split = "none" if width == BELOW else "right"
        pane.styles.width = width or None
        pane.styles.height = "100%" if width else None
