"""Checks of the config, and of the variables that weaken it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from bouncer.core.agents.base import Environment
from bouncer.core.config.approvals import Approvals
from bouncer.core.config.loader import Configs
from bouncer.core.doctor.results import CheckResult, finding, passed
from bouncer.core.errors import Problem
from bouncer.core.gate import canary
from bouncer.core.policy.model import ConfigProblem, Policy, Trust
from bouncer.core.settings.guards import SWITCH
from bouncer.core.util.folders import Folders
from bouncer.core.util.project_json import ProjectJsonFile

_SWITCHES = {SWITCH: "switches guards off", canary.VARIABLE: "has every tool call denied"}


def check_config(
    folders: Folders, policy: Policy, other_problems: Sequence[ConfigProblem]
) -> Iterator[CheckResult]:
    problems = [*policy.problems, *other_problems]
    for problem in problems:
        fix = "Correct it. `bouncer config check` shows what is left."
        if policy.trust in (Trust.UNTRUSTED, Trust.CHANGED) and problem.file == policy.files[-1]:
            fix = "Correct it, or review the project's file with `bouncer trust`."
        yield finding("config", str(problem), fix)
    for read in (
        ProjectJsonFile(Path(Configs(folders).trust_file)).read,
        Approvals(folders).everywhere,
    ):
        try:
            read()
        except Problem as problem:
            yield finding("config", str(problem), "Until you do, it grants nothing.")
    if not problems:
        files = " or ".join(policy.files)
        message = f"No problems in {files}." if files else "There is no config; the built-ins hold."
        yield passed("config", message)


def check_switches(variables: Environment, where: str, fix: str) -> Iterator[CheckResult]:
    for name, effect in _SWITCHES.items():
        if value := variables.get(name):
            yield finding("kill-switch", f"{name}={value} is set {where}, which {effect}.", fix)
