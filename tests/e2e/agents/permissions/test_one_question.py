"""A call asks once, and its record tells what happened, wherever the answer was given."""

import os

from bouncer.core.doctor.model import FINAL_TEXT
from tests.support.person import Person
from tests.support.real_agents import CLAUDE_DIALOG, MANUAL, PATIENCE, only
from tests.support.waiting import until, until_equal


def the_call(world):
    (call,) = world.records("type:call")
    return call


def test_a_deny_after_yes_in_claudes_dialog_is_corrected_by_the_result(claude, world, tmux):
    os.mkfifo(world.home / "release")
    world.write({"slow.sh": "touch started; cat ../release\n"})
    console = tmux.console()
    pane = claude.open(tmux, "sh slow.sh", args=MANUAL)
    console.wait_for("The agent's own prompt", PATIENCE)
    pane.press(CLAUDE_DIALOG, "Enter")
    until((world.project / "started").exists)

    console.answer("The agent's own prompt", "d")
    console.wait_for("too late")
    (world.home / "release").write_text("Go on\n")
    pane.wait_for(FINAL_TEXT)
    until_equal(lambda: the_call(world).get("result"), "ran")
    assert the_call(world)["too_late"]
    assert world.outcomes() == [("deferred", "none")] * 2


def test_no_in_claudes_dialog_is_not_logged_as_allowed(claude, world, tmux):
    console = tmux.console()
    pane = claude.open(tmux, "touch refused", args=MANUAL)
    console.wait_for("The agent's own prompt", PATIENCE)
    pane.press(CLAUDE_DIALOG, "Up", "Enter")  # the list wraps round to its last choice, "No"
    pane.wait_for("Interrupted")
    until_equal(lambda: world.outcomes("outcome:waiting"), [])

    (prompt,) = world.records("type:permission")
    call = the_call(world)
    assert (call["outcome"], "result" in call, prompt["call"]) == ("deferred", False, call["id"])
    assert prompt["outcome"] != "allowed"
    assert not (world.project / "refused").exists()


def test_a_prompt_denied_in_the_console_blocks_its_calls_record(claude, world, tmux):
    person = Person(tmux)
    pane = claude.open(tmux, "touch refused", args=MANUAL)
    assert person.attend(pane, "d") == ["touch refused"]
    assert world.outcomes() == [("blocked", "person")] * 2
    person.console.wait_for("calls: 1 · asked: 1 ")


@only("opencode")
def test_opencode_does_not_ask_again_about_a_call_that_was_allowed(agent, world, tmux):
    agent.configure("opencode.json", permission={"bash": "ask"})
    person = Person(tmux)
    assert person.attend(agent.open(tmux, "rm -r victim"), "a") == ["rm -r victim"]
    assert not agent.victim.exists()
    (prompt,) = world.records("type:permission")
    assert (prompt["outcome"], prompt["call"]) == ("allowed", the_call(world)["id"])
    person.console.wait_for("calls: 1 · asked: 1 ")


@only("opencode")
def test_yolo_with_no_console_answers_opencodes_prompt(agent, world, tmux):
    agent.configure("opencode.json", permission={"bash": "ask"})
    world.serve("--yolo")
    agent.open(tmux, "touch ran").wait_for(FINAL_TEXT, PATIENCE)
    assert (world.project / "ran").exists()
    assert world.outcomes("type:permission") == [("allowed", "yolo")]
