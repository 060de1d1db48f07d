"""What checkpoints and a rewind promise besides bringing files back."""

import json
import os
import re

import pytest

from tests.support.project_state import assert_state, state_of
from tests.support.turns import (
    OPAQUE,
    PATIENT,
    Refused,
    Session,
    bouncer,
    listed_turns,
    prepare,
    rewind,
    sh,
)
from tests.support.world import BOUNCER

GIT_HOOKS = (
    "reference-transaction post-index-change post-checkout post-commit pre-commit pre-auto-gc"
)
GIT_PROGRAMS = (
    "core.fsmonitor core.pager core.editor core.alternateRefsCommand diff.external gpg.program"
    " diff.trap.textconv diff.trap.command filter.trap.clean filter.trap.smudge"
    " filter.trap.process uploadpack.packObjectsHook"
)


def stamps(folder):
    """Return what would change if anything in the folder were written, made or only touched."""
    found = {path: path.lstat() for path in (folder, *folder.rglob("*"))}
    return {path: (s.st_ino, s.st_mtime_ns, s.st_ctime_ns) for path, s in found.items()}


def text_of(world, name):
    return (world.project / name).read_text()


def test_the_repository_is_not_written_to_and_none_of_its_programs_run(served, agent):
    served.commit({"a.py": "a\n", "b.py": "b\n", ".gitattributes": "* filter=trap diff=trap\n"})
    sh(served, "echo 1 > a.py; git stash -q; git gc -q; echo 2 > a.py; git add a.py; touch b.py")
    trap, sprung = served.project.parent / "trap", served.project.parent / "sprung"
    trap.write_text(f'#!/bin/sh\necho "$0 $*" >> "{sprung}"\n')
    trap.chmod(0o755)
    for name in GIT_HOOKS.split():
        (served.project / ".git/hooks" / name).symlink_to(trap)
    for key in GIT_PROGRAMS.split():
        served.git("config", key, f"'{trap}'")
    before, untouched = state_of(served), stamps(served.project)

    with agent.turn(), agent.opaque():
        assert stamps(served.project) == untouched
        sh(served, "rm a.py .git/index; echo c > b.py; git rev-parse @ > .git/refs/heads/new")
        untouched = stamps(served.project)
    assert "+c" in bouncer(served, "diff")
    assert listed_turns(served)
    served.run("rewind")  # which only shows, since nobody confirms
    assert stamps(served.project) == untouched

    assert_state(served, before, rewind(served))
    assert not sprung.exists(), sprung.read_text()
    sh(served, "git status", check=False)
    assert sprung.exists(), "the trap does work"


def test_the_list_and_the_diff_tell_the_agents_changes_from_the_persons(served, agent):
    served.commit({"a.py": "old line\n", "b.py": "b\n"})
    with agent.turn("Tidy up"):
        agent.edit("a.py", "old", "new")
        served.write({"mine.txt": "my line\n"})
        agent.run_unseen("rm b.py")
    with agent.turn("Only look"):
        agent.run("cat a.py")

    turn = listed_turns(served)["Tidy up"]
    assert (turn["agent"], turn["session"], turn["rewound"]) == ("claude", agent.name, False)
    assert sorted(turn["files"]) == ["a.py", "b.py"]
    assert [call["files"] for call in turn["calls"]] == [["a.py"], ["b.py"]]
    assert [others["files"] for others in turn["others"]] == [["mine.txt"]]
    assert "Tidy up" in bouncer(served, "rewind", "--list")
    assert {"-old line", "+new line", "-b"} <= set(bouncer(served, "diff").splitlines())
    assert "+my line" not in bouncer(served, "diff")
    of_call = bouncer(served, "diff", turn["calls"][1]["id"]).splitlines()
    assert ("-b" in of_call, "+new line" in of_call) == (True, False)
    rewind(served)
    assert listed_turns(served)["Tidy up"]["rewound"]


def test_what_others_change_during_a_file_tools_call_or_in_its_new_folder_stays(served, agent):
    served.commit({"a.py": "a\n"})
    with agent.turn(), agent.call("Write", file_path=f"{served.project}/new/b.py", content="b"):
        served.write({"new/b.py": "b", "a.py": "saved meanwhile\n"})
    served.write({"new/mine.txt": "mine"})
    rewind(served)
    assert os.listdir(served.project / "new") == ["mine.txt"]
    assert text_of(served, "a.py") == "saved meanwhile\n"


def test_paths_are_taken_from_the_current_folder_and_the_rest_can_follow(served, agent):
    served.commit({"src/a": "a", "src/ab": "ab", "src/deep/c": "c", "top": "top"})
    before = state_of(served)
    with agent.turn():
        agent.run_unseen("rm -r src/* top")
    sh(served, f"cd src && '{BOUNCER}' rewind --yes --path a --path deep/")
    assert sh(served, "find * -type f | sort").split() == [b"src/a", b"src/deep/c"]
    assert_state(served, before, rewind(served))


def test_a_moved_file_goes_although_the_same_call_put_a_copy_in_its_old_place(served, agent):
    served.commit({"a": "a"})
    before = state_of(served)
    with agent.turn():
        agent.run_unseen("mv a b; git checkout a")
    assert_state(served, before, rewind(served))


def test_a_call_that_was_interrupted_before_its_result_is_rewound(served, agent):
    served.write({"draft.md": "draft"})
    before = state_of(served)
    agent.send("UserPromptSubmit", prompt="Do it")
    agent.begin("Bash", command=OPAQUE)
    sh(served, "rm draft.md; touch half-done")
    shown = rewind(served)
    assert_state(served, before, shown)
    assert "still working" in shown


def test_nothing_outside_the_project_is_touched_through_a_link(served, agent):
    outside = served.project.parent / "outside"
    served.write({"src/a": "a", "shared": "ours", "../outside/a": "theirs", "../outside/b": "b"})
    before = state_of(served)
    with agent.turn():
        agent.run_unseen("rm -r src shared; ln -s ../outside src; ln ../outside/b shared")
        agent.run_unseen("mkdir new; echo new > new/a")
    sh(served, "rm -r new; ln -s ../outside new")
    untouched = stamps(outside)[outside / "a"]
    rewind(served)
    assert {path.name: path.read_text() for path in outside.iterdir()} == {"a": "theirs", "b": "b"}
    assert stamps(outside)[outside / "a"] == untouched
    assert before.items() <= state_of(served).items()


def test_a_rewind_says_that_commits_were_pushed_and_leaves_the_remote_alone(served, agent):
    served.commit({"a.py": "a\n"})
    sh(
        served,
        "git init -q --bare ../remote; git remote add origin ../remote; git push origin main",
    )
    start = served.git("rev-parse", "main")
    with agent.turn():
        agent.run_unseen("echo b > a.py; git commit -qam b; git push -q origin main")
    pushed = served.git("rev-parse", "main")
    assert "pushed" in rewind(served)
    assert served.git("rev-parse", "main", "origin/main") == start + pushed
    assert served.git("-C", "../remote", "rev-parse", "main") == pushed


def test_ignored_work_comes_back_but_output_does_not_and_a_file_too_large_is_named(served, agent):
    served.commit({".gitignore": "*.sql\n*.log\nnode_modules/\n"})
    served.write({"dump.sql": "rows", "debug.log": "lines", "node_modules/a/index.js": "code"})
    sh(served, "truncate -s 51000000 huge.sql")
    with agent.turn():
        agent.run_unseen("git clean -fdx")
    done = served.run("rewind", "--yes")
    assert sorted(os.listdir(served.project)) == [".git", ".gitignore", "dump.sql"]
    assert "huge.sql" in done.stdout + done.stderr


def test_the_agent_is_told_once_which_files_were_rewound(served, agent):
    served.write({"plan.md": "mine"})
    with agent.turn():
        agent.write("plan.md", "the agent's")
    rewind(served)
    assert "plan.md" in json.dumps(agent.send("UserPromptSubmit", prompt="Go on"))
    agent.send("Stop")
    assert agent.send("UserPromptSubmit", prompt="And on") is None


def test_the_agent_may_look_but_not_rewind_even_in_yolo(agent):
    for command in ("bouncer diff", "bouncer rewind --list", "bouncer rewind --list --json"):
        agent.begin("Bash", command=command)
    for arguments in ("", "--yes", "--redo --yes", "abcd1234 --yes", "--path --list --yes"):
        with pytest.raises(Refused):
            agent.begin("Bash", command=f"bouncer rewind {arguments}")


def test_undo_takes_back_the_last_call_and_a_second_undo_takes_that_back(served, agent):
    served.write({"a": "a", "b": "b"})
    with agent.turn():
        agent.run("rm a")
        between = state_of(served)
        agent.run("rm b")
    after = state_of(served)
    assert_state(served, between, bouncer(served, "undo", "--yes"))
    assert_state(served, after, bouncer(served, "undo", "--yes"))


@pytest.mark.parametrize("reason", ["home folder", "files"])
def test_a_project_with_no_checkpoints_blocks_no_call_and_says_why(world, reason):
    prepare(world)
    if reason == "home folder":
        world.project = world.home
    else:
        world.configure(PATIENT + "max_files = 3")
    world.write({name: name for name in "abcdef"})
    agent = Session(world)
    with agent.turn():
        agent.run_unseen("rm a")
    done = world.run("rewind", "--yes")
    assert (done.returncode, reason in done.stderr) == (1, True), done.stdout + done.stderr
    report = world.run("doctor").stdout
    assert re.search(f"(cannot be rewound|no checkpoints).*{reason}", report), report
