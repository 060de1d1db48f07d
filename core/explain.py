"""What would become of a call in each situation. It runs nothing, and asks nobody."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, NamedTuple

from bouncer.core import ruling
from bouncer.core.agent_profiles import AGENT_PROFILES
from bouncer.core.agents import AGENTS
from bouncer.core.calls import Ability, Call, Decider, Kind, Match, Mode, Outcome, Verdict
from bouncer.core.config import display
from bouncer.core.config.approvals import Approvals
from bouncer.core.config.loader import Configs
from bouncer.core.gate.remembered import PastAnswers
from bouncer.core.gate.settling import as_autopilot_would, settle_ruling
from bouncer.core.policy.model import Policy, Trust
from bouncer.core.policy.settle import is_only_mcp, without_console
from bouncer.core.redaction.lookup import redactor_for
from bouncer.core.ruling import Ruling
from bouncer.core.store.records import match_as_json
from bouncer.core.undo.certainty import recoverable_loss
from bouncer.core.undo.checkpoints.protection import protected_root
from bouncer.core.undo.preview import preview
from bouncer.core.util.folders import Folders
from bouncer.core.util.project import project_of


class PredictedOutcome(NamedTuple):
    """What would become of a call in one situation."""

    decision: str
    """`allow`, `ask`, `deny`, `agent` for its own dialog, or `judge`."""
    meaning: str
    approves: bool = False
    """The agent would be told to skip its own prompt."""


_WAITS = PredictedOutcome("ask", "it would wait for a key in the console")
_REFUSED = PredictedOutcome("deny", "it would be refused at once")
_RECOVERABLE = "a checkpoint would hold all that it takes, so autopilot would pass it"
_BY_DECIDER = {
    Decider.NONE: "no rule matches, so the agent's own permissions apply",
    Decider.RULE: "it is wholly safe or your rules allow it, so it would be approved outright",
    Decider.AUTOPILOT: "no rule matches, so autopilot would approve it",
    Decider.PROJECT: "you have approved it for this project",
    Decider.YOLO: "YOLO would let it through",
}


@dataclass(frozen=True)
class Explanation:
    matches: tuple[Match, ...]
    outcomes: Mapping[str, PredictedOutcome]
    """By situation: `console`, `no_console`, `yolo` and `auto`."""
    policy: Policy
    trust_source: str | None
    preview: Mapping[str, Any] | None = None
    """What it would destroy, if that was asked for."""

    def as_json(self) -> dict[str, Any]:
        circumstances = display.circumstances(self.policy)
        result = {
            "decision": self.outcomes["console"].decision,
            "approved": self.outcomes["console"].approves,
            "matches": [_match_as_json(match) for match in self.matches],
            "outcomes": {name: each.decision for name, each in self.outcomes.items()},
            **circumstances,
            "trust": {"state": circumstances["trust"], "source": self.trust_source},
        }
        if self.preview is not None:
            result["preview"] = self.preview
        return result


def _match_as_json(match: Match) -> dict[str, Any]:
    """Return the match as the log has it, with its origin and any advice."""
    result = {**match_as_json(match), "origin": match.origin}
    if match.advice:
        result["advice"] = match.advice
    return result


class Explainer:
    """Explains calls. `trusted`, if given, overrides the trust in each project's file."""

    def __init__(self, folders: Folders, trusted: bool | None = None) -> None:
        self._folders = folders
        self._trusted = trusted
        self._configs = Configs(folders)
        self._approvals = Approvals(folders)

    def explain(self, call: Call, *, previews: bool = False) -> Explanation:
        abilities = call.abilities | {Ability.ALLOW}
        if (profile := AGENT_PROFILES.get(call.session.agent)) and profile.can_type_unseen:
            abilities |= {Ability.UNSEEN_INPUT}
        call = replace(call, abilities=abilities)
        project = project_of(call)
        policy = self._configs.policy_of(call, project, trusted=self._trusted)
        ruled = ruling.within_budget(
            call, partial(ruling.rule, call, self._folders, policy, project=project)
        )
        in_auto_mode = ruled.in_auto_mode(policy)
        settings, past = policy.settings, PastAnswers(project, self._approvals.in_force(project))
        root = find_loss = None
        if previews or settings.approve_unmatched or settings.pass_recoverable:
            root = protected_root(call, project, self._folders, settings.undo)
        if root:  # cached, since two of the situations may each ask for it
            find_loss = cache(
                partial(recoverable_loss, call, ruled.steps, ruled.matches, settings.undo, root)
            )

        def settled(ruled: Ruling, mode: Mode) -> PredictedOutcome | None:
            verdict = settle_ruling(call, ruled, policy, past, mode)
            return _predicted(as_autopilot_would(verdict, call, ruled, policy, find_loss))

        normal = settled(ruled, Mode.NORMAL)
        outcomes = {
            "console": normal or _WAITS,
            "no_console": normal or _unattended(call, ruled.matches, policy),
            "yolo": settled(ruled, Mode.YOLO) or _WAITS,
            "auto": settled(in_auto_mode, Mode.AUTO) or _judged(call, in_auto_mode.matches, policy),
        }
        redactor = redactor_for(call, self._folders, project).with_terms(ruled.review.terms.blocked)
        matches = redactor.without_terms(ruled.matches)
        shown = None
        if previews:
            seen = preview(call, ruled.steps, settings.undo, root)
            shown = redactor.without_terms(seen.as_json())
        return Explanation(matches, outcomes, policy, self._trust_source(policy), shown)

    def _trust_source(self, policy: Policy) -> str | None:
        if policy.trust is Trust.NO_FILE:
            return None
        if self._trusted is not None:
            return "--trusted" if self._trusted else "--untrusted"
        return "default" if policy.trust is Trust.UNTRUSTED else self._configs.trust_file


def _predicted(verdict: Verdict) -> PredictedOutcome | None:
    """Return what the verdict means for the call, or None if the call would wait."""
    if "recoverable" in verdict.details:
        return PredictedOutcome("allow", _RECOVERABLE, verdict.approves)
    if verdict.outcome is Outcome.ALLOWED:
        return PredictedOutcome("allow", _BY_DECIDER[verdict.decided_by], verdict.approves)
    return _REFUSED if verdict.outcome is Outcome.BLOCKED else None


def _unattended(call: Call, matches: tuple[Match, ...], policy: Policy) -> PredictedOutcome:
    if is_only_mcp(matches) and policy.settings.no_console == "agent":
        return PredictedOutcome(
            "agent", "an agent with an MCP approval of its own would be left to it"
        )
    agent = AGENTS.get(call.session.agent)
    call = replace(call, has_dialog=agent.has_dialog if agent else True)
    if without_console(call, matches, policy.settings).outcome is Outcome.BLOCKED:
        return PredictedOutcome("deny", "there would be nobody to ask")
    return PredictedOutcome(
        "agent", "the agent's own dialog would ask; where it has none, it is refused"
    )


def _judged(call: Call, matches: tuple[Match, ...], policy: Policy) -> PredictedOutcome:
    settings = policy.settings
    if any(match.mode_proof for match in matches) or (
        call.kind is Kind.MCP and not settings.mcp.judge
    ):
        return PredictedOutcome("ask", "no judge may see it, so it would wait for you")
    if not (settings.auto.models or settings.auto.jev):
        return PredictedOutcome(
            "judge", "a judge would rule on it, but `auto.models` lists none yet"
        )
    return PredictedOutcome("judge", "the judge would allow it, deny it or leave it to you")
