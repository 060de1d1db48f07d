"""From a ruling to a verdict, in the same way for the gate, `explain` and `replay`."""

from collections.abc import Set

from bouncer.core.calls import Call, Decider, Mode, Verdict
from bouncer.core.config.approvals import Approvals
from bouncer.core.policy.settle import SAFE, Remembered, settle
from bouncer.core.ruling import Ruling


def settle_ruling(
    call: Call,
    ruling: Ruling,
    approvals: Approvals,
    project_root: str,
    *,
    mode: Mode = Mode.NORMAL,
    session_rules: Set[str] = frozenset(),
) -> Verdict:
    """Return the verdict of the rules, the remembered allows and YOLO, or else `WAITING`.

    `session_rules` are those that the person has allowed for this call in its session.
    """
    if ruling.is_safe:
        return SAFE
    call = ruling.rewritten or call
    remembered = remembered_allows(call, ruling, approvals, project_root, session_rules)
    return settle(call, ruling.matches, mode, remembered)


def remembered_allows(
    call: Call, ruling: Ruling, approvals: Approvals, project_root: str, session_rules: Set[str]
) -> Remembered:
    """Return the matches that the person has allowed before, for the session or the project."""
    by_session = {match: Decider.SESSION for match in ruling.matches if match.rule in session_rules}
    if len(by_session) == len(ruling.matches):
        return Remembered(by_session)
    covered = approvals.covering(project_root, call, ruling.matches, ruling.steps)
    by_project = dict.fromkeys(covered.matches, Decider.PROJECT)
    return Remembered(by_session | by_project, covered.leaves_to_agent)
