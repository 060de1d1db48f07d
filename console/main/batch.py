"""Marking calls, and one answer for the marked ones."""

import asyncio
from collections.abc import Sequence
from functools import partial

from bouncer.console.keys.bindings import key_label
from bouncer.console.main.batch_dialog import BatchDialog, left_the_batch
from bouncer.console.main.marks import MAX_MARKED, Marks
from bouncer.console.screens.answers import AnswerActions, caveats_of_denying
from bouncer.console.screens.dialogs.base import LineDialog
from bouncer.console.screens.page import Page
from bouncer.console.widgets.key_bar import Hint
from bouncer.core.errors import Problem
from bouncer.core.session.asks import Ask
from bouncer.core.util.humanize import counted

_HEADINGS = {
    "allow": "Allow {}?",
    "allow_for_session": "Allow {} for the session?",
    "deny": "Deny {}?",
    "deny_with_reason": "Deny {}, with your reason?",
    "stop": "Deny {}, and stop the turn?",
}
_FOR_ONE_CALL = {
    "allow_for_project": "Each call needs a scope of its own.",
    "edit": "An edit is for one call.",
    "allow_with_note": "A note goes with one call's output.",
}


class Batch:
    """The marked calls. While there are any, the answer keys go to them and to no other."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._marks = Marks()

    @property
    def asks(self) -> list[Ask]:
        return self._marks.asks

    def toggle(self, asks: Sequence[Ask]) -> None:
        """Mark or unmark the asks, and start the wait again: prose is full of spaces."""
        self._page.key_guard.restart()
        if not self._marks.toggle(asks):
            self._page.show_note(f"At most {MAX_MARKED} calls can be marked.")

    def clear(self) -> None:
        """Unmark all, and start the wait again, since the keys now go to the selected call."""
        self._marks.clear()
        self._page.key_guard.restart()

    def follow(self, waiting: Sequence[Ask]) -> None:
        """Drop the marked calls that have left, say so, and start the wait again."""
        if dropped := self._marks.drop_all_but(waiting):
            self._page.refuse(left_the_batch(dropped))

    def why_not(self, answer: str | None) -> str | None:
        """Return why the named answer is not on offer for the marked calls, or None if it is."""
        if answer in _FOR_ONE_CALL:
            return f"{_FOR_ONE_CALL[answer]} {key_label(self._page.key_of('escape'))} unmarks."
        reasons = (AnswerActions(self._page, ask).why_not(answer) for ask in self.asks)
        return next(filter(None, reasons), None)

    def adapt(self, hints: list[Hint]) -> list[Hint]:
        """Return the hints as they stand with marks: each answer says how many calls it covers."""
        if not self.asks:
            return hints
        adapted = []
        for hint in hints:
            if hint.binding.id in _HEADINGS:
                adapted.append(hint.labelled(f"{hint.binding.description} {len(self.asks)}"))
            elif hint.binding.id not in _FOR_ONE_CALL:
                adapted.append(hint)
        return adapted

    async def give(self, answer: str) -> None:
        """Open the preview for the named answer, or say why it is not on offer."""
        page, asks = self._page, self.asks

        def with_reason(reason: str) -> None:
            page.app.call_later(self._preview, answer, asks, reason)  # once this dialog has closed

        if why := self.why_not(answer):
            page.refuse(why)
        elif answer == "deny_with_reason":
            subject = counted(len(asks), "marked call")
            question = "What should the agent know, or do instead?"
            await page.app.push_screen(
                LineDialog("Deny with a reason", subject, question, with_reason)
            )
        else:
            await self._preview(answer, asks, "")

    async def _preview(self, answer: str, asks: Sequence[Ask], reason: str) -> None:
        then = partial(self._answer, answer, reason)
        await self._page.app.push_screen(
            BatchDialog(_HEADINGS[answer], asks, then, allows=answer.startswith("allow"))
        )

    async def _answer(self, answer: str, reason: str, asks: Sequence[Ask]) -> None:
        """Answer the asks all at once, or a session allow of one would release its twin."""
        page = self._page
        self._marks.clear()
        waiting = [ask for ask in asks if ask in page.state.waiting]
        if len(waiting) < len(asks):
            page.say(left_the_batch(len(asks) - len(waiting)), is_problem=True)
        await asyncio.gather(*(self._answer_one(answer, reason, ask) for ask in waiting))
        if not answer.startswith("allow"):
            for caveat in caveats_of_denying(waiting, stop=answer == "stop"):
                page.say(caveat)

    async def _answer_one(self, answer: str, reason: str, ask: Ask) -> None:
        controls = self._page.controls
        try:
            if answer == "allow":
                controls.allow(ask)
            elif answer == "allow_for_session":
                await controls.allow_for_session(ask)
            else:
                controls.deny(ask, reason, stop=answer == "stop")
        except Problem as problem:
            self._page.say(str(problem), is_problem=True)
