"""The views that a key of the main screen opens. None is imported until it is needed."""

from pkgutil import resolve_name
from typing import NamedTuple

from bouncer.console.views.base import View


class ViewEntry(NamedTuple):
    key: str
    place: str
    """Its module in this package and its class, as `module:Class`."""
    summary: str
    """What the key does, for the help and the command palette."""
    is_in_key_bar: bool = False
    yields: bool = False
    """Whether an entry of `[keys]` may take the key for something else."""

    def load(self) -> type[View]:
        view: type[View] = resolve_name(f"{__package__}.{self.place}")
        return view


VIEWS = {
    "missed": ViewEntry(
        "w", "missed:MissedView", "See what you missed", is_in_key_bar=True, yields=True
    ),
    "changes": ViewEntry(
        "c",
        "changes:ChangesView",
        "See what each turn changed, and rewind it",
        is_in_key_bar=True,
        yields=True,
    ),
    "log": ViewEntry("l", "log:LogView", "Browse and search the log", is_in_key_bar=True),
    "sessions": ViewEntry(
        "S", "sessions:SessionsView", "See the sessions, and switch their modes", is_in_key_bar=True
    ),
    "statistics": ViewEntry("t", "stats:StatsView", "See the statistics", is_in_key_bar=True),
    "approvals": ViewEntry(
        "P", "approvals:ApprovalsView", "Review and revoke what is remembered", is_in_key_bar=True
    ),
    "settings": ViewEntry(
        "comma",
        "settings:SettingsView",
        "Autopilot, the judge, guards, rule levels",
        is_in_key_bar=True,
    ),
    "guards": ViewEntry("G", "guards:GuardsView", "See the guards, and what they flagged"),
    "handover": ViewEntry("H", "handover:HandoverView", "Write a handover of this session"),
    "judge_request": ViewEntry(
        "i", "judge_request:JudgeRequestView", "Show the exact request that the judge got"
    ),
    "judge_status": ViewEntry(
        "J", "judge_status:JudgeStatusView", "Show auto mode's models, keys and failures"
    ),
    "suggestions": ViewEntry(
        "g", "suggestions:SuggestionsView", "See rules for the asks that you keep allowing"
    ),
    "terms": ViewEntry("T", "terms:TermsView", "Block and allow confidential terms"),
}
"""Each view by the name of its key in `[keys]`, in the order of the key bar and the help."""
