import json

from tests.support.real_agents import only


@only("claude", "pi", "codex")
def test_replaying_a_real_transcript_agrees_with_what_the_gate_did(agent, world):
    world.configure("no_console = 'deny'\n[[rules]]\ncommand = 'date'\nlevel = 'deny'")
    agent.start("echo hi", "rm -r victim", "date", {"tool": "write", "path": "a", "content": "1"})
    assert agent.report()["finished"]
    report = json.loads(world.run("replay", "--json").stdout)
    deciders = [by for _, by in world.outcomes("type:call")]
    assert deciders == ["none", "no-console", "rule", "none"]
    assert [report[name] for name in ("allowed", "asked", "denied")] == [2, 1, 1]
    assert (report["agents"], report["damaged_lines"]) == ({agent.name: 1}, 0)
    assert "altered none of 4" in world.run("replay", "--log").stdout
