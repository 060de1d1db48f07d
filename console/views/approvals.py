"""What has been allowed for projects and for sessions, to look over and take back."""

import time

from textual.app import ComposeResult
from textual.content import Content

from bouncer.console.keys.bindings import key
from bouncer.console.render.text import ago, one_line, short_path
from bouncer.console.views.base import View
from bouncer.console.widgets.rows import Rows, SplitRow
from bouncer.core.config.approvals import Approval
from bouncer.core.store.allows import Allow


class ApprovalsView(View):
    TITLE = "Approvals"
    BINDINGS = [key("x,delete", "revoke", "revoke", "Revoke the selected approval")]

    def __init__(self) -> None:
        super().__init__()
        self._rows = Rows[Approval | Allow](
            "Remembered approvals", empty="None yet. On a call, s and p remember one."
        )

    def body(self) -> ComposeResult:
        yield self._rows

    async def load(self) -> None:
        approvals = await self.state.project_approvals()
        allows = await self.state.all_session_allows()
        rows: dict[Approval | Allow, SplitRow] = {each: _approval_row(each) for each in approvals}
        rows |= {allow: allow_row(allow, self.state.name_of(allow.session)) for allow in allows}
        self._rows.show(rows)
        self._rows.border_subtitle = f"projects: {len(approvals)} · sessions: {len(allows)}"

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "revoke" or self._rows.selected is not None

    def action_revoke(self) -> None:
        match self._rows.selected:
            case Approval() as approval:
                self.in_background(self.controls.revoke_approval(approval))
            case Allow() as allow:
                self.in_background(self.controls.revoke_allow(allow))


def _approval_row(approval: Approval) -> SplitRow:
    where = f"{short_path(approval.project)} · {ago(time.time() - approval.time)}"
    return _row(approval.scope, Content.styled("project", "$text-secondary"), approval.rules, where)


def allow_row(allow: Allow, session_name: str) -> SplitRow:
    scope = allow.command or f"{allow.tool}, with any arguments"
    reach = Content.styled("session", "$text-primary")
    return _row(scope, reach, allow.rules, one_line(session_name))


def _row(scope: str, reach: Content, rules: tuple[str, ...], where: str) -> SplitRow:
    below = Content.styled(f"  {one_line(', '.join(rules))} · {where}", "dim")
    return SplitRow(Content(one_line(scope)), reach, below)
