"""The program itself, on real terminals."""

import re

from tests.support.waiting import until
from tests.support.world import BOUNCER


def test_the_console_takes_over_and_hands_back(world, tmux):
    world.bash("ls").reply()
    console = tmux.console()
    assert "a console (process" in world.run("serve").stderr
    hook = world.bash("git push --force")
    console.answer("git-push-force", "a")
    assert hook.decision()[0] == "allow"
    console.keys("q")
    until(lambda: not world.gate_pid())
    assert world.bash("git push --force").decision()[0] == "ask"


def test_a_call_made_while_the_console_opens_comes_to_it(world, tmux):
    console = tmux.open([BOUNCER])
    console.wait_for("bouncer")
    hook = world.bash("npm publish")
    console.answer("bouncer  1 waiting", "d")
    assert hook.decision()[0] == "deny"


def test_the_persons_editor_gets_the_terminal_and_gives_it_back(world, tmux):
    editor = world.root / "editor"
    editor.write_text('#!/bin/sh\necho "Type a line"; read -r line; echo "$line" > "$1"\n')
    editor.chmod(0o700)
    world.env |= {"EDITOR": str(editor), "NO_COLOR": "1"}
    console = tmux.console()
    hook = world.bash("npm publish")
    console.answer("1 waiting", "e")
    console.press("$EDITOR", "C-g")
    console.wait_for("Type a line")
    assert world.bash("sudo ls").decision()[0] == "deny"
    assert "sudo" not in console.text()
    console.keys("npm pack", "Enter")
    console.answer("what your editor saved", "C-s")
    assert hook.reply()["hookSpecificOutput"]["updatedInput"]["command"] == "npm pack"
    painted = console.painted()
    assert all(len({*rgb}) == 1 for rgb in re.findall(r"[34]8;2;(\d+);(\d+);(\d+)", painted))


def test_f_goes_to_the_agents_pane_or_says_why_not(world, tmux):
    tmux.open(["cat"])
    tmux("new-window", "-d", "-t", "pane1", "cat")
    agents_pane = tmux("split-window", "-dP", "-F", "#{pane_id}", "-t", "pane1:1", "cat").strip()
    socket, pid = tmux("display", "-p", "#{socket_path}\n#{pid}").splitlines()
    console = tmux.console()
    tmux.open(["env", "-u", "TMUX", "tmux", "-S", socket, "attach", "-t", console.name])

    def shown():
        return tmux("list-clients", "-F", "#{session_name} #{pane_id}").split()

    def press_f(server, pane, prompt):
        env = {"TMUX": f"{server},0", "TMUX_PANE": pane}
        world.send("UserPromptSubmit", world.payload(prompt=prompt), env=env).reply()
        console.press(prompt, "f")

    until(shown)
    for server, pane, why in (
        (f"{world.root}/other,{pid}", agents_pane, "another"),
        (f"{socket},1", agents_pane, "ended."),
        (f"{socket},{pid}", "%999", "find"),
        (f"{socket},{pid}", "%1; kill-server", "outside"),
    ):
        press_f(server, pane, f"Try {len(why)}{len(pane)}.")
        console.wait_for(why)
        assert shown()[0] == console.name
    press_f(f"{socket},{pid}", agents_pane, "Go there.")
    until(lambda: shown() == ["pane1", agents_pane])
