import pytest

from bouncer.core.config.approval_scopes import approval_for, covers, wider_scope
from bouncer.core.config.approvals import Approvals
from bouncer.core.errors import Problem
from bouncer.core.explain import Explainer
from bouncer.core.util.project import find_project
from tests.support.configs import approval_inputs, approve


def test_an_exact_approval_covers_that_line_in_that_folder(setup):
    approvals = Approvals(setup.world.folders)
    approval = approve(setup, "git push --force")
    assert setup.decision("git push --force") == "allow"
    for other in ("git push --force origin", "git push --force && git clean -fd"):
        assert setup.decision(other) == "ask"
    call, matches, steps, project = approval_inputs(setup, "git push --force")
    assert covers(approval, *matches, call, steps, project)
    elsewhere = setup.call(call.command, cwd=f"{project.root}/vendor")
    assert not covers(approval, *matches, elsewhere, steps, project)
    assert approvals.in_force(project) == [approval]
    assert approvals.in_force(find_project(f"{project.root}2")) == []

    approvals.revoke(approval)
    assert setup.decision("git push --force") == "ask"


def test_an_exact_approval_lapses_when_the_script_that_it_runs_changes(setup):
    call = setup.call("./clean.sh")
    _, matches, steps, project = approval_inputs(setup, "git push -f")
    approval = approval_for(call, matches, steps, project)
    assert covers(approval, *matches, call, steps, project)
    _, matches, steps, _ = approval_inputs(setup, "git push -f origin main")
    assert not covers(approval, *matches, call, steps, project)


def test_no_approval_covers_a_deny_or_a_firm_ask(setup):
    approve(setup, "git push --force", "git *")
    setup.write('levels = { git-push-force = "deny", privilege = "ask" }')
    assert setup.decision("git push --force") == "deny"
    with pytest.raises(Problem, match="each time"):
        approve(setup, "sudo ls")


@pytest.mark.parametrize(
    ("line", "decision"),
    [
        ("npm run lint", "allow"),
        ("npm run", "allow"),
        ("cd web && npm 'run' lint 2>&1 | tail", "allow"),
        ("npm runner", "ask"),
        ("npm install x", "ask"),
        ("./npm run lint", "ask"),
        ("npm run lint && make", "ask"),
        ("npm run $(make)", "ask"),
        ("npm run lint > src/a.py", "ask"),
        ("NODE_OPTIONS=x npm run lint", "ask"),
        ("export NODE_OPTIONS=x; npm run lint", "ask"),
        ("cd .. && npm run lint", "ask"),
        ("npm run lint; cd ..; npm run lint", "ask"),
        ("ssh host npm run lint", "ask"),
        ("sh -c 'npm run lint; make'", "ask"),
    ],
)
def test_a_prefix(setup, line, decision):
    setup.write('stance = "allowlist"')
    assert wider_scope(*approval_inputs(setup, "npm run build")) == "npm run *"
    approve(setup, "npm run build", "npm run *")
    assert setup.decision(line) == decision


def test_a_prefix_covers_only_the_rules_that_asked_and_says_when_there_is_more(setup):
    approve(setup, "git push --force && git clean -fd", "git push *")
    assert setup.decision("git push -f origin topic") == "allow"
    assert setup.decision("git push origin --delete topic") == "ask"
    assert setup.decision("git clean -fd") == "ask"
    for line, is_whole in [("make && git push -f", False), ("git status && git push -f", True)]:
        explained = Explainer(setup.world.folders).explain(setup.call(line))
        assert explained.outcomes["console"].approves == is_whole


@pytest.mark.parametrize("scope", ["*", "git push", "npm *", "git 'push *"])
def test_a_scope_must_cover_the_call(setup, scope):
    with pytest.raises(Problem):
        approve(setup, "git push --force", scope)


def test_the_store_is_private_holds_no_secret_and_is_never_written_over_when_damaged(setup):
    token = "ghp_" + "a1B2" * 9
    line = f"git push --force https://me:{token}@example.org/r"
    approve(setup, line)
    store = setup.world.folders.data / "approvals.json"
    assert (store.stat().st_mode & 0o777, token in store.read_text()) == (0o600, False)
    assert setup.decision(line) == "allow"
    assert setup.decision(line.replace("a1", "b2")) == "ask"

    store.write_text('{"version": 2}')
    assert setup.decision(line) == "ask"
    with pytest.raises(Problem, match="format 1"):
        approve(setup, line)
    assert store.read_text() == '{"version": 2}'
