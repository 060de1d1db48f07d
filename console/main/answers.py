"""The answers to a call. Each goes to the call that was in view when its key was pressed."""

from collections.abc import Callable, Collection
from typing import ClassVar

from textual.binding import Binding

from bouncer.console.render.text import one_line
from bouncer.console.screens.dialogs.approval_scope import ScopeDialog
from bouncer.console.screens.dialogs.base import LineDialog, NoteDialog
from bouncer.console.screens.mode_actions import Switching
from bouncer.core.calls import Ability, Kind
from bouncer.core.config.approvals import is_approvable
from bouncer.core.errors import Problem
from bouncer.core.session.asks import Ask

_ALLOWS = ("allow", "allow_for_session", "allow_for_project", "edit", "allow_with_note")
_DENIES = ("deny", "deny_with_reason", "stop")


def obstacle(action: str, ask: Ask) -> str | None:
    """Why that answer is not on offer for this call, and what is."""
    agent = one_line(ask.call.session.agent)
    match action:
        case "allow_for_session" | "allow_for_project" | "edit" if ask.is_mirror:
            return "The agent's own prompts can only be allowed once."
        case "allow_for_project" if not any(map(is_approvable, ask.matches)):
            return "This call must be answered each time."
        case "edit" if ask.call.kind is not Kind.SHELL:
            return "Only a command can be edited. Deny it with a reason."
        case "allow_with_note" if Ability.NOTE not in ask.call.abilities:
            return f"{agent} takes no note here. A deny can have a reason."
    return None


class Answering(Switching):
    APPROVING: ClassVar[Collection[str]] = _ALLOWS

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return self.ask is not None or action not in (*_ALLOWS, *_DENIES)

    def works(self, binding: Binding) -> bool:
        return super().works(binding) and not (self.ask and obstacle(binding.action, self.ask))

    def _offered(self, action: str) -> Ask | None:
        if self.ask and (why := obstacle(action, self.ask)):
            self.refuse(why)
            return None
        return self.ask

    def _answer(self, answer: Callable[[], object]) -> None:
        try:
            answer()
        except Problem as problem:
            self.say(str(problem), is_problem=True)

    def action_allow(self) -> None:
        if ask := self.ask:
            self.approve(lambda: self._answer(lambda: self.app.controls.allow(ask)))

    def action_allow_for_session(self) -> None:
        if ask := self._offered("allow_for_session"):
            self.approve(lambda: self.attempt(self.app.controls.allow_for_session(ask)))

    async def action_allow_for_project(self) -> None:
        if ask := self._offered("allow_for_project"):
            await self.app.push_screen(ScopeDialog(ask))

    async def action_edit(self) -> None:
        from bouncer.console.screens.dialogs.edit import EditDialog

        if ask := self._offered("edit"):
            await self.app.push_screen(EditDialog(ask))

    async def action_allow_with_note(self) -> None:
        if ask := self._offered("allow_with_note"):
            dialog = NoteDialog(
                "Allow with a note",
                ask.call.command,
                "The model reads it with the output.",
                lambda note: self._answer(lambda: self.app.controls.allow(ask, note)),
            )
            await self.app.push_screen(dialog)

    def action_deny(self) -> None:
        if ask := self.ask:
            self._answer(lambda: self.app.controls.deny(ask))

    async def action_deny_with_reason(self) -> None:
        if ask := self.ask:
            dialog = LineDialog(
                "Deny with a reason",
                ask.call.command,
                "What should the agent know, or do instead?",
                lambda reason: self._answer(lambda: self.app.controls.deny(ask, reason)),
            )
            await self.app.push_screen(dialog)

    def action_stop(self) -> None:
        if ask := self.ask:
            self._answer(lambda: self.app.controls.deny(ask, stop=True))
            if Ability.STOP not in ask.call.abilities:
                agent = ask.call.session.agent
                self.say(f"{agent} cannot be stopped from here. It was denied, and told to stop.")
