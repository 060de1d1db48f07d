"""Get the person's attention: the bell, the terminal's title and a desktop notification."""

import os
import posixpath
from collections.abc import Callable, Mapping

from bouncer.console.render.text import one_line
from bouncer.core.gate.state import GateState
from bouncer.core.session.asks import Ask

_END = "\x1b\\"


class Alerts:
    def __init__(
        self, state: GateState, write: Callable[[str], object], ring: Callable[[], object]
    ) -> None:
        self._state = state
        self._write = write
        self._ring = ring
        self._alerted_for: set[str] = set()
        self._title = ""
        self._turns_ended = state.turns_ended
        self._shell_calls = state.shell_calls

    def update(self, bell: str) -> None:
        """Set the title, and ring and notify for what has happened since the last update.

        `bell` is the setting: off, ask, turn or all. Each includes those before it.
        """
        state = self._state
        needed = [ask for ask in state.waiting if not state.is_with_judge(ask)]
        new = [ask for ask in needed if ask.id not in self._alerted_for]
        has_finished = state.turns_ended > self._turns_ended and bell in ("turn", "all")
        has_run = state.shell_calls > self._shell_calls and bell == "all"
        self._alerted_for = {ask.id for ask in needed}
        self._turns_ended = state.turns_ended
        self._shell_calls = state.shell_calls

        title = f"({len(needed)}) bouncer" if needed else "bouncer"
        if title != self._title:
            self._title = title
            self._write(f"\x1b]2;{title}{_END}")
        if bell != "off" and (new or has_finished or has_run):
            self._ring()
            if new or has_finished:
                text = _describe(new[0]) if new else "An agent has finished its turn"
                self._write(notification(text, os.environ))


def _describe(ask: Ask) -> str:
    """Describe an ask without its command, which may hold a secret that a lock screen shows."""
    project = posixpath.basename(ask.call.cwd)
    rules = ", ".join(dict.fromkeys(match.rule for match in ask.matches))
    return f"{ask.call.session.agent} in {project} needs you: {rules}"


def notification(text: str, environment: Mapping[str, str]) -> str:
    """Return the escape sequence that makes this terminal notify. One that cannot ignores it."""
    text = one_line(text, 150).replace(";", ",")
    term = environment.get("TERM", "")
    is_vte_or_konsole = "VTE_VERSION" in environment or "KONSOLE_VERSION" in environment
    if "KITTY_WINDOW_ID" in environment or "kitty" in term:
        sequence = f"\x1b]99;;bouncer: {text}{_END}"
    elif is_vte_or_konsole or term.startswith(("foot", "rxvt")):
        sequence = f"\x1b]777;notify;bouncer;{text}{_END}"
    else:
        sequence = f"\x1b]9;bouncer: {text}{_END}"
    if "TMUX" in environment:
        return "\x1bPtmux;" + sequence.replace("\x1b", "\x1b\x1b") + _END
    return sequence
