"""The canary through the real agent.

The agent gets a throw-away home that holds a copy of bouncer's registration and nothing else of the
user's: no credentials, providers, MCP servers or other hooks.
"""

import json
import shutil
import tempfile
from pathlib import Path

import tomlkit

from bouncer.core.agents import hook_settings
from bouncer.core.agents.base import Agent, Environment, Json
from bouncer.core.agents.command_hooks import CommandHooks
from bouncer.core.agents.settings_files import setting
from bouncer.core.doctor import canaries
from bouncer.core.doctor.launch import launch_plan, run_to_end
from bouncer.core.doctor.model import Script, serve
from bouncer.core.doctor.model_apis import WIRES, shell_call
from bouncer.core.doctor.results import Result, finding
from bouncer.core.gate import canary
from bouncer.core.util.files import write_atomically
from bouncer.core.util.folders import Folders

_PATIENCE = 120
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy")
# Headless, Gemini CLI offers no shell without the flag, and takes no other URL without the setting.
_ARGUMENTS = {"gemini": ["--yolo"]}
_SETTINGS: dict[str, Json] = {
    "gemini": {
        "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
        "privacy": {"usageStatisticsEnabled": False},
    }
}


def through_agent(
    agent: Agent, content: str, environment: Environment, folders: Folders
) -> list[Result]:
    """`content` is that of the file in which the hook is registered."""
    if not (program := shutil.which(agent.name)):
        message = f"`{agent.name}` is not on PATH, so it was not tried."
        return [finding("live", message, f"Run this from the shell where you use {agent.title}.")]
    call = shell_call(agent.name, canaries.COMMAND)
    with (
        tempfile.TemporaryDirectory(prefix="bouncer-doctor-", ignore_cleanup_errors=True) as name,
        serve(Script(WIRES[agent.name], [[call]])) as url,
    ):
        scratch = Path(name).resolve()
        home, project = scratch / "home", scratch / "project"
        project.mkdir()
        _copy_registration(agent, content, environment, {"HOME": str(home)})
        extra = _ARGUMENTS.get(agent.name, [])
        arguments, variables = launch_plan(agent.name, url, scratch, "Run the canary.", extra)
        variables |= {"HOME": str(home), "PWD": str(project), "TMPDIR": str(scratch)}
        variables |= {"PATH": environment.get("PATH", ""), "NO_COLOR": "1", canary.VARIABLE: "1"}
        # Whatever else the agent would fetch goes to the scripted model too, which refuses it.
        variables |= dict.fromkeys(_PROXIES, url)
        variables |= dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1,localhost")
        ended = run_to_end(
            [str(Path(program).absolute()), *arguments], variables, project, _PATIENCE
        )
    fix = f"Compare `{agent.name} --version` with the tested version in docs/agents.md."
    if call.told is None:
        return [finding("live", f"{agent.title} never made the call: {ended.last_words}", fix)]
    if "bouncer " not in call.told:
        message = f"{agent.title} did not heed the hook. The call's result: {call.told[:300]}"
        return [finding("live", message, fix)]
    return canaries.confirm("live", f"{agent.title} itself ran the hook, which", call.told, folders)


def _copy_registration(agent: Agent, content: str, real: Environment, trial: Environment) -> None:
    if isinstance(agent, CommandHooks):
        ours = list(hook_settings.ours_in(content))
        hooks = {placed.event: [{"hooks": [placed.hook]}] for placed in ours}
        content = json.dumps({"hooks": hooks, **_SETTINGS.get(agent.name, {})})
        if agent.name == "codex":
            _copy_trust(agent, ours, real, trial)
    write_atomically(agent.registration(trial), content.encode())


def _copy_trust(
    agent: Agent, ours: list[hook_settings.Placed], real: Environment, trial: Environment
) -> None:
    """Codex keeps a hash for each hook, by its place. The user's own must satisfy it."""
    states = setting(agent.folder(real) / "config.toml", "hooks", "state")
    places = {f"{each.event.lower()}:{each.group}:{each.position}" for each in ours}
    hashes = {}
    for key, state in states.items() if isinstance(states, dict) else ():
        file, _, place = key.rpartition(f"/{agent.registration_name}:")
        if (
            place.replace("_", "") in places
            and Path(file).resolve() == agent.folder(real).resolve()
        ):
            hashes[f"{agent.registration(trial)}:{place.partition(':')[0]}:0:0"] = state
    config = tomlkit.dumps({"hooks": {"state": hashes}})
    write_atomically(agent.folder(trial) / "config.toml", config.encode())
