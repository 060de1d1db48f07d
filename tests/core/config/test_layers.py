import json
from typing import get_args

import pytest

from bouncer.core.config import display, layers
from bouncer.core.settings.root import Stance
from bouncer.core.settings.rules import Condition, UserRule, chosen
from tests.support.configs import problems

PROFILES = """
levels.publish = "off"
agents = { pi = "strict", Reviewer = "loose" }
profiles.strict = { stance = "paranoid", levels.publish = "deny", protect = "/a" }
profiles.loose = { stance = "ci" }
"""


def test_each_entry_comes_from_the_last_layer_that_sets_it(setup):
    setup.write(
        'stance = "careful"\nprotect = "/a"\nlevels = { git-clean = "off", publish = "off" }\n'
        'profiles.p.levels.find-delete = "off"',
        'protect = "/b"\nlevels = { publish = "deny", find-delete = "deny" }',
        trusted=True,
    )
    policy = setup.policy({"BOUNCER_PROFILE": "p"})
    found = {
        name: (level, policy.origin("levels", name).partition(":")[0])
        for name, level in policy.settings.levels.items()
    }
    assert found == {
        "global-install": ("deny", "stance"),
        "git-clean": ("off", "user"),
        "publish": ("deny", "project"),
        "find-delete": ("off", "profile"),
    }
    assert policy.protected == ("/a", "/b")
    assert policy.origin("protect", 1) == f"project: {setup.project_file}"
    assert (policy.settings.ask_timeout, policy.origin("bell")) == (30, "built-in")


def test_a_guard_keeps_its_options_when_a_later_layer_switches_it(setup):
    policy = setup.write(
        "guards.epistemic = { enabled = false, max-blocks = 7 }", "guards.epistemic = true"
    )
    assert (policy.settings.guards.enabled, policy.problems) == ({"epistemic"}, ())
    assert policy.settings.guards.epistemic.max_blocks == 7


@pytest.mark.parametrize(
    ("who", "profile"),
    [
        ({"agent": "claude"}, None),
        ({"agent": "pi"}, "strict"),
        ({"agent": "pi", "subagent": "reviewer"}, "loose"),
        ({"agent": "pi", "subagent": "other"}, "strict"),
        ({"subagent": "reviewer", "env": {"BOUNCER_PROFILE": "strict"}}, "strict"),
    ],
)
def test_who_gets_which_profile(setup, who, profile):
    setup.write(PROFILES)
    policy = setup.policy(**who)
    assert (policy.profile, policy.problems) == (profile, ())
    assert (
        policy.settings.stance == {None: "balanced", "strict": "paranoid", "loose": "ci"}[profile]
    )


@pytest.mark.parametrize(
    "fault", ['start_mode = "yolo"', 'levels.nothing = "off"', "ask_timeout = 1", "rules = [{}]"]
)
def test_a_broken_profile_is_ignored_whole(setup, fault):
    setup.write(f'[profiles.p]\nstance = "ci"\n{fault}')
    policy = setup.policy({"BOUNCER_PROFILE": "p"})
    assert (policy.profile, policy.settings.stance) == (None, "balanced")
    assert "`profiles.p` is ignored" in problems(policy)


def test_a_misspelled_profile_is_reported(setup):
    setup.write(PROFILES)
    policy = setup.policy({"BOUNCER_PROFILE": "strcit"}, agent="pi")
    assert policy.profile == "strict"
    assert "did you mean `strict`?" in problems(policy)


@pytest.mark.parametrize("name", get_args(Stance))
def test_the_stances_are_valid_config(name):
    assert layers.stance(name).problems == ()


@pytest.mark.parametrize(
    ("call", "decisions"),
    [
        # balanced, careful, allowlist, paranoid, ci
        ("git status | head", "allow allow allow allow allow"),
        ("frobnicate", "allow allow ask ask allow"),
        ("dd if=a of=b", "allow deny ask ask allow"),
        ("cp -f a b", "allow ask ask ask allow"),
        ("git push --force", "ask ask ask ask deny"),
        ("rm -r {home}/old/stuff", "ask ask ask deny allow"),
        ("write {project}/a.py", "allow allow allow ask allow"),
        ("write /srv/app/a.py", "ask deny ask deny allow"),
        ("write {home}/notes.txt", "ask ask ask deny allow"),
        ("cat {home}/.ssh/id_rsa", "ask ask ask ask deny"),
        ("sudo ls", "deny deny deny deny deny"),
    ],
)
def test_what_each_stance_does(setup, call, decisions):
    home = "~" if not call.startswith("write") else setup.world.home
    found = []
    for name in ("balanced", "careful", "allowlist", "paranoid", "ci"):
        setup.world.configure(f'stance = "{name}"')
        found.append(setup.decision(call.format(home=home, project=setup.project)))
    assert found == decisions.split()


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("~/notes", "{home}/notes/a/b", "{home}/notes2"),
        ("{{HOME}}/*", "{home}/.profile", "{home}/a/b"),
        ("{{REPO}}/**/*.{pem,key}", "{project}/a.key", "{project}/a.txt"),
        ("{{CWD}}/**", "{project}", "{home}"),
        ("{{TMPDIR}}/**", "/scratch/a", "/tmp/a"),
        ("$DATA/**", "/d[1]*/a", "/d1x/a"),
        ("/srv/${USER}/**", "/srv/me/a", "/srv/you/a"),
        ("src/gen/**", "{project}/src/gen/a", "/src/gen/a"),
        ("*.log", "{project}/a/b.log", "/var/b.log"),
        ("**/out/*", "/any/out/a", "/any/OUT/a"),
    ],
)
def test_paths_expand(setup, pattern, inside, outside):
    setup.write(f"[[permissions.write.overrides]]\npath = '{pattern}'\naction = 'allow'")
    policy = setup.policy({"TMPDIR": "/scratch/", "DATA": "/d[1]*", "USER": "me"})
    paths = [p.format(home=setup.world.home, project=setup.project) for p in (inside, outside)]
    matched = [any(rule.matches(path) for rule in policy.overrides["write"]) for path in paths]
    assert (matched, policy.problems) == ([True, False], ())


@pytest.mark.parametrize("env", [{}, {"DATA": ""}])
def test_an_unset_variable_drops_only_its_pattern(setup, monkeypatch, env):
    monkeypatch.setenv("DATA", "/the/gates/own")
    setup.write("[[permissions.write.overrides]]\npath = ['$DATA/**', '/a/**']\naction = 'allow'")
    policy = setup.policy(env)
    assert [rule.pattern for rule in policy.overrides["write"]] == ["/a/**"]
    assert "$DATA is not set" in problems(policy)
    assert policy.variables == {"DATA"}


@pytest.mark.parametrize(("action", "follows"), [("deny", True), ("allow", False)])
def test_a_deny_follows_a_symlink_and_an_allow_does_not(setup, action, follows):
    target = setup.world.root / "elsewhere"
    (setup.world.project / "link").symlink_to(target)
    for path in ("{{REPO}}/link/**", "link/**"):
        policy = setup.write(
            f"permissions.read.overrides = {{ path = '{path}', action = '{action}' }}"
        )
        assert any(r.matches(f"{target}/a") for r in policy.overrides["read"]) == follows


@pytest.mark.parametrize(
    ("written", "passes", "fails"),
    [
        ("prod", "prod", "production"),
        ("prod*", "production", "preprod"),
        ("!prod", "", "prod"),
        ("regex:^p.*d$", "prod", "prods"),
        ("exact:a*", "a*", "ab"),
        ({"glob": "dev*", "negate": True}, "prod", "dev1"),
        (True, "true", "1"),
    ],
)
def test_conditions(written, passes, fails):
    condition = Condition.model_validate(written)
    assert (condition.holds(passes), condition.holds(fails)) == (True, False)


@pytest.mark.parametrize(
    ("written", "operands"),
    [([True], "abc"), ([1, -1], "ac"), (["-2"], "b"), (["All_But_Last"], "ab"), ([9, "-o"], "")],
)
def test_operands(written, operands):
    rule = UserRule(command=["tool"], deletes=written)
    assert chosen(rule.deletes, "abc") == list(operands)


def test_the_record_holds_the_judges_environment_only_as_a_count(setup):
    policy = setup.write('auto.environment = ["host db1 is ours"]\nlevels.publish = "deny"')
    record = display.for_record(policy)
    assert (record["auto"], record["levels"]) == ({"environment": 1}, {"publish": "deny"})
    assert "db1" not in json.dumps(record)


@pytest.mark.parametrize("own", ["", 'stance = "ci"'])
@pytest.mark.parametrize(
    "text", ['stance = "autopilot"', "approve_unmatched = true\npass_recoverable = true"]
)
def test_a_project_needs_trust_to_choose_autopilot(setup, own, text):
    for is_trusted in (False, True):
        settings = setup.write(own, text, trusted=is_trusted).settings
        assert (settings.approve_unmatched, settings.pass_recoverable) == (is_trusted, is_trusted)
