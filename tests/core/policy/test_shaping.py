"""What each key of the config does to a verdict. No command here is ever run."""

import pytest

from bouncer.core import ruling
from bouncer.core.calls import Ability, Kind, Mode
from bouncer.core.config.loader import Configs
from bouncer.core.policy.settle import settle, without_console
from tests import rows
from tests.support.ruling import call_of


@pytest.fixture
def under(world):
    """Gives a function from a call to what it meets under that config."""

    def configured(config):
        world.configure(config)
        configs = Configs(world.folders)

        def meets(*args, **options):
            call = call_of(*args, home=world.home, **options)
            policy = configs.policy_for(call.cwd, environment=call.environment)
            assert not policy.problems
            result = ruling.rule(call, world.folders, policy)
            meets.call, meets.matches, meets.policy = call, result.matches, policy
            return (
                "safe"
                if result.is_safe
                else " ".join(f"{m.rule}:{m.level}" for m in result.matches)
            )

        return meets

    return configured


def test_levels(under):
    meets = under('[levels]\npublish = "deny"\nrecursive-rm = "off"\nprivilege = "ask"')
    assert meets("npm publish") == "publish:deny"
    assert meets.matches[0].origin.endswith("config.toml")
    assert settle(meets.call, meets.matches, Mode.YOLO).approves
    assert meets("rm -r app") == ""
    assert meets("rm -r ~/notes") == "path-delete:ask"
    assert meets("sudo id") == "privilege:ask"
    assert settle(meets.call, meets.matches, Mode.YOLO).outcome == "waiting"


@pytest.mark.parametrize(
    ("line", "env", "expected"),
    [
        ("rollout to prod-eu -vf", {}, "ship:deny"),
        ("ls && timeout 5 ./bin/rollout --force -q to prod", {}, "ship:deny"),
        ("sh -c 'rollout to prod -f'", {}, "ship:deny"),
        ("rollout prod to -f", {}, ""),
        ("rollout to prod", {}, ""),
        ("echo rollout to prod -f", {}, ""),
        ("STAGE=dev rollout to prod -f", {}, ""),
        ("export STAGE=dev; rollout to prod -f", {}, ""),
        ("rollout to prod -f", {"STAGE": "dev"}, ""),
        ("STAGE=$X rollout to prod -f", {"STAGE": "dev"}, "ship:deny"),
    ],
)
def test_a_rule_matches_the_parsed_command(under, line, env, expected):
    meets = under("""
        [[rules]]
        name = "ship"
        command = "rollout"
        args = ["to", "prod*"]
        flags = ["-f", "--force"]
        env = { STAGE = "!dev" }
        level = "deny"
    """)
    assert meets(line, env=env) == expected


def test_an_allow_covers_its_own_command_and_no_deny(under):
    meets = under('[[rules]]\ncommand = ["git clean", "rm"]\nlevel = "allow"')
    assert meets("git clean -fdx; rm -r app") == ""
    assert meets("git push -f origin clean") == "git-push-force:ask"
    assert meets("git clean -fd > ~/.zshrc") == "shell-startup:ask"
    assert meets("rm -r /etc") == "rm-root:deny"


def test_path_rules_apply_to_a_users_own_tool(under):
    meets = under('[[rules]]\ncommand = "convert"\nreads = [1]\nwrites = ["-o"]')
    assert meets("convert a.txt -o b.txt") == ""
    assert meets("convert -o /opt/b .env") == "secret-read:ask path-write:ask"


@pytest.mark.parametrize("mode", Mode)
def test_a_steer_rule_holds_in_every_mode_and_yields_to_a_real_deny(under, mode):
    meets = under('[[rules]]\ncommand = "grep"\ninstead = "Use rg."')
    meets("git push -f; grep a b")
    assert "Use rg." in settle(meets.call, meets.matches, mode).reason
    meets("grep a b; sudo id")
    assert "Use rg." not in settle(meets.call, meets.matches).reason


@pytest.mark.parametrize(
    ("protected", "line", "expected"),
    [
        (["~/work/data", "{{REPO}}/dist"], "rm -r ~/work/data", "rm-root:deny"),
        (["~/work/data", "{{REPO}}/dist"], "rm -r ~/work", "rm-root:deny"),
        (["~/work/data", "{{REPO}}/dist"], "rm -r ~/work/d*", "rm-root:deny"),
        (["~/work/data", "{{REPO}}/dist"], "rm ~/work/data/*", "rm-root:deny"),
        (["~/work/data", "{{REPO}}/dist"], "rm -r dist", "rm-root:deny"),
        ("notes.db", "rm notes.db", "rm-root:deny"),
        ("~/work/data", "rm -r ~/work/data/old", "recursive-rm:ask"),
    ],
)
def test_protect(under, protected, line, expected):
    assert under(f"protect = {protected!r}")(line) == expected


def test_the_last_override_wins_for_each_spelling_and_the_strictest_across_them(under, world):
    meets = under("""
        [[permissions.write.overrides]]
        path = ["{{HOME}}/**", "{{REPO}}/gen/**"]
        action = "allow"
        [[permissions.write.overrides]]
        path = "{{REPO}}/gen/**"
        action = "deny"
        reason = "Generated."
        [[permissions.read.overrides]]
        path = "{{REPO}}/.env.test"
        action = "allow"
        [[permissions.delete.overrides]]
        path = "{{REPO}}/scratch/**"
        action = "allow"
        [[permissions.delete.overrides]]
        path = "{{REPO}}/scratch/keep/**"
        action = "deny"
    """)
    (world.project / "link").symlink_to("gen")
    assert meets("echo > ~/notes.txt; cat .env.test; rm -r scratch/a") == ""
    assert meets("echo > link/a") == meets("touch g*/a") == "path-write:deny"
    assert meets.matches[0].summary == "Generated."
    assert meets("echo > ~/.zshrc") == "shell-startup:ask"
    assert meets("rm -r scratch").startswith("path-delete:deny")


def test_a_default_holds_wherever_no_override_does(under):
    meets = under('[permissions.write]\ndefault = "deny"')
    assert meets("echo > a") == "path-write:deny"
    assert meets("echo > /dev/null") == ""


def test_allowlist(under):
    meets = under("""
        stance = "allowlist"
        [allowlist]
        commands = ["npm test"]
        patterns = ['^make \\w+$']
    """)
    assert meets("cd web && git diff | tail; npm test -- -u; make lint") == "safe"
    assert meets("npm test > out; sed -i s/a/b/ f; ls") == "not-allowlisted:ask not-allowlisted:ask"
    assert meets("make lint | tee a").count("not-allowlisted") == 2
    assert meets("cat .env") == "secret-read:ask"
    assert [
        r
        for r in rows("rules.jsonl")
        if r["want"] != "allow" and meets(r["command"]) in ("safe", "")
    ] == []


@pytest.mark.parametrize(
    ("pattern", "line", "is_safe"),
    [
        ("^make", "make lint | tail", True),
        ("^make", "make | sh", False),
        ("^make", "make > out", False),
        ("^make.*", "make > out", True),
        (r"^make \| tidy", "make | tidy -v", True),
        (r"tidy$", "make | tidy", False),
    ],
)
def test_a_safe_pattern_vouches_only_for_what_it_reaches(under, pattern, line, is_safe):
    meets = under(f"approve_safe = true\nallowlist.patterns = '{pattern}'")
    assert (meets(line) == "safe") == is_safe


def test_rm_root_at_ask_is_not_denied_for_bouncers_folders_within(under):
    meets = under('levels.rm-root = "ask"')
    assert "rm-root:ask" in meets("rm -rf /")
    assert "deny" not in meets("rm -rf /")
    assert "path-bouncer:deny" in meets("rm -rf / .bouncer.toml")


def test_args_in_one_string_are_words_too(under):
    meets = under('[[rules]]\nname = "ship"\ncommand = "npm"\nargs = "run rollout"')
    assert (meets("npm run rollout"), meets("npm run test")) == ("ship:ask", "")


def test_a_users_own_tool_cannot_delete_a_protected_folder(under):
    meets = under('protect = "data"\n[[rules]]\ncommand = "zap"\ndeletes = "all"')
    assert all(meets(f"zap {folder}").startswith("rm-root:deny") for folder in ("~", "data"))
    assert meets("zap out.txt") == ""


@pytest.mark.parametrize(
    ("line", "is_kept"),
    [
        ("env A=1 /usr/bin/git push", True),
        ("git -C web push -f", True),
        ("npm run rollout:prod", True),
        ("npm run deployed", False),
        ("echo git push", False),
    ],
)
def test_always_ask_prefixes(under, world, line, is_kept):
    meets = under('auto.always_ask = ["git push", "npm  run rollout *"]')
    meets(line)
    result = ruling.rule(meets.call, world.folders, meets.policy).in_auto_mode(meets.policy)
    assert any(match.rule == "always-ask" for match in result.matches) == is_kept


@pytest.mark.parametrize(("is_headless", "outcome"), [(False, "deferred"), (True, "blocked")])
def test_what_only_a_person_answers_goes_to_no_headless_dialog(under, is_headless, outcome):
    meets = under("guards.git-gate = true")
    meets("git push", has_dialog=True, is_headless=is_headless)
    assert without_console(meets.call, meets.matches, meets.policy.settings).outcome == outcome


def test_approve_safe_and_unsafe_patterns_work_in_any_stance(under):
    meets = under(
        "approve_safe = true\n[allowlist]\nunsafe_patterns = ['ls.*\\|\\s*wc', '^git log']"
    )
    assert (meets("git diff | tail"), meets("make")) == ("safe", "")
    assert meets("ls -l |  wc") == meets("time 'git' log") == "unsafe-pattern:ask"
    assert meets("ls; cat a | wc") == "safe"


def test_mcp(under):
    def asks(meets, tool, **fields):
        return bool(meets("{}", Kind.MCP, tool=f"mcp__tracker__{tool}", **fields))

    meets = under("")
    assert not any(asks(meets, tool) for tool in ("get_issue", "listFiles", "tracker_search"))
    assert all(asks(meets, tool) for tool in ("create_issue", "getaway", "find_and_replace"))
    assert without_console(meets.call, meets.matches, meets.policy.settings).outcome == "blocked"
    asks(meets, "close", abilities={Ability.APPROVE_MCP})
    left = without_console(meets.call, meets.matches, meets.policy.settings)
    assert (left.outcome, left.reason) == ("deferred", "")
    assert asks(under("[mcp]\nallow = []"), "get_issue")
    assert not asks(under('[mcp]\nallow = ["mcp__tracker__*"]'), "close")


@pytest.mark.parametrize(
    ("stance", "command", "level"),
    [
        ("careful", "echo > /opt/a", "deny"),
        ("careful", "echo > ~/a", "ask"),
        ("careful", "dd if=a of=b", "deny"),
        ("careful", "npm i -g x", "deny"),
        ("careful", "cp -f a b", "ask"),
        ("careful", "cat ~/.ssh/config", "ask"),
        ("careful", "cd ~/.ssh && grep Host con*", "ask"),
        ("careful", "cat ~/.ssh/known_hosts config; ls ~/.ssh; ssh -F ~/.ssh/config db ls", None),
        ("balanced", "cat ~/.ssh/config", None),
        ("careful", "echo > a; make", None),
        ("paranoid", "echo > a", "ask"),
        ("paranoid", "echo > ~/a", "deny"),
        ("ci", "rm -r app ~/notes; echo > /opt/a; find . -name x -delete", None),
        ("ci", "echo > ~/.aws/credentials", "deny"),
        ("ci", "git push -f", "deny"),
        ("ci", "rm -r /etc", "deny"),
    ],
)
def test_stances(under, stance, command, level):
    meets = under(f'stance = "{stance}"')
    meets(command)
    assert next((match.level for match in meets.matches), None) == level
