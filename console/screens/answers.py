"""The answers to a call. Each goes to the call that was in view when its key was pressed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from textual.binding import Binding

from bouncer.console.keys.bindings import key
from bouncer.console.render.text import one_line
from bouncer.console.screens.dialogs.approval_scope import ScopeDialog
from bouncer.console.screens.dialogs.base import LineDialog, NoteDialog
from bouncer.console.screens.page import Page
from bouncer.core.calls import Ability, Kind
from bouncer.core.config.approvals import is_approvable
from bouncer.core.errors import Problem
from bouncer.core.session.asks import Ask


def _answer(keys: str, name: str, label: str, tooltip: str) -> Binding:
    """Return the binding for an answer that `AnswerActions.give` knows by this name."""
    return key(keys, f"answer({name!r})", label, tooltip, name)


ANSWER_KEYS = [
    _answer("a", "allow", "allow", "Allow it, once"),
    _answer("s", "allow_for_session", "session", "Allow it here, for this session"),
    _answer("p", "allow_for_project", "project", "Allow it for this project"),
    _answer("e", "edit", "edit", "Edit the command, and add a note"),
    _answer("n", "allow_with_note", "allow+note", "Allow it, with a note"),
    _answer("d", "deny", "deny", "Deny it"),
    _answer("r", "deny_with_reason", "deny+why", "Deny it, and say why"),
    _answer("x", "stop", "stop", "Deny it, and stop the turn"),
]
ALLOWING = ("allow", "allow_for_session", "allow_for_project", "edit", "allow_with_note")
"""The names of the answers that let a call run."""


def caveats_of_denying(asks: Sequence[Ask], *, stop: bool) -> list[str]:
    """Return a sentence for each way in which denying these asks may fall short."""
    caveats = []
    for ask in asks:
        agent = ask.call.session.agent
        if stop and Ability.STOP not in ask.call.abilities:
            caveats.append(f"{agent} cannot be stopped from here. It was denied, and told to stop.")
        if ask.may_be_answered:
            caveats.append(f"The deny is too late if you already said yes in {agent}'s window.")
    return list(dict.fromkeys(caveats))


@dataclass(frozen=True)
class AnswerActions:
    """What the answer keys do to one call."""

    page: Page
    ask: Ask

    def why_not(self, answer: str | None) -> str | None:
        """Return why the named answer is not on offer for this call, or None if it is."""
        ask = self.ask
        match answer:
            case "allow_for_session" | "allow_for_project" if ask.why_not_remembered:
                return ask.why_not_remembered
            case "edit" if ask.is_mirror:
                return "The agent's own prompt cannot be edited. Deny it with a reason."
            case "allow_for_project" if not any(map(is_approvable, ask.matches)):
                return "This call must be answered each time."
            case "edit" if ask.call.kind is not Kind.SHELL:
                return "Only a command can be edited. Deny it with a reason."
            case "allow_with_note" if Ability.NOTE not in ask.call.abilities:
                agent = one_line(ask.call.session.agent)
                return f"{agent} takes no note here. A deny can have a reason."
        return None

    async def give(self, answer: str) -> None:
        """Give the named answer, or open its dialog, or say why it is not on offer."""
        page, ask = self.page, self.ask
        if why := self.why_not(answer):
            page.refuse(why)
            return
        match answer:
            case "allow":
                page.approve(self._allow)
            case "allow_for_session":
                page.approve(lambda: page.in_background(page.controls.allow_for_session(ask)))
            case "allow_for_project":
                await page.app.push_screen(ScopeDialog(ask))
            case "edit":
                # Not at the top, since its text area is not needed for the first paint.
                from bouncer.console.screens.dialogs.edit import EditDialog

                await page.app.push_screen(EditDialog(ask))
            case "allow_with_note":
                question = "The model reads it with the output."
                await page.app.push_screen(
                    NoteDialog("Allow with a note", ask.call.command, question, self._allow)
                )
            case "deny":
                self._deny()
            case "escape":
                self._deny(is_escape=True)
            case "deny_with_reason":
                question = "What should the agent know, or do instead?"
                await page.app.push_screen(
                    LineDialog("Deny with a reason", ask.call.command, question, self._deny)
                )
            case "stop":
                self._deny(stop=True)
            case _:
                raise ValueError(f"there is no answer named {answer!r}")

    def _allow(self, note: str = "") -> None:
        self._try(lambda: self.page.controls.allow(self.ask, note))

    def _deny(self, reason: str = "", *, stop: bool = False, is_escape: bool = False) -> None:
        def deny() -> None:
            if is_escape:
                self.page.controls.deny_with_escape(self.ask)
            else:
                self.page.controls.deny(self.ask, reason, stop=stop)
            for caveat in caveats_of_denying([self.ask], stop=stop):
                self.page.say(caveat)

        self._try(deny)

    def _try(self, answer: Callable[[], object]) -> None:
        """Call `answer`, and tell the person if the call no longer waits."""
        try:
            answer()
        except Problem as problem:
            self.page.say(str(problem), is_problem=True)
