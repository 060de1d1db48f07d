"""Which commands are known to do nothing but read."""

from bouncer.core.shell.commands import Command


def why_unsafe(command: Command) -> str | None:
    """A short reason why `command` is not known to be read-only, or None if it is."""
    return "it is not known to be read-only"
