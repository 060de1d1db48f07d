"""The views that a key of the main screen opens."""

from bouncer.console.views.approvals import ApprovalsView
from bouncer.console.views.base import View
from bouncer.console.views.changes import ChangesView
from bouncer.console.views.guards import GuardsView
from bouncer.console.views.handover import HandoverView
from bouncer.console.views.judge_request import JudgeRequestView
from bouncer.console.views.judge_status import JudgeStatusView
from bouncer.console.views.log import LogView
from bouncer.console.views.missed import MissedView
from bouncer.console.views.sessions import SessionsView
from bouncer.console.views.settings import SettingsView
from bouncer.console.views.stats import StatsView
from bouncer.console.views.suggestions import SuggestionsView
from bouncer.console.views.terms import TermsView

VIEWS: dict[str, type[View]] = {
    "missed": MissedView,
    "changes": ChangesView,
    "log": LogView,
    "sessions": SessionsView,
    "statistics": StatsView,
    "approvals": ApprovalsView,
    "settings": SettingsView,
    "guards": GuardsView,
    "handover": HandoverView,
    "judge_request": JudgeRequestView,
    "judge_status": JudgeStatusView,
    "suggestions": SuggestionsView,
    "terms": TermsView,
}
"""Each view by the name of its key in `[keys]`, in the order of the key bar and the help."""
