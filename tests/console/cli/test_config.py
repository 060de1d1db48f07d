import asyncio
import json
import re

import pytest

from bouncer.core.calls import Call, Decider, Kind, Outcome, Session, Verdict
from bouncer.core.config import display
from bouncer.core.explain import Explainer
from bouncer.core.policy.rules import RULES
from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.store import records
from bouncer.core.store.log import open_log
from tests.support.configs import approve


def _log_an_allowed_call(setup, text):
    async def write():
        call = setup.call(text)
        matches = Explainer(setup.world.folders).explain(call).matches
        record = records.of_call("abc123", "call", call, matches)
        config = display.for_record(setup.policy())
        async with open_log(setup.world.folders.log) as log:
            await log.commit(
                records.of_config(call.session, call.cwd, config, "first call"), SECRETS_ONLY
            )
            await log.commit(record.settled(Verdict(Outcome.ALLOWED, Decider.PERSON)), SECRETS_ONLY)
            await log.remember_allow(record.id, call, matches)

    asyncio.run(write())


def explain(setup, *args, stdin=None):
    return json.loads(setup.cli("explain", "--json", *args, stdin=stdin).stdout)


@pytest.mark.parametrize("flags", [[], ["--project"]])
def test_a_starter_changes_nothing_and_each_line_of_it_works(setup, flags):
    before = setup.policy().settings
    assert setup.cli("config", "init", *flags).exit_code == 0
    assert setup.policy().settings == before
    path = setup.project_file if flags else setup.world.folders.config_file
    path.write_text(edited := re.sub(r"(?m)^#(?=\S)", "", path.read_text()))
    assert setup.cli("config", "check", "--trusted").exit_code == 0
    assert (setup.cli("config", "init", *flags).exit_code, path.read_text()) == (1, edited)


def test_check_names_file_key_and_suggestion(setup):
    setup.write('[levels]\ngit-push-forse = "deny"\n"\\u001b[2J" = "ask"')
    done = setup.cli("config", "check")
    assert done.exit_code == 1
    assert "config.toml: `levels.git-push-forse` is ignored" in done.stdout
    assert "did you mean `git-push-force`?" in done.stdout
    assert "\\x1b[2J" in done.stdout


def test_check_reports_mistakes_in_keys_and_theme(setup):
    setup.write('theme = "nord"\n[keys]\nallow = "y"')
    assert setup.cli("config", "check").exit_code == 0
    setup.write('theme = "nrod"\n[keys]\nalow = "y"\ndeny = "no such"\nallow = "d"')
    done = setup.cli("config", "check", "--json")
    keys = {problem["key"] for problem in json.loads(done.stdout)["problems"]}
    assert (done.exit_code, keys) == (1, {"theme", "keys.alow", "keys.deny", "keys.allow"})


def test_check_reports_files_that_are_never_read(setup, tmp_path):
    project = tmp_path / "misnamed"
    misnamed = {"bouncer.toml", ".bouncer.yaml", ".bouncer.toml.txt", ".bouncer/config.toml"}
    others = {".bouncer.toml", ".bouncer.toml.example", "pgbouncer.toml", "bouncer.yaml", "src/a"}
    for name in misnamed | others:
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).touch()
    done = setup.cli("config", "check", "--json", "--cwd", str(project / "src"))
    files = {problem["file"] for problem in json.loads(done.stdout)["problems"]}
    assert (done.exit_code, files) == (1, {str(project / name) for name in misnamed})


def test_doctor_finds_what_check_reports(setup):
    setup.write('[keys]\nalow = "x"')
    (setup.world.project / "bouncer.toml").touch()
    reported = setup.world.run("config", "check").stdout.splitlines()
    checks = json.loads(setup.world.run("doctor", "--json").stdout)["checks"]
    found = [(each["status"], each["message"]) for each in checks if each["check"] == "config"]
    assert len(reported) == 2
    assert found == [("finding", line) for line in reported]


@pytest.mark.parametrize(("agent", "rules"), [("codex", ["interactive-shell"]), ("claude", [])])
def test_explain_knows_which_agents_can_type_into_a_shell(setup, agent, rules):
    matches = explain(setup, "--agent", agent, "bash")["matches"]
    assert [match["rule"] for match in matches] == rules


def test_show_and_rules_give_each_origin(setup):
    setup.write('stance = "careful"\nlevels.git-clean = "off"', 'levels.publish = "deny"')
    shown = setup.cli("config", "show").stdout
    assert re.search(r"ask_timeout = 30 +# stance: careful", shown)
    assert re.search(r'levels.publish = "deny" +# project: .*\.bouncer\.toml', shown)
    assert re.search(r"mirror_prompts = true +# built-in", shown)
    levels = {row["rule"]: row["level"] for row in json.loads(setup.cli("rules", "--json").stdout)}
    assert levels.keys() == {*RULES, "dd", "force-flag"}
    assert (levels["git-clean"], levels["publish"], levels["privilege"]) == ("off", "deny", "deny")
    assert re.search(r"git-clean +off .*\(user: ", setup.cli("rules").stdout)


def test_the_schema_lists_keys_and_rules(setup):
    keys = json.loads(setup.cli("config", "schema").stdout)["properties"]
    assert keys["levels"]["properties"]["privilege"]["enum"] == ["ask", "deny"]
    assert [form["type"] for form in keys["protect"]["anyOf"]] == ["array", "string"]


def test_trust_shows_what_loosens_and_needs_a_yes(setup):
    assert setup.cli("trust", "--yes").exit_code == 1
    setup.write(project='levels.publish = "off"')
    refused = setup.cli("trust")
    assert (refused.exit_code, 'levels.publish = "off"' in refused.stdout) == (1, True)
    assert explain(setup, "npm publish")["trust"] == {"state": "untrusted", "source": "default"}
    assert explain(setup, "--trusted", "npm publish")["decision"] == "allow"

    assert setup.cli("trust", stdin="y\n").exit_code == 0
    assert explain(setup, "npm publish")["decision"] == "allow"
    assert explain(setup, "--untrusted", "npm publish")["decision"] == "ask"
    assert setup.cli("trust", "--revoke").exit_code == 0
    assert explain(setup, "npm publish")["decision"] == "ask"


def test_approvals_and_session_allows_are_listed_and_revoked(setup):
    def listed():
        return list(map(json.loads, setup.cli("approvals", "list", "--json").stdout.splitlines()))

    approve(setup, "git push -f", "git push *")
    _log_an_allowed_call(setup, "npm publish")
    rows = listed()
    assert [(row["kind"], row["scope"]) for row in rows] == [
        ("project", "git push *"),
        ("session", "npm publish"),
    ]
    assert setup.cli("approvals", "revoke", rows[0]["id"], "nothing").exit_code == 1
    assert setup.cli("approvals", "revoke", rows[1]["id"]).exit_code == 0
    assert listed() == rows[:1]
    assert setup.cli("approvals", "revoke", "--all").exit_code == 0
    assert listed() == []


@pytest.mark.parametrize(
    ("args", "outcomes"),
    [
        (["ls"], "allow allow allow allow"),
        (["git push -f"], "ask agent allow judge"),
        (["--agent", "codex", "git push -f"], "ask deny allow judge"),
        (["--profile", "strict", "git push -f"], "deny deny allow deny"),
        (["--agent", "pi", "git push -f"], "deny deny allow deny"),
        (["grep a b"], "deny deny deny deny"),
        (["sudo ls"], "ask agent ask ask"),
        (["-"], "ask agent allow judge"),
        (["read", "~/.ssh/id_rsa"], "ask agent allow judge"),
        (["search", "~/.ssh"], "ask agent allow judge"),
        (["write", "a.py"], "allow allow allow allow"),
        (["delete", "a.py"], "deny deny allow deny"),
        (["--cwd", "/srv/app", "write", "../other/a.py"], "ask agent allow judge"),
    ],
)
def test_explain_tells_each_situation(setup, args, outcomes):
    setup.write("""
        levels.privilege = "ask"
        permissions.delete.default = "deny"
        rules = [{ command = "grep", instead = "Use rg." }]
        profiles.strict.levels.git-push-force = "deny"
        agents.pi = "strict"
    """)
    found = explain(setup, *args, stdin="ls\r\ngit push -f\r\n")["outcomes"]
    assert [found[name] for name in ("console", "no_console", "yolo", "auto")] == outcomes.split()


@pytest.mark.parametrize(("config", "decision"), [("", "agent"), ('no_console = "deny"', "deny")])
def test_explain_leaves_an_mcp_call_to_the_agents_own_approval(setup, config, decision):
    call = Call(Session("codex", "s"), str(setup.world.project), "mcp__a__close", Kind.MCP, "{}")
    setup.write(config)
    outcomes = Explainer(setup.world.folders).explain(call).outcomes
    assert outcomes["no_console"].decision == decision


def test_explain_replays_a_logged_call_beside_what_happened(setup):
    assert setup.cli("explain", "--id", "1").exit_code == 1
    setup.write('levels.git-clean = "off"')
    _log_an_allowed_call(setup, "npm publish")
    assert setup.cli("explain", "--id", "1").exit_code == 1  # the config's own record
    setup.write('levels.publish = "deny"\noops = 1')
    replay = explain(setup, "--id", "2")
    assert replay["then"]["config"]["levels"] == {"git-clean": "off"}
    assert (replay["then"]["outcome"], replay["decision"]) == ("allowed", "deny")
    text = setup.cli("explain", "--id", "abc123").stdout
    assert "allowed, decided by person" in text
    assert f"Level from user: {setup.world.folders.config_file}" in text
    assert "`oops` is ignored" in text
