"""Coming back: what happened meanwhile, and the calls that nobody was there to answer."""

import time

from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.widgets import Static

from bouncer.console.keys.bindings import key
from bouncer.console.render.absence import account_lines
from bouncer.console.render.record_summary import WHY_MISSED, subject_of
from bouncer.console.render.text import ago, one_line
from bouncer.console.screens.call_page import CallPage
from bouncer.console.screens.previews import promised_preview
from bouncer.console.views.base import View
from bouncer.console.widgets.call_text.matches import Losses
from bouncer.console.widgets.rows import Rows, SplitRow
from bouncer.core.errors import describe
from bouncer.core.session.asks import Ask
from bouncer.core.session.stakes import Stakes
from bouncer.core.store.board import State
from bouncer.core.store.missed import MissedCall
from bouncer.core.store.records import Record

_NOT_WHOLE = "The log has only part of this call, so it has no preview"


class MissedView(View, CallPage):
    TITLE = "Missed"
    REDRAW_PAUSE = 1
    APPROVING = ("allow_retry", "dismiss_call", "dismiss_all")
    BINDINGS = [
        key("a", "allow_retry", "allow a retry", "Let it through once, if it is retried"),
        key("d", "dismiss_call", "dismiss", "Take it off this list"),
        key("D", "dismiss_all", "dismiss all", "Take every call off this list"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._account = Static(id="account", classes="pane")
        self._rows = Rows[MissedCall]("Missed calls", empty="No missed call is left.", id="missed")
        self._records: dict[MissedCall, Record] = {}
        self._in_view: MissedCall | None = None
        self._record_in_view: str | None = None
        """Another try of the call has another record, and may hit something else."""
        self._losses: Losses | None = None
        """Of the call in view, once they are shown."""

    def body(self) -> ComposeResult:
        yield self._account
        yield Container(self._rows, self.call_pane, classes="columns")

    @property
    def redraw_interval(self) -> float:
        return 30

    async def load(self) -> None:
        await self._list_calls()
        absence = await self.state.absence()
        since = time.strftime("%a %H:%M", time.localtime(absence.since))
        self._account.border_title = f"Since {since}"
        lines = account_lines(absence, self.state.name_of, self.size.height)
        self._account.update(Content("\n").join(lines))

    def on_resize(self) -> None:
        self.reload()

    async def _list_calls(self) -> None:
        self._records = await self.state.missed_records()
        self._rows.show({each: self._row(each, record) for each, record in self._records.items()})
        self.call_pane.display = bool(self._records)
        self._follow_selection()

    def _row(self, missed: MissedCall, record: Record) -> SplitRow:
        when = Content.styled(ago(time.time() - missed.time), "dim")
        whose = Content.styled(f"  {one_line(self.state.name_of(missed.session))}", "dim")
        return SplitRow(Content(subject_of(record)), when, whose)

    # The selected call

    def on_option_list_option_highlighted(self) -> None:
        self._follow_selection()

    def _follow_selection(self) -> None:
        missed = self._rows.selected
        if missed:
            cause = WHY_MISSED.get(str(self._records[missed].decided_by), "")
            place = f"{self._rows.items.index(missed) + 1} of {len(self.state.missed):,}"
            self.call_pane.border_subtitle = f"{place} · {cause}"
        record_id = self._records[missed].id if missed else None
        if record_id == self._record_in_view:
            return
        self._in_view, self._record_in_view, self._losses = missed, record_id, None
        self.clear_call()
        if missed:
            self.run_worker(self._show(missed, self._records[missed]), group="call")
        self.draw_keys()

    async def _show(self, missed: MissedCall, record: Record) -> None:
        try:
            ask, is_whole = await self.state.missed_ask(missed, record)
        except Exception as error:  # it can still be dismissed
            self.say(f"That call cannot be shown: {describe(error)}", is_problem=True)
            return
        self.call_pane.show_missed(ask, await self.state.prompt_before(record), is_whole=is_whole)
        self._losses = await promised_preview(self, ask) if is_whole else _losses_on_record(record)
        self.call_pane.show_preview(self._losses)

    # Dealing with it

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("allow_retry", "dismiss_call", "dismiss_all"):
            return self._in_view is not None
        return super().check_action(action, parameters)

    def action_allow_retry(self) -> None:
        async def allow(missed: MissedCall, shown: Ask, losses: Losses) -> None:
            if await self.controls.allow_missed(missed, shown, losses.stakes):
                self.show_note("Allowed. Its retry was waiting, and runs now.", seconds=8)
            else:
                self.show_note(self._what_follows(missed), seconds=8)
            await self._list_calls()

        missed, shown, losses = self._in_view, self.call_pane.ask, self._losses
        if missed and shown and losses:
            self.approve(lambda: self.in_background(allow(missed, shown, losses)))
        else:
            self.refuse("What it would destroy is still being worked out.")

    def action_dismiss_call(self) -> None:
        if missed := self._in_view:
            self.approve(lambda: self.in_background(self._dismiss([missed])))

    def action_dismiss_all(self) -> None:
        listed = list(self._records)
        self.approve(lambda: self.in_background(self._dismiss(listed)))

    async def _dismiss(self, calls: list[MissedCall]) -> None:
        for missed in calls:
            await self.controls.dismiss_missed(missed)
        await self._list_calls()

    def _what_follows(self, missed: MissedCall) -> str:
        """Return when the agent will hear that it may retry. No hook can wake an idle one."""
        live = self.state.live_session(missed.session)
        if not live:
            return "Allowed once, if you resume that session within a day."
        if live.state is State.IDLE:
            return "Allowed once. The agent is idle, and is told with your next prompt."
        return "Allowed once. The agent is told at its next step."


def _losses_on_record(record: Record) -> Losses:
    """Return what is known of a call that cannot be previewed: where it reached at the time."""
    reach = record.details.get("reach", [])
    text = f"When it was missed: {'; '.join(reach)}. {_NOT_WHOLE}" if reach else _NOT_WHOLE
    return Losses(Content.styled(one_line(text, 600), "bold $text-warning"), stakes=Stakes(reach))
