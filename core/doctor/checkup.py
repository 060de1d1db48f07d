"""All the checks, in order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from bouncer.core.agent_profiles import DEMO_AGENT
from bouncer.core.agents import AGENTS
from bouncer.core.agents.base import Agent, Environment, RegisteredHook
from bouncer.core.agents.installing import own_environment, plan_install
from bouncer.core.agents.presence import Presence, survey
from bouncer.core.config.loader import Configs
from bouncer.core.doctor import canaries, hooks, live, programs, storage, tools
from bouncer.core.doctor.checkpoints import check_checkpoints
from bouncer.core.doctor.policy import check_config, check_switches
from bouncer.core.doctor.results import CheckResult, finding, has_finding, note, passed
from bouncer.core.errors import Problem
from bouncer.core.policy.model import ConfigProblem, Policy
from bouncer.core.util.folders import Folders


class CheckGroup(NamedTuple):
    subject: str
    """`bouncer`, `phone`, or an agent's name."""
    title: str
    results: list[CheckResult]


@dataclass(frozen=True)
class Checkup:
    folders: Folders
    cwd: Path
    is_live: bool
    config_problems: Sequence[ConfigProblem]
    """Those that a policy does not hold, such as mistakes in the console's keys."""

    def sections(self) -> Iterator[CheckGroup]:
        """Yield each group of checks as soon as it is done, since a real agent takes seconds."""
        folders, environment = self.folders, own_environment()
        basics = list(programs.check_sqlite())
        if not has_finding(basics):  # an old one could take a sound log for a damaged one
            basics += storage.check_log(folders)
        basics += storage.check_folders(folders)
        policy = self._policy("", environment)
        own = [
            *check_config(folders, policy, self.config_problems),
            *check_switches(environment, "in this shell", "Unset it, and restart the agents."),
            *(list(storage.check_permissions(folders)) or self._private(basics)),
            *basics,
            *programs.check_git(folders),
            *check_checkpoints(folders, self.cwd, policy.settings.undo, environment),
        ]
        unknown = tools.unknown_tools(folders.log)
        for name in sorted(unknown.keys() - {*AGENTS, DEMO_AGENT}):
            own += tools.check_tools(name, unknown[name])
        yield CheckGroup("bouncer", "bouncer", own)
        if policy.settings.phone:
            from bouncer.core.doctor.phone import check_phone  # it imports httpx

            yield CheckGroup("phone", "Phone", list(check_phone(folders, policy.settings.phone)))
        agents = survey(folders)
        has_any_hook = any(each.hook for each in agents)
        for presence in agents:
            agent = presence.agent
            try:
                if presence.hook:
                    results = self._installed(agent, presence.hook, not has_finding(basics))
                else:
                    results = [self._not_installed(presence, has_any_hook)]
            except (Problem, OSError) as problem:
                fix = f"Mend the file. Then: {hooks.reinstall(agent)}"
                results = [finding("installed", str(problem), fix)]
            results += tools.check_tools(agent.title, unknown.get(agent.name, ()))
            yield CheckGroup(agent.name, agent.title, results)

    def _private(self, basics: list[CheckResult]) -> list[CheckResult]:
        if any(result.check == "permissions" for result in basics):
            return []
        return [passed("permissions", "Its files are closed to other users.")]

    def _policy(self, agent: str, environment: Environment) -> Policy:
        return Configs(self.folders).policy_for(str(self.cwd), agent=agent, environment=environment)

    def _not_installed(self, presence: Presence, has_any_hook: bool) -> CheckResult:
        """Report on an agent that has no hook.

        To leave one agent out may be a choice. To have none guarded, or to lose a hook, is not.
        """
        agent = presence.agent
        if not presence.is_found:
            return note("found", "Not on this machine.")
        if plan_install(agent, self.folders).skill.before is not None:
            message = (
                f"The hook was installed, and is gone from {agent.registration(own_environment())}."
            )
            return finding("installed", message, hooks.reinstall(agent))
        tell = note if has_any_hook else finding
        return tell(
            "installed", "No hook is installed, so it is not guarded.", hooks.reinstall(agent)
        )

    def _installed(self, agent: Agent, hook: RegisteredHook, can_log: bool) -> list[CheckResult]:
        folders, environment = self.folders, own_environment()
        policy = self._policy(agent.name, environment)
        content = plan_install(agent, folders).hook.before or ""
        results = list(hooks.check_registration(agent, hook, content, folders))
        is_current = not results
        results += hooks.check_deadline(agent, hook, policy)
        results += hooks.check_settings(agent, environment, Path(policy.project))
        if not (is_current and can_log):  # it would only fail again, or reach another gate
            return [*results, note("canary", "No canary call was sent, because of the above.")]
        results += canaries.through_hook(agent, hook, environment, folders, self.cwd)
        if any(result.check == "disabled" for result in results):
            message = f"{agent.title} itself does not run the hook yet, so it is not guarded."
            results.append(note("disabled", message))
        if agent.caveat:
            results.append(note("tested", agent.caveat))
        if self.is_live and has_finding(results):
            results.append(note("live", f"{agent.title} was not started, because of the above."))
        elif self.is_live:
            results += live.through_agent(agent, content, environment, folders)
        return results
