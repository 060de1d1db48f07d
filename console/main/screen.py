"""The main screen: draws what the gate holds, and turns keys into what a person can do."""

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, Vertical
from textual.widgets import OptionList

from bouncer.console.keys.bindings import (
    key_label,
)
from bouncer.console.main import setup
from bouncer.console.main.answers import ALLOWING, AnswerActions
from bouncer.console.main.autopilot import AutopilotMention
from bouncer.console.main.batch import Batch
from bouncer.console.main.bindings import KEYS
from bouncer.console.main.demo import Demo
from bouncer.console.main.marks import alike
from bouncer.console.main.warnings import current_warnings
from bouncer.console.screens.mode_actions import ModeActions
from bouncer.console.screens.page import Page
from bouncer.console.screens.previews import promised_preview
from bouncer.console.screens.undo_actions import UndoActions
from bouncer.console.views.record import RecordView
from bouncer.console.widgets.banner import Banner
from bouncer.console.widgets.call_pane import CallPane
from bouncer.console.widgets.gaps import Gaps
from bouncer.console.widgets.history import HistoryPane
from bouncer.console.widgets.history_rows import can_undo
from bouncer.console.widgets.judge_pane import JudgePane
from bouncer.console.widgets.key_bar import Hint
from bouncer.console.widgets.queue import QueuePane
from bouncer.console.widgets.welcome import Welcome
from bouncer.core.agents import AGENTS
from bouncer.core.calls import Decider, Outcome, Session
from bouncer.core.policy.model import Policy
from bouncer.core.session.asks import Ask

_IDLE_REDRAW_SECONDS = 30


class MainScreen(Page):
    BINDINGS = [*KEYS]
    APPROVING = (*ALLOWING, "overrule")
    AUTO_FOCUS = ""

    def __init__(self) -> None:
        super().__init__()
        self._banner = Banner()
        self._welcome = Welcome()
        self._queue = QueuePane()
        self._call = CallPane()
        self._judge = JudgePane()
        self._work = Vertical(self._queue, self._call, self._judge, id="work")
        self._history = HistoryPane()
        self._gaps = Gaps(limit=1)
        self._past_judge = JudgePane()
        self._demo = Demo()
        self._batch = Batch(self)
        self._mention = AutopilotMention()
        self._browsed: Session | None = None
        self._has_backed_out = False
        """Whether Esc has just closed a view or unmarked, so that one too many must not deny."""

    def body(self) -> ComposeResult:
        yield self._banner
        with Container(id="panes"):
            yield self._work
            yield self._welcome
            yield Vertical(self._history, self._gaps, self._past_judge, id="side")

    # What is in view

    @property
    def ask(self) -> Ask | None:
        """The selected call."""
        return self._call.ask

    @property
    def session_in_view(self) -> Session | None:
        """The selected call's session, or the one being browsed, or the one last heard from."""
        if self.ask:
            return self.ask.call.session
        return self._browsed or self.state.latest_session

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

    def browse(self, session: Session) -> None:
        """Bring that session into view: its oldest waiting call, or else its history."""
        if asks := [ask for ask in self.state.waiting if ask.call.session == session]:
            self._follow_queue(asks[0])
        elif not self.ask:
            self._browsed = session
            self.set_focus(self._history)

    # Following the gate

    @property
    def redraw_interval(self) -> float:
        return 1 if self.ask or self.state.has_timed_mode else _IDLE_REDRAW_SECONDS

    def reload(self) -> None:
        """Show a call that has come or gone at once, and all else in the next batch."""
        if self.is_mounted and self.is_current and self.state.waiting != self._queue.items:
            self.call_next(self._follow_queue)
            self.hurry()
        super().reload()

    async def load(self) -> None:
        self._follow_queue()
        self._banner.show(await current_warnings(self, self.policy_in_view))
        if session := self.session:
            limit = self._history.rows_wanted(session)
            history = await self.state.history(session, limit)
            self._history.show_history(session, self.state.name_of(session), history, limit)
            self._gaps.show(self.state.session_gaps(session))
        if not self.ask:
            labels = {str(each.id): key_label(each.key) for each in self.named_keys()}
            has_session = self.state.latest_session is not None
            await self._welcome.show(
                self.state.agents_heard_at,
                labels,
                has_session=has_session,
                invitation=await self._demo.invitation(self) or await self._mention.text(self),
            )

    def _follow_queue(self, select: Ask | None = None) -> None:
        """Show the waiting calls, and select `select`, or the same call as before, or the next."""
        waiting = self.state.waiting
        with_judge = {ask for ask in waiting if self.state.is_with_judge(ask)}
        self._batch.follow(waiting)
        self._queue.show_asks(waiting, with_judge, self._batch.asks, select)
        if self._queue.selected is not self.ask:
            self._change_call(self._queue.selected)
        self._draw_call(self._queue.selected)

    def _change_call(self, ask: Ask | None) -> None:
        """Shut the approving keys and start the preview, since another call comes into view."""
        if self.ask or self.key_guard.is_open():
            self._has_backed_out = False
        self.cancel_wait()  # until the pane says that it has shown the call
        if ask:
            self.run_worker(self._preview(ask), group="preview", exclusive=True)
        else:
            self.start_wait()
        if not self.ask:
            self._leave_history()

    def on_call_pane_call_shown(self) -> None:
        self.start_wait()

    async def _preview(self, ask: Ask) -> None:
        losses = await promised_preview(self, ask)
        if self.ask is ask:
            self._call.show_preview(losses)

    def _draw_call(self, ask: Ask | None) -> None:
        if ask:
            live = self.state.live_session(ask.call.session)
            last_prompt = live.last_prompt if live else None
            self._call.show(ask, last_prompt, is_with_judge=self.state.is_with_judge(ask))
        else:
            self._call.clear()
        self._judge.show(self.state.judged(ask.id) if ask else None)
        if ask and self.call_in_view == ask.id:
            self._past_judge.show(None)
        else:
            self._past_judge.show(self.state.judged(self.call_in_view))
        # Not by a class on the screen, which would restyle every widget as each call arrives.
        self._work.display = ask is not None
        self._welcome.display = ask is None
        self.set_class(self.session is not None, "-visited")
        self.draw_frame()

    # Which keys apply

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        record = self._history.record
        match action:
            case "answer" | "mark" | "mark_alike":
                return self.ask is not None
            case "open_record":
                return record is not None
            case "overrule":
                denied = (Outcome.BLOCKED, Decider.JUDGE)
                return record is not None and (record.outcome, record.decided_by) == denied
            case "escape":
                return bool(self.ask or self._history.has_focus)
            case "connect" | "demo":
                return not self.ask
        return True

    def approves(self, binding: Binding) -> bool:
        return super().approves(binding) or self._modes.approves(binding)

    def would_work(self, binding: Binding) -> bool:
        if (answers := self._answers) and answers.why_not(binding.id):
            return False
        return super().would_work(binding)

    def hints(self) -> list[Hint]:
        """Leave out of the bar the keys that work but are of little use now."""
        record = self._history.record
        left_out = ["redo"]
        if not (record and can_undo(record)):
            left_out.append("undo")
        if len(self._queue.items) < 2 and not self._batch.asks:
            left_out += ["mark", "mark_alike"]
        return self._batch.adapt([h for h in super().hints() if h.binding.id not in left_out])

    def admits(self, event: events.Key) -> bool:
        """Refuse a stray key, and any approving key while the call cannot be seen."""
        active = self.active_bindings.get(event.key)
        if active and self.approves(active.binding) and self.ask:
            if not self._call.is_ready:
                self.refuse("The call is still being read.")
                return False
            if self.key_guard.is_open(event.time) and self._call.is_cramped(self.key_bar.note_rows):
                self.refuse("This pane is too small to show the call.")
                return False
        return super().admits(event)

    # Answering

    @property
    def _answers(self) -> Batch | AnswerActions | None:
        """What the answer keys go to: the marked calls, or else the selected one."""
        if self._batch.asks:
            return self._batch
        return AnswerActions(self, self.ask) if self.ask else None

    async def action_answer(self, name: str) -> None:
        if answers := self._answers:
            await answers.give(name)

    def action_mark(self) -> None:
        if self.ask:
            self._batch.toggle([self.ask])
            self._follow_queue()

    def action_mark_alike(self) -> None:
        if self.ask:
            self._batch.toggle(alike(self.ask, self._queue.items))
            self._follow_queue()

    # Moving

    def action_move(self, rows: int) -> None:
        if self._history.has_focus:
            index = (self._history.highlighted or 0) + rows
            self._history.highlighted = max(min(index, len(self._history.items) - 1), 0)
        elif self.ask:
            asks = self._queue.items
            self._follow_queue(asks[max(0, min(asks.index(self.ask) + rows, len(asks) - 1))])
        else:
            self.action_switch_pane()
        self.reload()

    def action_page(self, pages: int) -> None:
        if self._history.has_focus:
            self.action_move(pages * max(self._history.size.height // 2, 1))
        else:
            self._call.scroll_pages(pages)

    def action_switch_pane(self) -> None:
        if self._history.has_focus:
            self._leave_history()
        elif self._history.items and self._history.region:
            self.set_focus(self._history)

    async def action_escape(self) -> None:
        if self._history.has_focus:
            self._leave_history()
        elif self._batch.asks:
            self._batch.clear()
            self._has_backed_out = True
            self._follow_queue()
        elif self._has_backed_out and not self.key_guard.is_open():
            self.refuse("Esc was ignored: here it denies the call.")
        else:
            await self.action_answer("deny")

    def on_screen_suspend(self) -> None:
        self._has_backed_out = isinstance(self.app.screen, Page)

    def _leave_history(self) -> None:
        self._browsed = None
        self.set_focus(None)
        self._history.scroll_home(animate=False)
        self.reload()

    def on_descendant_focus(self) -> None:
        self._browsed = self._browsed or self._history.session
        self.reload()

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        if event.option_list is self._history and self._history.take_move():
            self.key_guard.restart()
            self.reload()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if event.option_list is self._queue:
            self._leave_history()
            self._follow_queue()

    # On a row of the history

    async def action_open_record(self) -> None:
        if record := self._history.record:
            await self.app.push_screen(RecordView(record))

    def action_overrule(self) -> None:
        async def overrule(record_id: str) -> None:
            if await self.controls.overrule(record_id):
                self.say("Overruled. The agent's next try of that call passes.")

        if record := self._history.record:
            self.approve(lambda: self.in_background(overrule(record.id)))

    # Stepping back and forward

    def action_undo(self) -> None:
        async def offer(session: Session | None, record_id: str | None) -> None:
            await UndoActions(self).step_back(await self.state.folder_of(session), record_id)

        record = self._history.record
        self.in_background(offer(self.session, record.id if record else None))

    def action_redo(self) -> None:
        async def offer(session: Session | None) -> None:
            await UndoActions(self).step_forward(await self.state.folder_of(session))

        self.in_background(offer(self.session))

    # Modes

    @property
    def _modes(self) -> ModeActions:
        """The mode keys, for the session in view. A mode that is on for all goes off for all."""
        session = self.session
        if not (self.ask or self.state.live_session(session)):
            session = None
        off_for = session if self.state.mode_status(session).is_own else None
        return ModeActions(self, on_for=session, off_for=off_for, selected=self.ask)

    async def action_yolo(self) -> None:
        modes = self._modes
        if modes.on_for or modes.is_in_yolo:
            await modes.toggle_yolo()
        else:
            sessions = key_label(self.key_of("sessions"))
            self.say(f"No session is in view. {sessions} switches modes for all of them.")

    def action_auto(self) -> None:
        self._modes.toggle_auto()

    # Setting up

    def action_connect(self, name: str) -> None:
        self.in_background(setup.offer_to_connect(self, AGENTS[name], self._welcome.forget_agents))

    def action_trust(self) -> None:
        self.in_background(setup.offer_to_trust(self, self.policy_in_view))

    def action_demo(self) -> None:
        if not self._demo.is_playing:
            self.app.workers.cancel_group(self.app, "demo")  # which removes the last one's project
            self.in_background(self._demo.play(self), "demo")
