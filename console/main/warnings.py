"""The warnings for the main screen's banner."""

from bouncer.console.keys.bindings import (
    key_label,
)
from bouncer.console.screens.page import Page
from bouncer.core.gate.state import GateState
from bouncer.core.policy.model import Policy, Trust
from bouncer.core.redaction.terms import TermStatus
from bouncer.core.session.live import guards_off
from bouncer.core.util.humanize import counted


async def current_warnings(page: Page, policy: Policy) -> list[str]:
    """Return the warnings for the policy and the session in view, the most urgent first."""
    warnings = []
    if policy.trust in (Trust.UNTRUSTED, Trust.CHANGED) and policy.problems:
        trust = "has changed" if policy.trust is Trust.CHANGED else "is not trusted"
        warnings.append(f".bouncer.toml {trust}: {key_label(page.key_of('trust'))} reviews it")
    if proposals := await _count_proposals(page.state):
        terms_key = key_label(page.key_of("terms"))
        warnings.append(f"An agent has proposed {counted(proposals, 'term')}: {terms_key} answers")
    warnings += [*map(str, policy.problems), *page.host.preferences.problems]
    live = page.state.live_session(page.session)
    if live and guards_off(live):
        warnings.append(f"BOUNCER_GUARDS_OFF switches off {', '.join(guards_off(live))}")
    return warnings


async def _count_proposals(state: GateState) -> int:
    if not state.folders_with_proposals:  # which spares every redraw a thread
        return 0
    terms = await state.terms(state.folders_with_proposals)
    return sum(entry.status is TermStatus.PROPOSED for entry, _ in terms)
