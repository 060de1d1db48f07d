"""The dialog that shows what an approval for the project will cover, before it is saved."""

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Input, Static

from bouncer.console.keys.bindings import key
from bouncer.console.render.text import one_line, short_path
from bouncer.console.screens.dialogs.base import Dialog, radio
from bouncer.core.calls import Kind
from bouncer.core.config import approval_scopes
from bouncer.core.config.approvals import Approval
from bouncer.core.errors import Problem
from bouncer.core.session.asks import Ask
from bouncer.core.util.project import project_of

_EXACT = {
    Kind.SHELL: "This exact command, in this folder",
    Kind.MCP: "This tool, with any arguments",
    Kind.WRITE: "Any write to this file",
    Kind.EDIT: "Any write to this file",
    Kind.PATCH: "Any patch of these files",
}
_WARNINGS = {
    "agent-rule": "It then passes your ask rules in the agent too.",
    "agent-sandbox": "It may then leave the agent's sandbox unasked.",
}


class ScopeDialog(Dialog):
    BINDINGS = [
        key("enter", "submit", "save", "Save the approval, and allow the call"),
        key("tab,down,up", "other_scope", "other scope", "Offer the other scope"),
    ]
    APPROVING = ("submit",)
    FOLLOWS_AN_APPROVING_KEY = True

    def __init__(self, ask: Ask) -> None:
        super().__init__("Allow for this project")
        self._ask = ask
        self._subject = self.state.subject_of(ask)
        self._project = project_of(ask.call)
        self._exact = one_line(approval_scopes.exact_scope(self._subject.call, ask.matches))
        wider = approval_scopes.wider_scope(ask.call, ask.matches, ask.steps, self._project)
        self._wider = wider if wider and one_line(wider) == wider else None
        self._input = Input(self._exact, select_on_focus=False)
        self._input.cursor_blink = False
        self._scopes, self._status = Static(), Static()

    def body(self) -> ComposeResult:
        yield self._scopes
        yield self._input
        yield self._status

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "other_scope" or self._wider is not None

    def _approval(self) -> Approval:
        """Return the approval for the scope as typed. Raise `Problem` if it cannot be saved."""
        ask, scope = self._ask, self._input.value
        if scope == self._exact:
            ask, scope = self._subject, ""
        return approval_scopes.approval_for(
            ask.call, ask.matches, ask.steps, self._project, scope, ask.secrets
        )

    def on_input_changed(self) -> None:
        is_exact = self._input.value == self._exact
        scopes = [radio(self._exact_label(), is_exact)]
        if self._ask.call.kind is Kind.SHELL:
            scopes.append(radio(f"A prefix, such as {self._wider or 'npm run *'}", not is_exact))
        elif self._wider:
            scopes.append(radio(self._wider.capitalize(), not is_exact))
        self._scopes.update(Content("\n").join(scopes))
        try:
            status = self._what_it_answers(self._approval())
        except Problem as problem:
            status = Content.styled(one_line(str(problem)), "$text-warning")
        self._status.update(status)

    def _what_it_answers(self, approval: Approval) -> Content:
        rules, project = one_line(", ".join(approval.rules)), short_path(approval.project)
        status = Content.styled(f"Answers {rules} in {project}.", "dim")
        for rule in sorted(_WARNINGS.keys() & approval.rules):
            status += Content.styled(f" {_WARNINGS[rule]}", "$text-warning")
        return status

    def _exact_label(self) -> str:
        call = self._subject.call
        if approval_scopes.site_of(call):
            return "Any page of this site"
        if call.kind is Kind.MCP and approval_scopes.names_places(call, self._ask.matches):
            return "This tool, on these paths or addresses"
        if call.cwd != self._ask.call.cwd:
            return f"This exact command, in {one_line(short_path(call.cwd))}"
        return _EXACT.get(call.kind, "This exact call")

    def action_other_scope(self) -> None:
        is_exact = self._input.value == self._exact
        self._input.value = self._wider if is_exact and self._wider else self._exact
        self._input.action_end()

    def action_submit(self) -> None:
        self.after_typing(self._submit)

    def _submit(self) -> None:
        try:
            approval = self._approval()
        except Problem:
            self.refuse("That scope cannot be saved.")
        else:
            self.finish(lambda: self.controls.allow_for_project(self._ask, approval))
