"""Asking at the terminal before a command changes something."""

import click


def is_confirmed(question: str, *, default: bool = False) -> bool:
    """The end of input, or Ctrl-C, is a no."""
    try:
        return click.confirm(question, default=default)
    except click.Abort:
        click.echo()
        return False
