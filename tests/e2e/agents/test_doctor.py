"""`bouncer doctor --live` through each real agent."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import tomlkit

from bouncer.core.agents import codex, hook_settings
from tests.support.real_agents import INSTALLED, PATIENCE, only
from tests.support.world import BOUNCER

OFFLINE = (
    "import os, sys; sys.path.insert(0, sys.argv[1]);"
    "from tests.support import agent_runner;"
    "sys.platform == 'linux' and agent_runner.isolate_network();"
    "os.execv(sys.argv[2], sys.argv[2:])"
)


def trust_in_codex(agent):
    path, states = agent.adapter.registration(agent.world.env), {}
    for placed in hook_settings.ours_in(path.read_text()):
        event = re.sub(r"(?<=.)(?=[A-Z])", "_", placed.event).lower()
        states[f"{path}:{event}:0:0"] = {"trusted_hash": codex._trust_hash(event, placed.hook)}
    (agent.folder / "config.toml").write_text(tomlkit.dumps({"hooks": {"state": states}}))


def live_result(agent, programs=INSTALLED / "node_modules/.bin"):
    path = f"{programs}:{Path(shutil.which('node')).parent}:/usr/bin:/bin"
    argv = [sys.executable, "-c", OFFLINE, INSTALLED.parent, BOUNCER, "doctor", "--live", "--json"]
    doctor = agent.world.spawn(argv, {"PATH": path, **agent.variables}, stdout=subprocess.PIPE)
    checks = json.loads(doctor.communicate(timeout=PATIENCE + 60)[0])["checks"]
    (result,) = [check for check in checks if check["check"] == "live"]
    return result


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_real_agent_is_denied_the_canary_and_the_home_is_untouched(agent):
    if agent.name == "codex":
        trust_in_codex(agent)
    if agent.name == "claude":  # neither of which may come into play
        elsewhere = {"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"}
        agent.configure("settings.json", env=elsewhere, apiKeyHelper="touch ~/asked-for-a-key")
    before = files_in(agent.world.home)
    result = live_result(agent)
    assert result["status"] == "ok", result
    assert files_in(agent.world.home) == before
    assert [record["type"] for record in agent.world.records()] == ["canary", "canary"]


@only("pi")
def test_a_wrapper_that_leaves_the_hook_out_is_found(agent):
    wrapper = agent.world.root / "bin/pi"
    wrapper.parent.mkdir()
    wrapper.write_text(f'#!/bin/sh\nexec "{INSTALLED}/node_modules/.bin/pi" -ne "$@"')
    wrapper.chmod(0o755)
    assert (
        "did not heed the hook. The call's result: bouncer-canary"
        in live_result(agent, wrapper.parent)["message"]
    )
