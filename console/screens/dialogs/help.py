"""The help, generated from the bindings of the page beneath it."""

from collections.abc import Iterable

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from bouncer.console.keys.bindings import (
    EVERYWHERE,
    key,
    key_label,
)
from bouncer.console.keys.stray import WAIT
from bouncer.console.screens.base import BaseScreen
from bouncer.console.screens.dialogs.base import Dialog

_KEY_WIDTH = 6


class HelpDialog(Dialog):
    BINDINGS = [key("question_mark,q", "back", "", "Close the help", "close_help")]

    def __init__(self, page: BaseScreen) -> None:
        super().__init__("Keys")
        self._sections: dict[str, list[Binding]] = {}
        for binding in (*page.named_keys(), *EVERYWHERE):
            section = binding.group.description if binding.group else type(page).TITLE or ""
            self._sections.setdefault(section, []).append(binding)

    def body(self) -> ComposeResult:
        sections = [_section(title, bindings) for title, bindings in self._sections.items()]
        half = (len(sections) + 1) // 2
        with VerticalScroll():
            with Container(id="keys"):
                yield Static(Content("\n\n").join(sections[:half]))
                yield Static(Content("\n\n").join(sections[half:]))
            yield Static(
                f"A key that approves is ignored until the call has been in view for {WAIT:g} s,"
                " and any stray key starts that wait again.",
                classes="aside",
            )


def _section(title: str, bindings: Iterable[Binding]) -> Content:
    lines = [
        Content.assemble((f"{_all_keys(each):>{_KEY_WIDTH}}  ", "bold $text-accent"), each.tooltip)
        for each in bindings
    ]
    return Content("\n").join([Content.styled(title, "bold $text-primary"), *lines])


def _all_keys(binding: Binding) -> str:
    return " ".join(map(key_label, binding.key.split(",")))
