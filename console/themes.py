"""The console's own two themes. The config may also name one of Textual's."""

from textual.theme import Theme

DARK = Theme(
    name="dark",
    primary="#7AA2F7",
    secondary="#BB9AF7",
    accent="#FF9E64",
    success="#9ECE6A",
    warning="#E0AF68",
    error="#F7768E",
    foreground="#C8D1F5",
    background="#16171F",
    surface="#1F2233",
    panel="#2F3450",
)
LIGHT = Theme(
    name="light",
    primary="#2E5CC8",
    secondary="#7847BD",
    accent="#C25200",
    success="#3A7D24",
    warning="#A86A00",
    error="#C62848",
    foreground="#262B40",
    background="#FAFAFC",
    surface="#ECEEF5",
    panel="#D8DCEA",
    dark=False,
)
