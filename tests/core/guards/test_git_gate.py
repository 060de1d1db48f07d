import pytest

from bouncer.core.calls import Level, Mode, Outcome
from bouncer.core.policy.settle import settle

GUARDS = {"git-gate": True}

CHANGES = """
git commit -m x; git commit -n -m --dry-run; git push; git -C sub push origin main; git reset HEAD~
git rebase main; git merge x; git pull; git revert x; git cherry-pick x; git tag v1; git tag -d v1
git branch -d x; git branch -rD o/x; git stash drop; git stash clear; git stash pop; git checkout x
git restore f; git switch x; git clean -fd; git am p; git apply p; git rm f; git mv a b
git filter-branch x; git filter-repo --path a; git update-ref a b; git config user.name x
git config --unset a.b; git config set a.b c; git remote add o u; git remote set-url o u
git submodule update; git worktree add w; env A=1 git commit; sh -c 'git push'; git $what
git -c alias.up=push up; echo x > .git/hooks/pre-commit
gh pr create; gh pr -R o/r merge 1; gh issue close 1; gh release upload v1 f; gh repo delete x
gh gist create f; gh auth login; gh secret set A; gh variable delete A; gh workflow run w
gh run cancel 1; gh api -X DELETE x; gh api x -f a=b; gh api graphql -f query='mutation { x }'
"""
READS = """
git status; git log -p; git diff; git add f; git fetch; git tag; git tag -l 'v*'; git tag -n5
git tag --contains x; git branch; git branch -a --merged main; git stash list; git stash show -p
git config --get a.b; git config a.b; git config --get-regexp a b; git config -l; git config get a.b
git remote -v; git remote get-url o; git submodule status; git worktree list; git clean -nd
git apply --check p; git push --dry-run; git commit --help; echo git commit; cat .git/HEAD
gh pr view 1; gh pr list; gh pr checks; gh issue view 1; gh repo view; gh auth status; gh run watch
gh secret list; gh pr create --help; gh api x; gh api -X GET x -f q=a; gh api graphql -f query='{a}'
"""


def lines(table):
    return table.strip().replace("\n", "; ").split("; ")


@pytest.mark.parametrize("line", lines(CHANGES))
def test_asks_a_person(checker, line):
    assert [(match.level, match.mode_proof) for match in checker.shell(line)] == [(Level.ASK, True)]


@pytest.mark.parametrize("line", lines(READS))
def test_passes(checker, line):
    assert not checker.shell(line)


def test_an_alias_is_what_it_stands_for(checker, world):
    world.git("init", "-q")
    world.git("config", "alias.ci", "commit -v")
    world.git("config", "alias.tags", "tag -l")
    assert (bool(checker.shell("git ci")), bool(checker.shell("git tags 'v*'"))) == (True, False)


def test_file_tools_may_not_write_into_git_unasked(checker, world):
    (world.project / "link").symlink_to(".git")
    assert checker.write(".git/config", "x")
    assert checker.edit("link/config", "a", "b")
    assert not checker.write(".github/.gitignore", "x")


def test_a_background_job_is_blocked(checker):
    assert [match.level for match in checker.shell("git push", is_background=True)] == [Level.DENY]
    assert [match.level for match in checker.shell("(nohup git push > out 2>&1) &")] == [Level.DENY]
    assert [match.level for match in checker.shell("git push &> out && ls")] == [Level.ASK]


def test_a_job_that_another_program_leaves_running_is_blocked(checker):
    detached = [
        "tmux new -d 'git commit -m a'",
        "tmux -L x new-session -ds work git commit -m a",
        "tmux new-window 'cd . && env A=1 git push'",
        "tmux send-keys -t work 'git push' Enter",
        "tmux run-shell -b 'git push'",
        "tmux new-s -d 'git push'",
        "tmux split 'git push'",
        "tmux send-k 'git push' Enter",
        "tmux new -s w 'git push' \\; detach",
        "byobu new -d 'git push'",
        "dtach -n /tmp/s -r none git commit",
        "zellij run -- git commit",
        "zellij -s work action new-pane -n job -- git push",
        "coproc git commit -m x",
        "coproc JOB { git push; }",
        "screen -dmS work git push",
        "screen -d -m bash -c 'git push'",
        "screen -S work -X stuff 'git push\\n'",
        "setsid -f git push",
        "echo 'git push' | at now",
        "systemd-run --user git push",
    ]
    waited_for = [
        "tmux new -s work 'git push'",
        "tmux run-shell 'git push'",
        "tmux new -d 'make' && git push",
        "tmux new-s 'git push'",
        "dtach -c /tmp/s git push",
        "zellij run --blocking -- git push",
        "coproc cat; git push",
        "screen git push",
        "setsid -w git push",
        "systemd-run --scope git push",
    ]
    levels = {line: {m.level for m in checker.shell(line)} for line in detached + waited_for}
    assert [line for line in levels if levels[line] == {Level.DENY}] == detached
    assert [line for line in levels if levels[line] == {Level.ASK}] == waited_for
    for line in ("tmux new -d 'git status'", "tmux display 'git push'", "dtach", "zellij run"):
        assert not checker.shell(line)


def test_neither_the_switch_nor_yolo_lifts_it(checker, world):
    variables = {"HOME": str(world.home), "BOUNCER_GUARDS_OFF": "git-gate"}
    matches = checker.shell("git push", environment=variables)
    assert settle(checker.call, matches, Mode.YOLO).outcome is Outcome.WAITING
