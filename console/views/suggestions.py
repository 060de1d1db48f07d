"""Rules for the asks that the person keeps allowing, to look over and accept."""

import asyncio
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Container, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from bouncer.console.keys.bindings import key
from bouncer.console.render.lines import styled
from bouncer.console.render.text import one_line, short_path
from bouncer.console.views.base import View
from bouncer.console.widgets.rows import Rows, SplitRow
from bouncer.core.util.humanize import counted

if TYPE_CHECKING:
    from bouncer.core.replay.suggestions import Suggestion, Suggestions


class SuggestionsView(View):
    TITLE = "Suggestions"
    AUTO_FOCUS = ".rows"
    BINDINGS = [key("a", "accept", "add to config", "Add the selected rule", "accept_suggestion")]
    APPROVING = ("accept_suggestion",)

    def __init__(self) -> None:
        super().__init__()
        self._rows = Rows["Suggestion"]("Suggestions", empty="None.")
        self._about = Static(Content.styled("Trying rules on the log…", "dim"))
        self._advice: Suggestions | None = None

    def body(self) -> ComposeResult:
        with Container(classes="columns"):
            yield self._rows
            with VerticalScroll(self._about, classes="pane") as pane:
                pane.border_title = "What it adds"

    async def load(self) -> None:
        """Search the log once, and again after an accept. It is too slow to do for every call."""
        if self._advice is None:
            self._advice = advice = await asyncio.to_thread(self._search)
            self._rows.show({each: _row(each, advice.prompts) for each in advice.suggestions})
            self._rows.border_subtitle = f"{counted(advice.prompts, 'prompt')} answered"
            self._describe()

    def _search(self) -> "Suggestions":
        from bouncer.core.replay.suggestions import suggest  # not needed for the first paint

        def stop_if_closed() -> None:
            if not self.is_running:
                raise asyncio.CancelledError

        return suggest(self.state.folders, stop_if_closed)

    def on_option_list_option_highlighted(self) -> None:
        self._describe()

    def _describe(self) -> None:
        from bouncer.console.render.replay import (
            NO_SUGGESTION,
            describe_beyond_rules,
            suggestion_lines,
        )

        lines = [Content.styled(NO_SUGGESTION, "dim")]
        if suggestion := self._rows.selected:
            lines = [Content.assemble(*styled(line)) for line in suggestion_lines(suggestion, None)]
        if self._advice and (beyond_rules := describe_beyond_rules(self._advice.beyond_rules)):
            lines += [Content(), Content.styled(beyond_rules, "dim")]
        self._about.update(Content("\n").join(lines))
        self.start_wait()
        self.draw_keys()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "accept" or bool(self._advice and self._rows.selected)

    def action_accept(self) -> None:
        if suggestion := self._rows.selected:
            self.approve(lambda: self.in_background(self._accept(suggestion)))

    async def _accept(self, suggestion: "Suggestion") -> None:
        await self.controls.add_to_config(suggestion)
        self.say(f"Added to {short_path(str(self.state.folders.config_file))}.")
        self._advice = None


def _row(suggestion: "Suggestion", prompts: int) -> SplitRow:
    from bouncer.console.render.replay import describe_saving

    below = Content.assemble(
        (f"  {describe_saving(suggestion, prompts)}", "$text-success"),
        (f" · {one_line(', '.join(suggestion.rules))}", "dim"),
    )
    return SplitRow(Content(one_line(suggestion.title)), below=below)
