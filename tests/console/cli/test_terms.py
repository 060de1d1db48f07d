"""`bouncer terms`, and the pre-push hook under real git."""

import os
import stat
import subprocess

import pytest
from click.testing import CliRunner

from bouncer.console.cli import main
from bouncer.core.guards.confidential import pre_push
from bouncer.core.redaction.terms import Terms

TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def bouncer(world, monkeypatch):
    world.commit({"a": "one\n"})
    world.git("init", "-q", "--bare", "../remote.git")
    world.git("remote", "add", "origin", "../remote.git")
    monkeypatch.chdir(world.project)
    return lambda *args: CliRunner().invoke(main, args)


def push(world):
    argv = ["git", "push", "origin", "main"]
    return subprocess.run(argv, cwd=world.project, capture_output=True, text=True)


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def test_block_allow_list_and_remove(bouncer, world):
    bouncer("terms", "block", "Blue", "Heron")
    bouncer("terms", "allow", "--global", "Quuxly")
    listing = [line.split(maxsplit=2) for line in bouncer("terms", "list").output.splitlines()]
    assert listing == [["allowed", "global", "Quuxly"], ["blocked", "repository", "Blue Heron"]]
    assert world.git("status", "--porcelain") == ""
    assert stat.S_IMODE((world.project / ".git/info/bouncer-terms").stat().st_mode) == 0o600
    assert [bouncer("terms", "remove", "BLUE heron").exit_code for _ in range(2)] == [0, 1]


@pytest.mark.parametrize("term", ["", "x", "--", "a" * 201, "a\x1bb"])
def test_a_term_that_makes_no_sense_is_refused(bouncer, term):
    result = bouncer("terms", "block", "--", term)
    assert (result.exit_code, "a term" in result.output) == (1, True)


def test_asking_never_changes_an_answer(bouncer):
    assert "placeholder until" in bouncer("terms", "ask", "Zorblax").output
    assert "proposed" in bouncer("terms", "list").output
    bouncer("terms", "block", "Zorblax")
    answer = bouncer("terms", "ask", "zorblax").output
    assert ("has blocked" in answer, "zorblax" in answer.lower()) == (True, False)
    assert "blocked" in bouncer("terms", "list").output


def test_the_hook_checks_history_and_keeps_the_earlier_hook(bouncer, world):
    hook = world.project / ".git/hooks/pre-push"
    script(hook, 'echo "$(basename "$0") $1 $(cut -d" " -f1)" > ../heard')
    earlier = hook.read_text()
    assert [bouncer("install", "git-hook", "--yes").exit_code for _ in range(2)] == [0, 0]
    assert push(world).returncode == 0
    assert (world.home / "heard").read_text() == "pre-push origin refs/heads/main\n"
    bouncer("terms", "block", "Zorblax")
    world.commit({"a": f"for zorblax\nkey {TOKEN}\n"})
    world.commit({"a": "clean\n"})
    refused = push(world)
    assert refused.returncode
    assert ("for [REDACTED]" in refused.stderr, "GitHub token" in refused.stderr) == (True, True)
    assert ("zorblax" in refused.stderr, TOKEN in refused.stderr) == (False, False)
    assert bouncer("uninstall", "git-hook", "--yes").exit_code == 0
    assert hook.read_text() == earlier


def test_the_hook_goes_where_git_looks_and_an_earlier_refusal_stands(bouncer, world):
    world.git("config", "core.hooksPath", "../hooks")
    script(world.home / "refuse", "echo not today >&2; exit 1")
    (world.home / "hooks").mkdir()
    (world.home / "hooks/pre-push").symlink_to("../refuse")
    assert bouncer("install", "git-hook", "--yes").exit_code == 0
    assert (world.home / "hooks/pre-push.before-bouncer").is_symlink()
    refused = push(world)
    assert (refused.returncode, "not today" in refused.stderr) == (1, True)


def objections(world, ref="refs/heads/main"):
    tip = world.git("rev-parse", ref).strip()
    refs = f"{ref} {tip} {ref} {'0' * 40}\n(delete) {'0' * 40} refs/heads/old {tip}\n"
    return list(pre_push.objections(str(world.project), "origin", refs, Terms(("Zorblax",))))


def test_only_the_pushed_range_is_checked(bouncer, world):
    world.commit({"a": "zorblax\n"})
    world.git("push", "-q", "origin", "main")
    assert objections(world) == []
    world.git("commit", "-q", "--allow-empty", "-m", "For Zorblax")
    world.git("tag", "-a", "v1", "-m", "To Zorblax")
    assert [each[-15:] for each in objections(world, "refs/tags/v1")] == [
        "`To [REDACTED]`",
        "For [REDACTED]`",
    ]


def test_gitleaks_has_a_say_when_it_is_installed(bouncer, world, monkeypatch):
    script(world.home / "bin/gitleaks", 'echo "leak in $*"; exit 1')
    monkeypatch.setenv("PATH", f"{world.home}/bin{os.pathsep}{os.environ['PATH']}")
    [objection] = objections(world)
    assert "--not --remotes=origin" in objection
