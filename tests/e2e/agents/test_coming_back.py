"""Three real agents work while the person is away. Their calls stay inside the temp folder."""

import json

from tests.support.real_agents import PATIENCE, UNHINDERED, raw
from tests.support.turns import bouncer, prepare
from tests.support.waiting import until, until_equal

OPTIONS = [{"label": label, "description": "A colour"} for label in ("Crimson", "Teal")]
QUESTION = {"question": "Which?", "header": "Colour", "multiSelect": False, "options": OPTIONS}
DELETE = "rm -r victim"


def write(path):
    return {"tool": "write", "path": path, "content": "text\n"}


def board(world):
    rows = map(json.loads, bouncer(world, "sessions", "--json").splitlines())
    return {r["agent"]: (r["task"], r["state"], r["files_changed"], r["missed"]) for r in rows}


def test_the_console_tells_what_happened_and_a_missed_call_is_retried(
    claude, codex, pi, world, tmux
):
    prepare(world)
    world.commit({"victim/file": "text\n"})
    codex.configure_codex()
    console = tmux.console()
    console.press("all quiet", "z")
    console.press("Refuse at once", "r")
    console.wait_for("You are away")

    def start(agent, prompt, *calls):
        options = ("--prompt", prompt, "--env=TMUX", "--env=TMUX_PANE")
        return agent.open(tmux, *calls, args=UNHINDERED[agent.name], options=options)

    ask = [raw("AskUserQuestion", {"questions": [QUESTION]}), {"tool": "read", "path": "shop.css"}]
    asking = start(claude, "Restyle the shop", write("shop.css"), DELETE, ask, DELETE)
    start(codex, "Tidy the tree", "touch notes", "git clean -n; git stash clear")
    start(pi, "Read the logs", "sudo true")
    expected = {
        "claude": ("Restyle the shop", "waiting", 1, 1),
        "codex": ("Tidy the tree", "idle", 1, 1),
        "pi": ("Read the logs", "idle", 0, 0),
    }
    until_equal(lambda: board(world), expected, PATIENCE)

    console.press("2 missed", "x")  # which only ends the absence
    console.press("2 missed", "q")
    until(lambda: world.run("status").returncode)
    console = tmux.console()
    for text in ("1 agent needs you", "2 missed", "Restyle the shop", "Tidy the tree"):
        console.wait_for(text)
    console.press("Read the logs", "w")
    for text in ("2 turns finished · 2 files changed", "Refused 1 by a rule", "sudo true"):
        console.wait_for(text)
    console.wait_for("you were away")
    console.wait_for("You asked:")  # the call is drawn after its pane's border
    if f"$ {DELETE}" not in console.text():
        console.keys("j")
    console.answer(f"$ {DELETE}", "a")
    console.wait_for("1 missed")

    asking.press("Teal", "2")
    until(lambda: not claude.victim.exists(), PATIENCE)
    until(lambda: "you may retry" in claude.requests.read_text())
    assert world.outcomes("agent:claude", "victim") == [("blocked", "away"), ("allowed", "person")]
