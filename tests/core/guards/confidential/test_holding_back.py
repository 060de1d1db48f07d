"""Which calls the confidential guard holds back though they have no term."""

from bouncer.core.calls import Level
from bouncer.core.guards.confidential import staged
from bouncer.core.redaction.term_store import stores_for
from bouncer.core.redaction.terms import TermStatus
from tests.support.guards import GuardChecker, told

HELD = [
    "git commit -m a && git push",
    "git commit --amend --no-edit",
    "sh -c 'git -C . commit -am a'",
    "git merge --no-ff f -m 'Merge f' && git push",
    "git tag -a v1 -m One && git push --tags",
    "git notes add -F notes.txt",
    "gh pr create --fill",
    "gh issue comment 4 --body-file notes.txt",
    "gh api repos/a/b/issues -f title=Hello",
]
PASSED = [
    "git commit --dry-run",
    "git commit --help",
    "git tag -l",
    "git tag v1",
    "git merge --abort",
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


def test_each_subagent_is_held_back_once_itself(world):
    world.commit({"a": ""})
    world.git("remote", "add", "origin", "../elsewhere")
    checker = GuardChecker(world, {"confidential": {"enabled": True}})
    remembered = checker.memory["confidential"] = {}
    for subagent in (None, "first", "second"):
        assert checker.shell(HELD[0], subagent_id=subagent)
        remembered |= checker.ruling.review.results["confidential"].if_blocked
        assert not checker.shell(HELD[0], subagent_id=subagent)


def test_with_an_old_git_a_person_is_asked(world, monkeypatch, tmp_path):
    world.commit({"a": ""})
    stores_for(str(world.project), world.folders)[-1].put("Zorblax", TermStatus.BLOCKED)
    (program := tmp_path / "git").write_text("#!/bin/sh\necho git version 2.30.2\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    checker = GuardChecker(world, {})
    for line in ("git commit -m a", "git add . && git commit -m a"):
        (match,) = checker.shell(line)
        assert (match.level, match.mode_proof) == (Level.ASK, True)
        assert "git 2.32 or later is needed" in match.summary
    assert Level.DENY in {match.level for match in checker.shell("git commit -m Zorblax")}
