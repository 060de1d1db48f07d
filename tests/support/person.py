"""A person at the console, who answers whatever waits there and keeps their own tally."""

import posixpath
import re

from bouncer.core.doctor.model import FINAL_TEXT
from tests.support.real_agents import PATIENCE
from tests.support.waiting import until
from tests.support.world import BOUNCER

_SHORT_PANE = (108, 20)
"""So small that a waiting call hides the history, where its words may stand already."""
_WAITING = re.compile(r"\b[1-9]\d* waiting")


class Person:
    """Never types in the agent's window, so a dialog that only shows there fails the test."""

    def __init__(self, tmux, *flags):
        self.world = tmux.world
        self.console = tmux.open([BOUNCER, *flags], _SHORT_PANE)
        self.console.wait_for("quit")

    def attend(self, pane, key, last_words=FINAL_TEXT):
        """Answer every ask with `key` until the agent's pane shows `last_words`.

        Return the subject of each ask, in order.
        """
        try:
            return self.attend_until(lambda: last_words in pane.text(), key)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.console.text()}\n{pane.text()}") from None

    def attend_until(self, is_over, key):
        """Answer every ask with `key` until `is_over()`, and return the subject of each."""
        subjects = []

        def attend_once():
            if self._is_asked():
                # The screen may lag behind the log, and still show the ask that was just answered.
                for ask in self._waiting().values():
                    if self._is_asked(subject(ask)):
                        subjects.append(subject(ask))
                        self._answer(ask, key)
            return is_over()

        until(attend_once, 2 * PATIENCE)
        return subjects

    def _is_asked(self, about=""):
        """Return whether the screen shows an ask that the judge is not about to answer."""
        text = self.console.text()
        header = text.partition("\n")[0]
        return bool(_WAITING.search(header)) and about in text and "judge is thinking" not in text

    def _waiting(self):
        return {record["id"]: record for record in self.world.records("outcome:waiting")}

    def _answer(self, ask, key):
        self.console.answer(subject(ask), key)
        until(lambda: ask["id"] not in self._waiting())


def subject(record):
    """Return a call's command, or the name of its file, or else its tool."""
    if record["kind"] == "shell":
        return record["command"]
    if record["kind"] in ("mcp", "other"):
        return record["tool"]
    return posixpath.basename(record["command"])
