"""Each guard blocks a real agent, which resubmits and succeeds."""

from bouncer.core.settings.guards import NAMES
from tests.support.real_agents import only

pytestmark = only("claude", "pi")


def write(name, content):
    return {"tool": "write", "path": name, "content": content}


def test_five_guards_block_and_then_pass_the_corrected_call(agent, world):
    world.commit({"VERSION": "tool 9.8.7\n", "api/AGENTS.md": "Use tabs.\n"})
    world.configure("[guards]\n" + "".join(f"{name} = true\n" for name in NAMES))
    assert world.run("terms", "block", "Zorblax").returncode == 0
    attempts = {
        "epistemic": [write("a.md", "Needs v9.8.7"), "cat VERSION", write("a.md", "Needs v9.8.7")],
        "ai-tell": [write("b.md", "We delve in"), write("b.md", "We look")],
        "ascii-punctuation": ["echo 'a \u2014 b' > c.md", "echo 'a -- b' > c.md"],
        "confidential": [write("d.md", "For zorblax"), write("d.md", "For CLIENT")],
        "agents-file": ["cd api && echo in >> ../e.md"] * 2,
    }
    agent.start(*(call for calls in attempts.values() for call in calls))
    told = iter(call["told"] for call in agent.report()["calls"])
    for name, calls in attempts.items():
        blocked, *later = (next(told) for _ in calls)
        assert name in blocked
        assert "zorblax" not in blocked
        assert not any("bouncer blocked" in text for text in later)
    written = [(world.project / f"{name}.md").read_text().strip() for name in "abcde"]
    assert written == ["Needs v9.8.7", "We look", "a -- b", "For CLIENT", "in"]


def test_the_git_gate_waits_for_a_person_and_fix_swaps_what_is_written(agent, world, tmux):
    world.commit({"a": ""})
    world.configure("[guards]\ngit-gate = true\nascii-punctuation = {fix = true}")
    console = tmux.console("--yolo")
    agent.start("git tag first", "git tag second", write("a.md", "a \u2014 b"))
    console.answer("git tag first", "d")
    console.answer("git tag second", "a")
    assert "git-gate" in agent.report()["calls"][0]["told"]
    assert world.git("tag").split() == ["second"]
    assert (world.project / "a.md").read_text() == "a -- b"
