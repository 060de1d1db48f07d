import os

import pytest

from bouncer.core.util import git


def test_a_repository_and_its_worktrees_are_found_from_any_of_them(world):
    world.commit({"a.txt": "a"})
    world.git("worktree", "add", "-q", "../side")
    side, main = str(world.home / "side"), str(world.project)
    assert git.find(f"{main}/not/yet/made").worktrees() == [main, side]
    assert git.find(side) == git.Repository(side, f"{main}/.git")
    assert git.find(side).worktrees() == [main, side]
    assert git.find(str(world.home)) is None


def test_no_program_that_the_config_names_is_run(world):
    world.commit({"a.txt": "one\n", ".gitattributes": "*.txt filter=a=b diff=pretty\n"})
    planted = f"touch '{world.root}/ran'; cat"
    for key in ("core.fsmonitor", "diff.external", "diff.pretty.textconv", "filter.a=b.clean"):
        world.git("config", key, planted)
    world.git("config", "filter.a=b.required", "true")
    (world.project / "a.txt").write_text("two\n")
    os.utime(world.project / "a.txt", (1, 1))
    assert git.names(git.run(str(world.project), "status", "-z")) == [" M a.txt"]
    assert b"+two" in git.run(str(world.project), "diff")
    assert not (world.root / "ran").exists()


def test_a_failure_names_its_cause(world):
    with pytest.raises(git.GitFailed, match="not a git repository"):
        git.run(str(world.project), "status")


@pytest.mark.parametrize(
    ("says", "why"),
    [
        ("git version 2.32.0", None),
        ("git version 2.39.5 (Apple Git-154)", None),
        ("git version 2.100.0.rc1", None),
        ("git version 3.0.0", None),
        ("git version 2.31.8", "git 2.32 or later is needed, and GIT is 2.31.8"),
        ("git version 2.9.5", "git 2.32 or later is needed, and GIT is 2.9.5"),
        ("", "GIT does not work: it gives no version"),
    ],
)
def test_only_a_git_that_is_known_to_be_new_enough_is_used(tmp_path, says, why):
    (program := tmp_path / "git").write_text(f"#!/bin/sh\necho '{says}'\n")
    program.chmod(0o755)
    assert git.obstacle(str(tmp_path)) == (why and why.replace("GIT", str(program)))


def test_an_old_git_is_asked_once_until_it_is_replaced(tmp_path):
    program, asked = tmp_path / "git", tmp_path / "asked"
    program.write_text(f"#!/bin/sh\necho >> '{asked}'\necho git version 2.30.2\n")
    program.chmod(0o755)
    assert all(git.obstacle(str(tmp_path)) for _ in range(3))
    assert asked.read_text() == "\n"
    program.write_text("#!/bin/sh\necho git version 2.40.0\n")
    os.utime(program, (1, 1))
    assert git.obstacle(str(tmp_path)) is None
