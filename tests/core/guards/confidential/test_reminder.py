"""Which calls the reminder about confidential names holds back."""

from tests.support.guards import GuardChecker

HELD = [
    "git commit -m a && git push",
    "git commit --amend --no-edit",
    "sh -c 'git -C . commit -am a'",
    "gh pr create --fill",
    "gh issue comment 4 --body-file notes.txt",
    "gh api repos/a/b/issues -f title=Hello",
]
PASSED = [
    "git commit --dry-run",
    "git commit --help",
    "git tag -l",
    "git merge main",
    "gh pr list",
    "gh pr checks 4",
    "gh issue list --json title -t '{{.}}'",
    "gh api repos/a/b/issues",
    "echo git commit > a.md",
]


def test_only_a_commit_or_text_for_github_is_held_back(world):
    world.commit({"a": ""})
    checker = GuardChecker(world, {"confidential": {"enabled": True}})
    assert not checker.shell(HELD[0])  # there is no remote yet
    world.git("remote", "add", "origin", "../elsewhere")
    assert [line for line in HELD + PASSED if checker.shell(line)] == HELD
    checker.switch({})
    assert not checker.shell(HELD[0])
