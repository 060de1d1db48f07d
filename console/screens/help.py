"""The help, generated from the bindings of the page beneath it."""

from collections.abc import Iterator

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from bouncer.console import key_guard, keys
from bouncer.console.screens.dialogs import Dialog
from bouncer.console.screens.guarded import Guarded

_KEY_WIDTH = 8


class HelpDialog(Dialog):
    BINDINGS = [keys.key("question_mark,q", "back", "", "Close the help", "close_help")]

    def __init__(self, page: Guarded[None]) -> None:
        super().__init__("Keys")
        self._sections: dict[str, list[Binding]] = {}
        for binding in page.named_keys():
            section = binding.group.description if binding.group else "More"
            self._sections.setdefault(section, []).append(binding)

    def body(self) -> ComposeResult:
        with VerticalScroll():
            yield Static(Content("\n").join(self._lines()), id="keys")
            yield Static(
                "A key that approves is ignored until the call has been in view for"
                f" {key_guard.WAIT:g} s, and any stray key starts that wait again.",
                classes="aside",
            )

    def _lines(self) -> Iterator[Content]:
        for section, bindings in self._sections.items():
            if len(self._sections) > 1:
                yield Content.styled(section, "bold $text-primary")
            for binding in bindings:
                shown = " ".join(map(keys.shown, binding.key.split(",")))
                yield Content.assemble(
                    (f"{shown:>{_KEY_WIDTH}}  ", "bold $text-accent"), binding.tooltip
                )
            yield Content()
