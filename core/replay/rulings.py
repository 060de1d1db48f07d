"""Ruling on a past call as the gate would today, with nothing run and nothing written."""

import hashlib
import os
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import NamedTuple

from cachetools import LRUCache

from bouncer.core import ruling
from bouncer.core.agents.default_prompts import Reach
from bouncer.core.calls import Ability, Call, Match, Outcome, Verdict
from bouncer.core.config.approvals import Approvals
from bouncer.core.config.composition import PROFILE_VARIABLE
from bouncer.core.config.loader import Configs
from bouncer.core.config.sources import MAX_BYTES, ConfigFile, parse
from bouncer.core.effects import Act, Step
from bouncer.core.errors import Problem
from bouncer.core.gate.remembered import PastAnswers
from bouncer.core.gate.settling import as_autopilot_would, settle_ruling
from bouncer.core.guards import agents_file
from bouncer.core.guards.confidential import check as confidential
from bouncer.core.guards.epistemic import check as epistemic
from bouncer.core.policy import disposable
from bouncer.core.policy.model import Policy
from bouncer.core.policy.rules import RULES
from bouncer.core.replay.reach import likely_loss, reach_of
from bouncer.core.ruling import Ruling
from bouncer.core.settings.guards import SWITCH
from bouncer.core.util.files import read_regular
from bouncer.core.util.folders import Folders
from bouncer.core.util.project import project_of

# These judge a call by what its session has been shown, and with no memory would block them all.
# Blocked terms hold while `confidential` is off.
_GUARDS_OFF = f"{agents_file.NAME},{confidential.NAME},{epistemic.NAME}"
_REMEMBERED_POLICIES = 256
_REMEMBERED_CALLS = 4096
_LONGEST_REMEMBERED = 1024
_AUTOPILOT = {"approve_unmatched": True, "pass_recoverable": True}


class Decision(StrEnum):
    """What becomes of a call with a console, and no mode on."""

    APPROVE = "approve"
    """It passes, and the agent is told to skip its own prompt."""
    ALLOW = "allow"
    ASK = "ask"
    DENY = "deny"

    @property
    def passes(self) -> bool:
        return self in (Decision.APPROVE, Decision.ALLOW)


@dataclass(frozen=True, slots=True)
class ReplayResult:
    """What would become of one call. It is kept small, since it goes between processes."""

    decision: Decision
    without_autopilot: Decision
    with_autopilot: Decision
    """These two hold whatever the config says of autopilot."""
    reach: Reach
    matches: tuple[Match, ...]
    terms: tuple[str, ...]
    """The confidential terms of the places that the call writes to."""
    makes: tuple[str, ...]
    """The folders that it gives to `mkdir`."""
    clears: tuple[str, ...]
    """The folders that it would not ask about deleting, if the session had made them."""


class _ProjectState(NamedTuple):
    on_autopilot: Policy
    """Its policy, with autopilot switched on."""
    past: PastAnswers


def draft_of(path: Path, content: bytes) -> ConfigFile:
    try:
        return ConfigFile(str(path), True, hashlib.sha256(content).hexdigest(), parse(content))
    except ValueError as error:
        raise Problem(f"{path} does not parse: {error}") from None


def read_draft(path: Path, folders: Folders) -> ConfigFile:
    """Read a file to try in place of the user's. Refuse one with faults, which would mislead."""
    try:
        content = read_regular(path, MAX_BYTES)
    except OSError as error:
        raise Problem(f"{path} cannot be read: {error.strerror}") from None
    if content is None:
        raise Problem(f"{path} does not exist")
    draft = draft_of(path, content)
    problems = Configs(folders, is_read_only=True, draft=draft).user().problems
    if faults := [str(problem) for problem in problems if problem.key]:
        raise Problem("\n  ".join(["nothing was compared, since the config has faults:", *faults]))
    return draft


class DryRun:
    """Rules on calls under the config in force, or with `draft` in place of the user's file."""

    def __init__(self, folders: Folders, draft: ConfigFile | None = None) -> None:
        self.folders = folders
        self.draft = draft
        self._configs = Configs(folders, is_read_only=True, draft=draft)
        self._approvals = Approvals(folders)
        self._environment = {**os.environ, "HOME": os.path.expanduser("~"), SWITCH: _GUARDS_OFF}
        self._environment.pop(PROFILE_VARIABLE, None)
        self._policies: LRUCache[Hashable, Policy] = LRUCache(_REMEMBERED_POLICIES)
        self._projects: LRUCache[Hashable, _ProjectState] = LRUCache(_REMEMBERED_POLICIES)
        self._results: LRUCache[Hashable, ReplayResult] = LRUCache(_REMEMBERED_CALLS)

    def policy_for(self, call: Call) -> Policy:
        key = _who_and_where(call)
        if key not in self._policies:
            profile = call.environment.get(PROFILE_VARIABLE, "")
            call = replace(call, environment={**self._environment, PROFILE_VARIABLE: profile})
            self._policies[key] = self._configs.policy_of(call, project_of(call))
        return self._policies[key]

    def ruling(self, call: Call) -> Ruling:
        """Rule on a call. This shell's variables stand in for those that were not recorded."""
        call = replace(call, environment={**self._environment, **call.environment})
        try:
            policy = self.policy_for(call)
            return ruling.within_budget(call, lambda: ruling.rule(call, self.folders, policy))
        except Exception:  # the gate too denies a call that it fails on, and goes on to the next
            return Ruling((), (RULES["gate-fault"].match(call.command),))

    def result(self, call: Call) -> ReplayResult:
        """Rule on a call and settle it. The latest results are kept, since agents repeat calls."""
        if call.changes or len(call.command) > _LONGEST_REMEMBERED:
            return self.result_of(call, self.ruling(call))
        key = identity(call)
        if key not in self._results:
            self._results[key] = self.result_of(call, self.ruling(call))
        return self._results[key]

    def result_of(self, call: Call, ruled: Ruling) -> ReplayResult:
        effects = (effect for step in ruled.steps if not step.host for effect in step.effects)
        makes = (os.path.normpath(e.path) for e in effects if e.act is Act.MAKE_FOLDER)
        is_only_a_sweep = {match.rule for match in ruled.matches} == {"recursive-rm"}
        may_pass = is_only_a_sweep and self.policy_for(call).settings.trust_agent_made
        policy, (on_autopilot, past) = self.policy_for(call), self._project_state(call)
        # Where an agent takes no allow ahead of its prompt, the gate gives it when that comes.
        call = replace(call, abilities=call.abilities | {Ability.ALLOW})
        verdict = settle_ruling(call, ruled, policy, past)
        root = past.project.root
        return ReplayResult(
            _decision(_on_autopilot(verdict, call, ruled, policy, root)),
            _decision(verdict),
            _decision(_on_autopilot(verdict, call, ruled, on_autopilot, root)),
            reach_of(call, ruled.steps, root),
            ruled.matches,
            ruled.review.terms.blocked,
            tuple(makes),
            _plainly_deleted(call, ruled.steps) if may_pass else (),
        )

    def _project_state(self, call: Call) -> _ProjectState:
        key = _who_and_where(call)
        if key not in self._projects:
            policy, project = self.policy_for(call), project_of(call)
            self._projects[key] = _ProjectState(
                replace(policy, settings=policy.settings.model_copy(update=_AUTOPILOT)),
                PastAnswers(project, self._approvals.in_force(project)),
            )
        return self._projects[key]


def _on_autopilot(
    verdict: Verdict, call: Call, ruled: Ruling, policy: Policy, root: str
) -> Verdict:
    """Return the verdict as the policy's autopilot would leave it, if no checkpoint failed."""
    undo = policy.settings.undo
    find_loss = None
    if undo.enabled and undo.checkpoints:
        find_loss = partial(likely_loss, call, ruled, root)
    return as_autopilot_would(verdict, call, ruled, policy, find_loss)


def _decision(verdict: Verdict) -> Decision:
    if verdict.outcome is Outcome.ALLOWED:
        return Decision.APPROVE if verdict.approves else Decision.ALLOW
    return Decision.DENY if verdict.outcome is Outcome.BLOCKED else Decision.ASK


def identity(call: Call) -> Hashable:
    """Return a key that calls share only if they get the same ruling."""
    what = (
        call.kind,
        call.tool,
        call.command,
        call.searched,
        call.operations,
        call.changes,
        call.environment.get("SHELL"),
    )
    return _who_and_where(call), what, call.asks_a_person, call.leaves_sandbox


def _who_and_where(call: Call) -> Hashable:
    who = call.session.agent, call.subagent, call.environment.get(PROFILE_VARIABLE)
    return who, call.cwd, call.started_in, call.is_remote


def _plainly_deleted(call: Call, steps: Sequence[Step]) -> tuple[str, ...]:
    sweeps = list(disposable.sweeps(steps))
    objections: Iterator[object] = (
        is_refilled or disposable.objection_to_line(step, effect, steps, call.command)
        for step, effect, is_refilled in sweeps
    )
    return () if any(objections) else tuple(effect.path for _, effect, _ in sweeps)
