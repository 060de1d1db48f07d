"""Calling the person over: the bell, the terminal's title and a desktop notification."""

import os
import posixpath
from collections.abc import Callable, Mapping

from bouncer.console.render.text import one_line
from bouncer.core.gate.services import Services
from bouncer.core.session.asks import Ask

_END = "\x1b\\"


class Alerts:
    def __init__(
        self, gate: Services, write: Callable[[str], object], ring: Callable[[], object]
    ) -> None:
        self._gate, self._write, self._ring = gate, write, ring
        self._called_for: set[str] = set()
        self._title = ""
        self._turns, self._commands = gate.sessions.turns_ended, gate.sessions.shell_calls

    def update(self, bell: str) -> None:
        """`bell` is the setting: off, ask, turn or all, each with those before it."""
        queue, sessions = self._gate.asks, self._gate.sessions
        needed = [ask for ask in queue.waiting if not queue.is_held(ask)]
        new = [ask for ask in needed if ask.id not in self._called_for]
        has_finished = sessions.turns_ended > self._turns and bell in ("turn", "all")
        has_run = sessions.shell_calls > self._commands and bell == "all"
        self._called_for = {ask.id for ask in needed}
        self._turns, self._commands = sessions.turns_ended, sessions.shell_calls

        title = f"({len(needed)}) bouncer" if needed else "bouncer"
        if title != self._title:
            self._title = title
            self._write(f"\x1b]2;{title}{_END}")
        if bell != "off" and (new or has_finished or has_run):
            self._ring()
            if new or has_finished:
                text = _asking(new[0]) if new else "An agent has finished its turn"
                self._write(notification(text, os.environ))


def _asking(ask: Ask) -> str:
    """Without the command, which may hold a secret, and which a locked screen would show."""
    project = posixpath.basename(ask.call.cwd)
    rules = ", ".join(dict.fromkeys(match.rule for match in ask.matches))
    return f"{ask.call.session.agent} in {project} needs you: {rules}"


def notification(text: str, environment: Mapping[str, str]) -> str:
    """The escape sequence for this terminal. One that has none ignores it."""
    text, term = one_line(text, 150).replace(";", ","), environment.get("TERM", "")
    if "KITTY_WINDOW_ID" in environment or "kitty" in term:
        sequence = f"\x1b]99;;bouncer: {text}{_END}"
    elif {"VTE_VERSION", "KONSOLE_VERSION"} & environment.keys() or term.startswith(
        ("foot", "rxvt")
    ):
        sequence = f"\x1b]777;notify;bouncer;{text}{_END}"
    else:
        sequence = f"\x1b]9;bouncer: {text}{_END}"
    if "TMUX" in environment:
        return "\x1bPtmux;" + sequence.replace("\x1b", "\x1b\x1b") + _END
    return sequence
