"""The main screen: draws what the gate holds, and turns keys into what a person can do."""

from textual import events
from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.widgets import OptionList

from bouncer.console.keys import bindings as keys
from bouncer.console.main import bindings as main_keys
from bouncer.console.main import setup
from bouncer.console.main.answers import Answering
from bouncer.console.main.undo import consequences, offer_undo
from bouncer.console.main.warnings import standing_warnings
from bouncer.console.screens.page import Page
from bouncer.console.views.record import RecordView
from bouncer.console.widgets.banner import Banner
from bouncer.console.widgets.call_pane import CallPane
from bouncer.console.widgets.history import HistoryPane
from bouncer.console.widgets.judge_pane import JudgePane
from bouncer.console.widgets.key_bar import Hint
from bouncer.console.widgets.queue import QueuePane
from bouncer.console.widgets.welcome import Welcome
from bouncer.core.agents import AGENTS
from bouncer.core.calls import Decider, Outcome, Session
from bouncer.core.demo import run_demo
from bouncer.core.gate.gate import Gate
from bouncer.core.policy.model import Policy
from bouncer.core.session.asks import Ask

_IDLE_TICK = 30
_NO_CALL = "-"
"""An id that hides a judge pane, to which None means the latest call."""


class MainScreen(Answering):
    BINDINGS = [*main_keys.KEYS]
    APPROVING = (*Answering.APPROVING, "overrule")
    AUTO_FOCUS = ""

    def __init__(self) -> None:
        super().__init__()
        self._banner, self._welcome = Banner(), Welcome()
        self._queue, self._call = QueuePane(), CallPane()
        self._judge, self._past_judge = JudgePane(self.gate.judge), JudgePane(self.gate.judge)
        self._work = Vertical(self._queue, self._call, self._judge, id="work")
        self._history = HistoryPane()
        self._browsed: Session | None = None
        self._has_left_a_view = False

    def body(self) -> ComposeResult:
        yield self._banner
        with Container(id="panes"):
            yield self._work
            yield self._welcome
            yield Vertical(self._history, self._past_judge, id="side")

    # What is in view

    @property
    def ask(self) -> Ask | None:
        return self._call.ask

    @property
    def session_in_view(self) -> Session | None:
        """The selected call's, or the one being browsed, or else the one last heard from."""
        return self.ask.call.session if self.ask else self._browsed or self.gate.sessions.latest

    @property
    def call_in_view(self) -> str | None:
        """The id of the selected row of the history, or else of the selected call."""
        chosen = self._history.record or self.ask
        return chosen.id if chosen else None

    @property
    def policy_in_view(self) -> Policy:
        if self.ask:
            return Gate(self.gate).policy_for(self.ask.call)
        if live := self.gate.sessions.get(self.session):
            return self.gate.configs.policy_for(
                live.cwd, agent=live.session.agent, environment=live.environment
            )
        return self.gate.configs.user()

    def browse(self, session: Session) -> None:
        """Bring that session into view: its oldest waiting call, or else its history."""
        if asks := [ask for ask in self.gate.asks.waiting if ask.call.session == session]:
            self.draw_calls(asks[0])
        elif not self.ask:
            self._browsed = session
            self.set_focus(self._history)

    # Drawing

    @property
    def tick(self) -> float:
        return 1 if self.ask or self.gate.modes.is_any_limited else _IDLE_TICK

    def reload(self) -> None:
        """A call comes and goes at once. All else waits for the next batch."""
        if self.is_mounted and self.is_current and self.gate.asks.waiting != self._queue.items:
            self.call_next(self.draw_calls)
            self.hurry()
        super().reload()

    async def load(self) -> None:
        self.draw_calls()
        self._banner.show(await standing_warnings(self, self.policy_in_view))
        if self.ask and await self.gate.sessions.recall_prompt(
            self.ask.call.session, self.gate.log
        ):
            self.draw_calls()
        if session := self.session:
            await self._history.follow(self.gate.log, session)
        if not self.ask:
            shown = {str(each.id): keys.shown(each.key) for each in self.named_keys()}
            await self._welcome.show(self.gate.sessions, shown)

    def draw_calls(self, select: Ask | None = None) -> None:
        queue, before = self.gate.asks, self.ask
        self._queue.follow(queue, select)
        ask = self._queue.selected
        if ask is not before:
            self._has_left_a_view &= before is None and not self.key_guard.is_open()
            self.cancel_wait()  # until the pane says that it has shown the call
            if ask:
                self.run_worker(self._preview(ask), group="preview", exclusive=True)
            else:
                self.start_wait()
            if not before:
                self._leave_history()
        live = self.gate.sessions.get(ask.call.session) if ask else None
        self._call.show(
            ask, (live and live.last_prompt) or "", is_held=bool(ask and queue.is_held(ask))
        )
        self._judge.show(ask.id if ask else _NO_CALL)
        self._past_judge.show(
            _NO_CALL if ask and self.call_in_view == ask.id else self.call_in_view
        )
        # Not by a class on the screen, which would restyle every widget as each call arrives.
        self._work.display, self._welcome.display = bool(ask), not ask
        self.set_class(self.session is not None, "-visited")
        self.draw_frame()

    async def _preview(self, ask: Ask) -> None:
        content = await consequences(self.gate, ask)
        if self.ask is ask:
            self._call.show_preview(content)

    def on_call_pane_shown(self) -> None:
        self.start_wait()

    # Which keys apply

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        record = self._history.record
        match action:
            case "open_record":
                return record is not None
            case "overrule":
                denied = (Outcome.BLOCKED, Decider.JUDGE)
                return record is not None and (record.outcome, record.decided_by) == denied
            case "escape":
                return bool(self.ask or self._history.has_focus)
            case "connect" | "demo":
                return not self.ask
        return super().check_action(action, parameters)

    def hints(self) -> list[Hint]:
        """Undo always answers, but has a place in the bar only on a row that it can undo."""
        record = self._history.record
        can_undo = record is not None and record.has_snapshot
        return [hint for hint in super().hints() if hint.binding.id != "undo" or can_undo]

    def admits(self, event: events.Key) -> bool:
        active = self.active_bindings.get(event.key)
        if active and self.approves(active.binding) and self.ask:
            if not self._call.is_ready:
                self.refuse("The call is still being read.")
                return False
            if self.key_guard.is_open(event.time) and self._call.is_cramped(self.key_bar.note_rows):
                self.refuse("This pane is too small to show the call.")
                return False
        return super().admits(event)

    # Moving

    def action_move(self, rows: int) -> None:
        if self._history.has_focus:
            index = (self._history.highlighted or 0) + rows
            self._history.highlighted = max(min(index, len(self._history.items) - 1), 0)
        elif self.ask:
            asks = self._queue.items
            self.draw_calls(asks[max(0, min(asks.index(self.ask) + rows, len(asks) - 1))])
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

    def action_escape(self) -> None:
        if self._history.has_focus:
            self._leave_history()
        elif self._has_left_a_view and not self.key_guard.is_open():
            self.refuse("Esc was ignored: here it denies the call.")
        else:
            self.action_deny()

    def on_screen_suspend(self) -> None:
        self._has_left_a_view = isinstance(self.app.screen, Page)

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
            self.draw_calls()

    # On a row of the history

    async def action_open_record(self) -> None:
        if record := self._history.record:
            await self.app.push_screen(RecordView(record))

    def action_overrule(self) -> None:
        async def overrule(record_id: str) -> None:
            if await self.gate.judge.overrule(record_id):
                self.say("Overruled. The agent's next try of that call passes.")

        if record := self._history.record:
            self.approve(lambda: self.attempt(overrule(record.id)))

    def action_undo(self) -> None:
        self.attempt(offer_undo(self, self._history.record))

    # Modes

    def whom(self, *, is_switching_off: bool = False) -> Session | None:
        """A mode that is on for all sessions goes off for all."""
        session = self.session if self.ask or self.gate.sessions.get(self.session) else None
        return None if is_switching_off and session not in self.gate.modes.by_session else session

    async def action_yolo(self) -> None:
        if self.whom() or self.is_in_yolo:
            await super().action_yolo()
        else:
            sessions = keys.shown(self.key_of("sessions"))
            self.say(f"No session is in view. {sessions} switches modes for all of them.")

    # Setting up

    def action_connect(self, name: str) -> None:
        self.attempt(setup.offer_to_connect(self, AGENTS[name], self._welcome.forget_agents))

    def action_trust(self) -> None:
        self.attempt(setup.offer_to_trust(self, self.policy_in_view))

    def action_demo(self) -> None:
        async def play() -> None:
            async for _ in run_demo(self.gate.folders):
                pass

        if not any(worker.group == "demo" for worker in self.app.workers):
            self.attempt(play(), "demo")
