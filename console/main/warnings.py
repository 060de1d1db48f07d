"""What the person should know for as long as it holds."""

import asyncio
from collections.abc import Iterable

from bouncer.console.keys import bindings as keys
from bouncer.console.render.text import counted
from bouncer.console.screens.page import Page
from bouncer.core.policy.model import Policy, Trust
from bouncer.core.redaction.term_store import stores_for
from bouncer.core.redaction.terms import TermStatus
from bouncer.core.util.folders import Folders


async def standing_warnings(page: Page, policy: Policy) -> list[str]:
    gate, warnings = page.gate, []
    if policy.trust in (Trust.UNTRUSTED, Trust.CHANGED) and policy.problems:
        state = "has changed" if policy.trust is Trust.CHANGED else "is not trusted"
        warnings.append(f".bouncer.toml {state}: {keys.shown(page.key_of('trust'))} reviews it")
    if (places := list(gate.proposals.made_in)) and (
        number := await asyncio.to_thread(_count_proposals, places, gate.folders)
    ):
        key = keys.shown(page.key_of("terms"))
        warnings.append(f"An agent has proposed {counted(number, 'term')}: {key} answers")
    warnings += [*map(str, policy.problems), *page.app.preferences.problems]
    if (live := gate.sessions.get(page.session)) and live.guards_off:
        warnings.append(f"BOUNCER_GUARDS_OFF switches off {', '.join(live.guards_off)}")
    return warnings


def _count_proposals(places: Iterable[str], folders: Folders) -> int:
    stores = {store.path: store for place in places for store in stores_for(place, folders)}
    entries = (entry for store in stores.values() for entry in store.entries().values())
    return sum(entry.status is TermStatus.PROPOSED for entry in entries)
