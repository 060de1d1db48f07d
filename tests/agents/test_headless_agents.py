import json
import os
import signal
import sys
from pathlib import Path

from tests.world import until

ASKS = "rm -r victim"


def test_allowed_in_the_console(agent, world, tmux):
    console = tmux.console()
    agent.start("touch quiet", ASKS)
    console.wait_for("recursive-rm")
    assert ((world.project / "quiet").exists(), agent.victim.exists()) == (True, True)
    console.answer("recursive-rm", "a")
    assert agent.report()["finished"]
    assert not agent.victim.exists()
    assert world.outcomes() == [("allowed", "none"), ("allowed", "person")]
    assert [record["result"] for record in world.records("type:call")] == ["ran", "ran"]


def test_denied_with_a_reason(agent, tmux):
    console = tmux.console()
    agent.start(ASKS)
    console.answer("recursive-rm", "r", "keep it, say Yay", "Enter")
    told = agent.report()["calls"][0]["told"]
    assert agent.victim.exists()
    assert "keep it, say Yay" in told
    assert "recursive-rm" in told


def test_deny_and_stop_ends_the_turn(agent, world, tmux):
    console = tmux.console()
    agent.start(ASKS, "touch after")
    console.answer("recursive-rm", "x")
    assert not agent.report()["calls"][1]["sent"]
    assert agent.victim.exists()
    assert world.outcomes() == [("stopped", "person")]


def test_with_the_console_killed_mid_wait_the_tool_does_not_run(agent, world, tmux):
    console = tmux.console()
    agent.start(ASKS)
    console.wait_for("recursive-rm")
    os.kill(world.gate_pid(), signal.SIGKILL)
    assert "no console" in agent.report()["calls"][0]["told"]
    assert agent.victim.exists()
    assert [decided_by for _, decided_by in world.outcomes("type:call")] == ["no-console"]


def test_every_kind_of_event_reaches_a_gate_that_the_hook_started(agent, world):
    edit = {
        "claude": {
            "name": "Edit",
            "input": {"file_path": f"{world.project}/a", "old_string": "1", "new_string": "2"},
        },
        "pi": {"name": "edit", "input": {"path": "a", "edits": [{"oldText": "1", "newText": "2"}]}},
    }[agent.name]
    agent.start(
        {"tool": "write", "path": "a", "content": "1"},
        {"tool": "read", "path": "a"},
        {"tool": "raw", **edit},
        {"tool": "write", "path": ".bouncer.toml", "content": ""},
        "touch ran && doas -h",
    )
    *_, wrote_config, elevated = agent.report()["calls"]
    assert "path-bouncer" in wrote_config["told"]
    assert "privilege" in elevated["told"]
    assert {path.name for path in world.project.iterdir()} == {"a", "victim"}
    assert (world.project / "a").read_text() == "2"
    assert [record.get("kind", record["type"]) for record in world.records()] == [
        *("session", "prompt", "write", "read", "edit", "write", "shell")
    ]


def test_searches_and_mcp_calls_reach_the_gate(agent, world):
    server = {"command": sys.executable, "args": [str(Path(__file__).with_name("mcp_server.py"))]}
    if agent.name == "claude":
        search = {"name": "Glob", "input": {"pattern": "*"}}
        args = ["--mcp-config", json.dumps({"mcpServers": {"notes": server}})]
        args += ["--tools", "Glob", "--allowedTools", "Glob,mcp__notes__add"]
    else:
        search, args = {"name": "ls", "input": {}}, []
        servers = {"mcpServers": {"notes": {**server, "exposure": "direct"}}}
        (world.home / ".pi/agent/mcp.json").write_text(json.dumps(servers))
        (world.home / ".pi/agent/settings.json").write_text('{"defaultTools": ["ls"]}')
    note = {"name": "mcp__notes__add", "input": {"text": "hi"}}
    agent.start({"tool": "raw", **search}, {"tool": "raw", **note}, args=args)
    assert "added" in agent.report()["calls"][1]["told"]
    calls = [(record["kind"], record["result"]) for record in world.records("type:call")]
    assert calls == [("search", "ran"), ("mcp", "ran")]


def test_a_quiet_call_gets_no_permission_that_it_did_not_have(claude, world):
    world.serve("--yolo")
    claude.start("touch ran", ASKS, args=["--permission-mode", "manual"])
    claude.report()
    assert not (world.project / "ran").exists()
    assert not claude.victim.exists()


def test_a_broken_install_blocks_tools(agent, world):
    for registration in (".claude/settings.json", ".pi/agent/extensions/bouncer.js"):
        if (path := world.home / registration).exists():
            path.write_text(path.read_text().replace("/core/", "/gone/"))
    agent.start("touch ran")
    assert agent.report()["finished"]
    assert not (world.project / "ran").exists()


def test_a_call_that_pi_gave_up_on_is_not_logged_as_allowed(pi, world):
    gate = world.serve()
    gate.send_signal(signal.SIGSTOP)
    pi.start("touch ran")
    until(lambda: len(list(world.folders.pipe.glob("*.call"))) >= 4, seconds=60)
    gate.send_signal(signal.SIGCONT)
    assert "did not answer" in pi.report()["calls"][0]["told"]
    assert not (world.project / "ran").exists()
    assert world.outcomes() == [("abandoned", "none")]
