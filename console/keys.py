"""Key bindings. Each has a name, by which `[keys]` in the config can move it."""

from textual.binding import Binding


def key(keys: str, action: str, label: str, tooltip: str, name: str = "") -> Binding:
    """`label` is for the key bar, which leaves out a key without one. `tooltip` is for the help.

    Priority bindings run in the order typed, and those of a screen do not reach through a dialog.
    So an action must not wait for a dialog's answer, or for slow work: see `Page.attempt`.
    """
    return Binding(
        keys, action, label, show=bool(label), priority=True, tooltip=tooltip, id=name or action
    )
