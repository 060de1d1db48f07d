"""`bouncer doctor` on deployments that are sound, and broken in each way that it knows."""

import json
import re
import sqlite3
import sys
from contextlib import closing

import pytest
from click.testing import CliRunner

from bouncer.console.cli import main
from bouncer.core.agents import AGENTS
from bouncer.core.agents.base import RegisteredHook
from bouncer.core.agents.installing import plan_install
from bouncer.core.doctor import canaries
from bouncer.core.gate import canary
from bouncer.core.pipe.containers import CLIENT
from tests.support.waiting import until


@pytest.fixture
def world(world, monkeypatch):
    """With no agent on PATH."""
    monkeypatch.setenv("PATH", str(world.root / "nowhere"))
    monkeypatch.chdir(world.project)
    return world


def install(world, name):
    plan_install(AGENTS[name], world.folders).apply(world.folders)
    return AGENTS[name].registration(world.env)


def doctor(*flags, **variables):
    done = CliRunner().invoke(main, ["doctor", "--json", *flags], env=variables)
    report = json.loads(done.stdout)
    assert (done.exit_code, report["ok"]) == ((1, False) if report["findings"] else (0, True))
    assert all(finding["fix"] for finding in report["findings"])
    return report


def only_finding(*flags, **variables):
    (finding,) = doctor(*flags, **variables)["findings"]
    return f"{finding['check']}: {finding['message']} {finding['fix']}"


def test_every_agent_denies_the_canary_in_any_mode_and_no_statistic_counts_it(world):
    world.serve("--yolo")
    for name in AGENTS:
        install(world, name)
    report = doctor(GEMINI_CLI_TRUST_WORKSPACE="true")
    assert [(f["subject"], f["check"]) for f in report["findings"]] == [("codex", "disabled")]
    assert "yolo mode" in json.dumps(report)
    records = world.records("type:canary")
    assert [(r["agent"], r["outcome"]) for r in records] == [(name, "blocked") for name in AGENTS]
    stats = json.loads(CliRunner().invoke(main, ["stats", "--json"]).stdout)
    assert (stats["calls"], stats["rules"]) == (0, [])

    text = CliRunner().invoke(main, ["doctor"], env={"BOUNCER_GUARDS_OFF": "\x1b[2Jx"}).stdout
    assert "✓ The registered hook denied a canary call" in text
    assert "✗ BOUNCER_GUARDS_OFF=\\x1b[2Jx is set" in text
    assert text.endswith("\n3 findings.\n")

    # An agent that does not run, as only --live can tell.
    for name in ("claude", "codex", "gemini", "opencode"):
        AGENTS[name].registration(world.env).unlink()
    (world.root / "nowhere").mkdir()
    (world.root / "nowhere/pi").write_text("#!/bin/sh\necho 'no such model' >&2; exit 3")
    (world.root / "nowhere/pi").chmod(0o755)
    (live,) = [f for f in doctor("--live")["findings"] if f["subject"] == "pi"]
    assert "never made the call: no such model (exit status 3)" in live["message"]


def test_a_missing_agent_is_no_finding_and_an_unguarded_one_is_told_how(world):
    assert doctor()["ok"]
    assert not world.folders.data.exists()
    (world.home / ".claude").mkdir()
    assert "`bouncer install claude`" in only_finding()
    install(world, "claude").write_text("{}")
    assert "was installed, and is gone" in only_finding()
    (world.home / ".claude/settings.json").write_text("{")
    assert "settings.json" in only_finding()


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [
        (
            "claude",
            sys.executable,
            "/gone/bin/python",
            "interpreter: .*/gone/bin/python, has moved",
        ),
        ("pi", sys.executable, "/gone/bin/python", "interpreter: .*has moved"),
        ("pi", sys.executable, "/bin/sh", "interpreter: .*not this one"),
        ("claude", str(CLIENT.parent), "/old/core/pipe", "stale: .*does not load this bouncer"),
        ("opencode", str(CLIENT.parents[1]), "/old/core", "stale: .*does not load this bouncer"),
        ("pi", "block: true", "block: false", "stale: .*not what this version"),
        ("claude", " || exit 2", "", "stale: .*not what this version"),
        ("claude", '"PreToolUse": [\n      {', '"PreToolUse": [{"matcher": "Bash",', "stale: "),
        ("pi", "bouncer's home", "elsewhere", "stale: .*sends its calls to .*elsewhere"),
    ],
)
def test_a_hook_that_has_drifted_is_found_and_mended_by_installing(world, name, old, new, expected):
    path = install(world, name)
    sound = path.read_text()
    path.write_text(sound.replace(old, new))
    assert re.match(expected, only_finding())
    assert "on record" not in json.dumps(doctor())
    assert plan_install(AGENTS[name], world.folders).is_needed


def replace_in(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def newer_log(world):
    with closing(sqlite3.connect(world.folders.log)) as log:
        log.execute("PRAGMA user_version = 999")
    world.folders.log.chmod(0o600)


def log_of(content, mode=0o600):
    return lambda world: (world.folders.log.write_bytes(content), world.folders.log.chmod(mode))


def damaged_page(world):
    with closing(sqlite3.connect(world.folders.log)) as log:
        log.execute("CREATE TABLE t AS SELECT zeroblob(20000)")
    content = world.folders.log.read_bytes()
    log_of(content[:4096] + b"\xff" * 4096 + content[8192:])(world)


def claudes(**settings):
    return lambda world: world.write({".claude/settings.json": json.dumps(settings)})


HARM = {
    "deadline: .*60 s .* 300 s.*install claude": lambda world: replace_in(
        world.home / ".claude/settings.json", '"timeout": 86400', '"timeout": 60'
    ),
    "deadline: .*Set `ask_timeout` below": lambda world: world.configure("ask_timeout = 90000"),
    "disabled: .*disableAllHooks": claudes(disableAllHooks=True),
    "kill-switch: BOUNCER_GUARDS_OFF=ai-tell": claudes(env={"BOUNCER_GUARDS_OFF": "ai-tell"}),
    "config: .*ask_timeuot": lambda world: world.configure("ask_timeuot = 3"),
    "config: .*trust.json": lambda world: (world.folders.data / "trust.json").write_text("{"),
    "permissions: .*chmod go-w": lambda world: world.folders.data.chmod(0o777),
    "permissions: .*settings.json": lambda w: (w.home / ".claude/settings.json").chmod(0o666),
    "permissions: .*chmod 700": lambda world: world.folders.pipe.mkdir(0o755),
    "permissions: .*Move it away": lambda world: world.folders.pipe.symlink_to(world.root),
    "permissions: .*can read .*log.db": log_of(b"", 0o644),
    "log: .*damaged.*not a database": log_of(b"not a database" * 99),
    "log: .*damaged.*corrupt": damaged_page,
    "log: .*newer bouncer": newer_log,
}


@pytest.mark.parametrize("expected", HARM)
def test_each_fault_of_a_deployment_is_one_finding(world, monkeypatch, expected):
    monkeypatch.setattr(canaries, "through_hook", lambda *_: [])  # a gate for each is too slow
    world.folders.data.mkdir(0o700)
    install(world, "claude")
    HARM[expected](world)
    log = world.folders.log.exists() and world.folders.log.read_bytes()
    assert re.match(expected, only_finding())
    assert log == (world.folders.log.exists() and world.folders.log.read_bytes())


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("true", "did not deny"),
        ("echo '[1'", "did not deny"),
        ("echo ImportError >&2; exit 2", "failed: ImportError"),
        ("""echo '{"decision": "deny", "reason": "the disk is full"}'""", "the disk is full"),
        (f"""echo '{{"decision": "deny", "reason": "{canary.DENIAL}x"}}'""", "there is no log"),
    ],
)
def test_only_the_gates_deny_with_its_record_is_proof(world, command, expected):
    hook = RegisteredHook(command, 600, "sh")
    (result,) = canaries.through_hook(AGENTS["gemini"], hook, world.env, world.folders, world.root)
    assert (result.status, expected in result.message) == ("finding", True)


def test_what_checkpoints_do_not_protect_is_a_note_with_its_reason(world, monkeypatch):
    def said():
        checks = [each for each in doctor()["checks"] if each["check"] == "checkpoints"]
        return " ".join(f"{each['status']}: {each['message']}" for each in checks)

    assert re.fullmatch("note: .* has no checkpoint yet.*", said())
    assert not (world.folders.data / "undo").exists()
    world.write({"a": "a", "dump.sql": "x" * 2000})
    for config, expected in (
        ("", "ok: .* has checkpoints.*"),
        ("max_call_mb = 0.001", "note: .*dump.sql.*"),
        ("max_files = 1", "note: .* cannot be rewound: .*files.*"),
        ("checkpoints = false", "note: .*`undo.checkpoints` is false."),
    ):
        world.configure(f"[undo]\n{config}")
        world.write({"dump.sql": config.ljust(2000)})
        world.event("UserPromptSubmit", prompt="Go on").reply()
        until(lambda expected=expected: re.fullmatch(expected, said()))
    world.configure("")
    monkeypatch.chdir(world.home)
    assert "it is the home folder" in said()


def test_a_canary_does_not_make_an_untrusted_hook_look_connected(world):
    install(world, "codex")
    *_, last = (check for check in doctor()["checks"] if check["subject"] == "codex")
    assert last["message"] == "Codex itself does not run the hook yet, so it is not guarded."
