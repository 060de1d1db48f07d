"""The footer: the keys, greyed out while they would do nothing, and word of an ignored one."""

from collections.abc import Callable, Iterable

from textual.binding import Binding
from textual.content import Content
from textual.widgets import Static


class KeyBar(Static):
    def show(
        self, bindings: Iterable[Binding], works: Callable[[Binding], bool], note: str
    ) -> None:
        keys = Content("  ").join(
            Content.assemble(
                (
                    self.app.get_key_display(binding),
                    "bold $text-accent" if works(binding) else "dim",
                ),
                # A no-break space, so that a narrow pane wraps between keys and not within one.
                (f"\N{NO-BREAK SPACE}{binding.description}", "" if works(binding) else "dim"),
            )
            for binding in bindings
        )
        self.update(Content.styled(note + "\n", "bold $text-warning") + keys if note else keys)
