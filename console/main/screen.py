"""The main screen: turns keys into what a person can do to whatever is selected."""

from textual import events
from textual.binding import Binding

from bouncer.console.keys.bindings import key_label
from bouncer.console.main import setup
from bouncer.console.main.batch import Batch
from bouncer.console.main.bindings import KEYS
from bouncer.console.main.board_page import BoardPage
from bouncer.console.main.focus import focus_agent
from bouncer.console.main.hints import useful_hints
from bouncer.console.main.marks import alike
from bouncer.console.render.board import BoardItem, status_of
from bouncer.console.screens.answers import ALLOWING, AnswerActions
from bouncer.console.screens.dialogs.away import AwayDialog
from bouncer.console.screens.mode_actions import ModeActions
from bouncer.console.screens.undo_actions import UndoActions
from bouncer.console.widgets.key_bar import Hint
from bouncer.core.agents import AGENTS
from bouncer.core.calls import Decider, Outcome, Session


class MainScreen(BoardPage):
    BINDINGS = [*KEYS]
    APPROVING = (*ALLOWING, "overrule", "end_session")

    # Which keys apply

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        record = self._history.record
        match action:
            case "answer" | "mark" | "mark_alike" | "hold":
                return self.ask is not None
            case "open_record":
                return record is not None
            case "overrule":
                denied = (Outcome.BLOCKED, Decider.JUDGE)
                return record is not None and (record.outcome, record.decided_by) == denied
            case "escape":
                has_target = self.state.waiting or self._other_in_need
                return bool(self.ask or self._history.has_focus or has_target)
            case "end_session":
                return not self.ask and self.state.live_session(self.session) is not None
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
        has_marks = bool(self._batch.asks)
        hints = useful_hints(super().hints(), self.state, self.selection, has_marks=has_marks)
        return self._batch.adapt(hints)

    def admits(self, event: events.Key) -> bool:
        """Refuse a stray key, and any approving key while the call cannot be seen."""
        active = self.active_bindings.get(event.key)
        if active and self.approves(active.binding) and self.ask and not self.is_stray(event):
            why = self.panes.decision.call.why_not_in_view(self.key_bar.note_rows)
            if why:
                self.refuse(why)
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
            self._draw_selection()

    def action_mark_alike(self) -> None:
        if self.ask:
            self._batch.toggle(alike(self.ask, self.panes.decision.queue.items))
            self._draw_selection()

    async def action_escape(self) -> None:
        if self._history.has_focus:
            self._leave_history()
        elif not self.ask:
            self._go_to_what_waits()
        elif self._batch.asks:
            self._batch.clear()
            self._draw_selection()
        elif self.key_guard.is_open():
            await self.action_answer("escape")
        else:  # it may be meant for what was on the screen a moment ago
            self.refuse("Esc was ignored: here it denies the call.")

    def _go_to_what_waits(self) -> None:
        """Select a call that needs the person, or else such an agent, or else the judge's call."""
        waiting = self.state.waiting if self.panes.is_whole else []
        if waiting and (asks := self.state.waiting_for_person):
            self._select_ask(asks[0])
        elif other := self._other_in_need:
            self.browse(BoardItem(other))
        elif waiting:
            self._select_ask(waiting[0])

    # Time, and the agent's own window. Prose is full of these letters, so each starts the wait.

    def action_hold(self) -> None:
        ask = self.ask

        def hold() -> None:
            if ask and ask in self.state.waiting:
                self.controls.toggle_hold(ask)

        self.approve(hold)

    async def action_away(self) -> None:
        self.key_guard.restart()
        if not self.host.keystrokes.is_in_burst:
            await self.app.push_screen(AwayDialog())

    def action_focus_agent(self) -> None:
        status = status_of(self.selection.board, self.session)
        if status is None:
            self.refuse("Select a session, to go to its agent's window.")
        elif self.host.keystrokes.is_in_burst:
            self.key_guard.restart()
        else:
            self.approve(lambda: self.in_background(focus_agent(self, status.facts)))

    def action_end_session(self) -> None:
        if session := self.session:
            self.approve(lambda: self.in_background(self.controls.end_session(session)))

    # On a row of the history

    async def action_open_record(self) -> None:
        from bouncer.console.views.record import RecordView  # not needed for the first paint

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
            folder = await self.state.folder_of(session)
            await UndoActions(self).step_back(folder, record_id, session)

        record = self._history.record
        self.in_background(offer(self.session, record.id if record else None))

    def action_redo(self) -> None:
        async def offer(session: Session | None) -> None:
            await UndoActions(self).step_forward(await self.state.folder_of(session))

        self.in_background(offer(self.session))

    # Modes

    @property
    def _modes(self) -> ModeActions:
        """The mode keys, for the selected session. A mode that is on for all goes off for all."""
        session = self.session if self.selection.board else None
        off_for = session if self.state.mode_status(session).is_own else None
        return ModeActions(self, on_for=session, off_for=off_for, selected=self.ask)

    async def action_yolo(self) -> None:
        modes = self._modes
        if self.selection.board or modes.is_in_yolo:
            await modes.toggle_yolo()
        else:
            sessions = key_label(self.key_of("sessions"))
            self.say(f"No session is in view. {sessions} switches modes for all of them.")

    def action_auto(self) -> None:
        self._modes.toggle_auto()

    # Setting up

    def action_connect(self, name: str) -> None:
        forget_agents = self.panes.welcome.forget_agents
        self.in_background(setup.offer_to_connect(self, AGENTS[name], forget_agents))

    def action_trust(self) -> None:
        self.in_background(setup.offer_to_trust(self, self.policy_in_view))

    def action_demo(self) -> None:
        if not self._demo.is_playing:
            self.app.workers.cancel_group(self.app, "demo")  # which removes the last one's project
            self.in_background(self._demo.play(self), "demo")
