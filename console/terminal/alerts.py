"""Get the person's attention: the bell, the terminal's title and a desktop notification."""

import os
import posixpath
from collections.abc import Callable, Mapping

from bouncer.console.render.text import one_line
from bouncer.core.calls import Session
from bouncer.core.gate.state import GateState
from bouncer.core.session.asks import Ask
from bouncer.core.session.status import project_name
from bouncer.core.store.board import SessionFacts

_END = "\x1b\\"


class Alerts:
    def __init__(
        self, state: GateState, write: Callable[[str], object], ring: Callable[[], object]
    ) -> None:
        self._state = state
        self._write = write
        self._ring = ring
        self._alerted_for: set[str] = set()
        self._needs_told = set(self._needs())
        self._title = ""
        self._turns_ended = state.turns_ended
        self._shell_calls = state.shell_calls

    def update(self, bell: str) -> None:
        """Set the title, and ring and notify for what has happened since the last update.

        `bell` is the setting: off, ask, turn or all. Each includes those before it.
        """
        state = self._state
        needed = state.waiting_for_person
        new = [ask for ask in needed if ask.id not in self._alerted_for]
        needs = self._needs()
        new_needs = [facts for key, facts in needs.items() if key not in self._needs_told]
        has_finished = state.turns_ended > self._turns_ended and bell in ("turn", "all")
        has_run = state.shell_calls > self._shell_calls and bell == "all"
        self._alerted_for = {ask.id for ask in needed}
        self._needs_told = {*needs, *filter(self._still_holds, self._needs_told)}
        self._turns_ended = state.turns_ended
        self._shell_calls = state.shell_calls

        count = len(needed) + len(needs)
        title = f"({count}) bouncer" if count else "bouncer"
        if title != self._title:
            self._title = title
            self._write(f"\x1b]2;{title}{_END}")
        news = [*map(_describe, new), *map(_describe_need, new_needs)]
        if has_finished:
            news.append("An agent has finished its turn")
        if bell != "off" and (news or has_run):
            self._ring()
            if news:
                self._write(notification(news[0], os.environ))

    def _needs(self) -> dict[tuple[Session, float], SessionFacts]:
        """Return the sessions that wait in their own windows, each by when its wait began."""
        sessions = self._state.waiting_in_own_window
        return {(each.session, each.wait.since): each for each in sessions if each.wait}

    def _still_holds(self, need: tuple[Session, float]) -> bool:
        """Return whether a need lasts, though a call of its session in the queue may hide it."""
        facts = self._state.live_session(need[0])
        return facts is not None and any(wait.since == need[1] for wait in facts.waits)


def _describe(ask: Ask) -> str:
    """Describe an ask without its command, which may hold a secret that a lock screen shows."""
    project = posixpath.basename(ask.call.cwd)
    rules = ", ".join(dict.fromkeys(match.rule for match in ask.matches))
    return f"{ask.call.session.agent} in {project} needs you: {rules}"


def _describe_need(facts: SessionFacts) -> str:
    return f"{facts.session.agent} in {project_name(facts)} needs you, in its own window"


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
