"""Which calls the confidential guard holds back though they have no term."""

from bouncer.core.guards.confidential import staged
from bouncer.core.redaction.term_store import stores_for
from bouncer.core.redaction.terms import TermStatus
from tests.support.guards import GuardChecker, told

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


def test_too_many_new_files_must_be_staged_first(world, monkeypatch):
    world.commit({"a": ""})
    world.write({"b": "", "c": ""})
    stores_for(str(world.project), world.folders)[-1].put("Zorblax", TermStatus.BLOCKED)
    monkeypatch.setattr(staged, "_MAX_NEW_FILES", 1)
    checker = GuardChecker(world, {})
    assert "Stage the files in one call" in told(checker.shell("git add . && git commit -m a"))
    world.git("add", ".")
    assert not checker.shell("git commit -m a")
