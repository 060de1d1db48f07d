"""The dialog that edits a command and adds a note for the model. An edit is ruled on again."""

from collections.abc import Sequence
from dataclasses import replace

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static, TextArea

from bouncer.console.keys.bindings import key
from bouncer.console.render.text import one_line, visible
from bouncer.console.screens.dialogs import edit_text
from bouncer.console.screens.dialogs.base import Dialog
from bouncer.console.screens.dialogs.edit_text import CommandAndNote
from bouncer.console.widgets.call_text.matches import Losses, layouts, objections_to
from bouncer.console.widgets.listing import Listing
from bouncer.core.calls import Ability, Level, Match, Outcome
from bouncer.core.gate.controls import can_rewrite
from bouncer.core.ruling import Ruling
from bouncer.core.session.asks import Ask

MAX_CHARACTERS = 20_000
"""The longest text to edit here. Laying out more would hold up the gate's loop."""


class EditDialog(Dialog):
    BINDINGS = [
        key("ctrl+s", "run_edited", "run", "Run the edited command"),
        key("ctrl+g", "open_editor", "$EDITOR", "Edit in your own editor"),
    ]
    APPROVING = ("run_edited",)
    FOLLOWS_AN_APPROVING_KEY = True

    def __init__(self, ask: Ask) -> None:
        super().__init__("Edit the command", classes="-large")
        self._ask = ask
        spans = [step.span for step in ask.steps]
        self._offered = edit_text.unfolded(ask.call.command, spans).strip()
        self._shown_matches = {(match.rule, match.source) for match in ask.matches}
        self._area = TextArea(show_line_numbers=True, highlight_cursor_line=False)
        self._area.cursor_blink = False
        self._status, self._matches = Static(id="status"), Listing()
        self._uneditable_text = ""
        self._set_text(CommandAndNote(self._offered).text)

    def body(self) -> ComposeResult:
        yield self._area
        yield self._status
        yield self._matches

    def on_mount(self) -> None:
        self._area.move_cursor((0, len(self._area.document.get_line(0))))
        if self._uneditable_text:
            self._report("This is too long, or holds characters that cannot be edited here.")
        elif can_rewrite(self._ask.call):
            self._report("The agent is told the original, your edit and your note.")
        else:
            agent = one_line(self._ask.call.session.agent)
            self._report(f"{agent} cannot take an edit. It is told to run yours instead.")

    def _set_text(self, text: str) -> None:
        """Put the text in the text area, or only a read-only copy if it cannot be edited there.

        The text area would pass control characters to the terminal.
        """
        is_editable = len(text) <= MAX_CHARACTERS and visible(text) == text.replace("\t", "    ")
        self._uneditable_text = "" if is_editable else text
        self._area.read_only = not is_editable
        self._area.text = text if is_editable else visible(text[:MAX_CHARACTERS])

    @property
    def is_typing(self) -> bool:
        return True

    @property
    def _text(self) -> str:
        return self._uneditable_text or self._area.text

    def _report(self, status: str, matches: Sequence[Match] = ()) -> None:
        self._status.update(Content(status))
        self._status.set_class(bool(matches), "-problem")
        self._matches.display = bool(matches)
        _, tight, _ = layouts(objections_to(self._ask.call, matches), Losses())
        self._matches.show(tight.lines)

    def action_run_edited(self) -> None:
        self.key_guard.restart()
        self.after_typing(lambda: self.in_background(self._run(CommandAndNote.read(self._text))))

    async def _run(self, edit: CommandAndNote) -> None:
        ask, controls = self._ask, self.controls
        if not edit.command:
            self._report("There is no command to run.")
        elif edit.command not in (self._offered, ask.call.command.strip()):
            await self._run_unless_it_asks_more(edit)
        elif edit.note and Ability.NOTE not in ask.call.abilities:
            self.finish(lambda: controls.allow_edited(ask, ask.call.command, edit.note))
        else:
            self.action_back()
            controls.allow(ask, edit.note)

    async def _run_unless_it_asks_more(self, edit: CommandAndNote) -> None:
        """Run the edit, unless the rules refuse it or it has a match that was not yet shown."""
        parts = (step.span for step in (await self._rule(edit.command)).steps)
        command = edit_text.folded(edit.command, parts)
        matches = (await self._rule(command)).matches
        verdict = await self.state.settle(replace(self._ask.call, command=command), matches)
        unseen = [
            match for match in matches if (match.rule, match.source) not in self._shown_matches
        ]
        if not self.is_active:
            return
        if verdict.outcome is Outcome.BLOCKED:
            denies = [match for match in matches if match.level is Level.DENY]
            self._report("The rules refuse this edit.", denies or matches)
        elif unseen and verdict.outcome is Outcome.WAITING:
            self._report("This edit asks too. Run it again to allow that.", unseen)
            self._shown_matches |= {(match.rule, match.source) for match in unseen}
            self.start_wait()
        else:
            self.finish(lambda: self.controls.allow_edited(self._ask, command, edit.note))

    async def _rule(self, command: str) -> Ruling:
        return await self.state.rule(replace(self._ask.call, command=command))

    def action_open_editor(self) -> None:
        async def edit() -> None:
            text = await self.host.edit_outside(self._text)
            if self.is_active:
                self._set_text(text)
                self._report("This is what your editor saved.")
                self.start_wait()

        self.after_typing(lambda: self.in_background(edit()))
