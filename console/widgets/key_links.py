"""Text that stands for a key, and can be clicked."""

from textual.content import Content
from textual.message import Message
from textual.widgets import Static


class KeyClicked(Message):
    """The person clicked the label of a key."""

    def __init__(self, key: str) -> None:
        super().__init__()
        self.key = key


class KeyLinks(Static):
    """Shows text made by `key_link`, and posts `KeyClicked` for a click on it."""

    def on_mount(self) -> None:
        self.auto_links = False

    def action_click_key(self, key: str) -> None:
        self.post_message(KeyClicked(key))


def key_link(label: Content, key: str) -> Content:
    """Return the label as a link that stands for `key`."""
    return label.stylize(f"@click=click_key({key!r})")
