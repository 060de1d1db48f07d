"""The dialog that switches YOLO on: for whom, for how long, and in which form."""

from dataclasses import dataclass
from functools import partial

from textual import events
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from bouncer.console.keys.bindings import key, yielding
from bouncer.console.render.text import one_line
from bouncer.console.screens.dialogs.base import Dialog, radio
from bouncer.core.calls import Mode, Session

_MINUTES = (None, 15, 60, 240)
_ASKS = (
    "Runs without asking:[/] what bouncer would ask or ordinarily deny, in any mode of the"
    " agent's; and its own prompts, even from your ask rules or to leave its sandbox."
)
_LOCAL = "Still asks, beyond this machine:[/] databases, cloud, publishing, forced pushes."
_STILL_ASKS = (
    "Still asks:[/] the agent's questions and plan approvals; its prompts for other calls in"
    " plan mode, dontAsk, its own auto mode or a headless run; all prompts of Gemini CLI; a failed"
    " snapshot; a guard or an always-deny rule that is set to ask."
)
_REFUSED = (
    "Still refused:[/] the always-deny set (sudo, power, disks, root and home, bouncer itself),"
    " unreadable commands, steer rules, guards and the agent's own deny rules."
)


@dataclass
class _Choice:
    label: str
    options: tuple[str, ...]
    chosen: int = 0


class YoloDialog(Dialog):
    BINDINGS = [
        key("y", "confirm", "switch on", "Switch YOLO on"),
        key("o", "switch_off_elsewhere", "off elsewhere", "Switch YOLO off in other sessions"),
        key("right", "change(1)", "change", "Next option", "next_option"),
        key("left", "change(-1)", "", "Previous option", "previous_option"),
        key("down", "move(1)", "next", "Next row", "next_row"),
        key("up", "move(-1)", "", "Previous row", "previous_row"),
        yielding(key("pagedown", "page(1)", "more", "Scroll down", "page_down")),
        yielding(key("pageup", "page(-1)", "", "Scroll up", "page_up")),
    ]
    APPROVING = ("confirm",)
    FOLLOWS_AN_APPROVING_KEY = True

    def __init__(self, session: Session | None) -> None:
        """Offer YOLO for this session or for all. With None, offer it only for all."""
        super().__init__("Switch YOLO on?", classes="-danger")
        self._session, self._row = session, 0
        whom = ("this session", "all sessions") if session else ("all sessions",)
        self._whom = _Choice("For", whom)
        self._limit = _Choice("Limit", ("none", "15m", "1h", "4h"))
        self._form = _Choice("Covers", ("everything", "this machine"))
        self._effects = VerticalScroll(Static(id="effects"), can_focus=False)
        self._choices = (self._whom, self._limit, self._form)

    def body(self) -> ComposeResult:
        if self._session:
            yield Static(Content(one_line(self.state.name_of(self._session))), id="session")
        yield Static(id="choices", classes="lead")
        yield self._effects

    def on_mount(self) -> None:
        self.query_one("#choices").auto_links = False
        self.watch(self._effects, "show_vertical_scrollbar", self.draw_keys)
        self._draw()

    def _draw(self) -> None:
        rows = map(self._options, range(len(self._choices)))
        self.query_one("#choices", Static).update(Content("\n").join(rows))
        effects = [f"[b $text-error]{_ASKS}"]
        if self._form.chosen:
            effects.append(f"[b $text-warning]{_LOCAL}")
        effects += [
            f"[b $text-warning]{_STILL_ASKS}",
            f"[b $text-success]{_REFUSED}",
            "[dim]It covers subagents, and ends with the console. The agent is not told.",
        ]
        self.query_one("#effects", Static).update(Content.from_markup("\n".join(effects)))

    def _options(self, row: int) -> Content:
        choice = self._choices[row]
        options = [
            radio(option, n == choice.chosen).stylize(f"@click=screen.choose({row}, {n})")
            for n, option in enumerate(choice.options)
        ]
        pointer = "▶" if row == self._row else " "
        label = Content.styled(f"{pointer} {choice.label:<7}", "$text-accent")
        return label + Content("  ").join(options)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "page":
            return self._effects.show_vertical_scrollbar
        return action != "switch_off_elsewhere" or bool(
            self.state.mode_status(None).sessions_in_yolo
        )

    def admits(self, event: events.Key) -> bool:
        if event.is_printable and event.key not in self.active_bindings:
            self.action_back()  # someone is typing, and not here
            return False
        return super().admits(event)

    def action_move(self, rows: int) -> None:
        self._row = (self._row + rows) % len(self._choices)
        self._draw()

    def action_page(self, pages: int) -> None:
        self._effects.scroll_relative(y=pages * self._effects.size.height, animate=False)

    def action_change(self, step: int) -> None:
        choice = self._choices[self._row]
        self.action_choose(self._row, (choice.chosen + step) % len(choice.options))

    def action_choose(self, row: int, option: int) -> None:
        self._row, self._choices[row].chosen = row, option
        self._draw()

    def action_confirm(self) -> None:
        session = None if self._whom.chosen else self._session
        mode = Mode.LOCAL_YOLO if self._form.chosen else Mode.YOLO
        start = partial(self.controls.start_yolo, session, mode, _MINUTES[self._limit.chosen])
        self.approve(lambda: self.finish(start))

    def action_switch_off_elsewhere(self) -> None:
        self.finish(self.controls.end_all_yolo)
