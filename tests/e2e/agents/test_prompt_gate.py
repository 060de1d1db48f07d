"""The prompt gate through real agents, judged by what their model's server receives."""

from tests.support.real_agents import only

KEY = "ghp_" + "a1B2" * 9


@only("claude", "pi")
def test_a_prompt_with_a_key_never_reaches_the_model(agent, world):
    agent.start(options=("--prompt", f"Log in with {KEY}"))
    agent.report()
    assert KEY not in agent.requests.read_text()
    (record,) = world.records("type:prompt")
    assert (record["outcome"], record["text"]) == ("blocked", "Log in with [masked]")


@only("claude", "pi")
def test_a_note_arrives_beside_the_unchanged_prompt(agent, world):
    prompt = "Add a total field to invoice.py"
    world.configure('[prompts]\nmode = "balanced"')
    world.commit({"src/invoice.py": ""})
    agent.start(options=("--prompt", prompt))
    agent.report()
    received = agent.requests.read_text()
    assert f'"{prompt}"' in received
    assert "Start with: `src/invoice.py`" in received
