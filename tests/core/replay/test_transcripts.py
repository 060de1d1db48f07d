import json
import os
import pty
from contextlib import suppress

import pytest

from bouncer.console.cli.formats import progress
from bouncer.core.replay import workers
from tests import DATA
from tests.support.transcripts import everything_in, transcript

COMMANDS = ["ls", "git reset --hard", "git reset --hard", "sudo ls é", "git clean -fd", "pwd"]
STORED_AT = {
    "claude": ".claude/projects/p/s.jsonl",
    "codex": ".codex/sessions/2026/01/02/rollout.jsonl",
    "pi": ".pi/agent/sessions/p/s.jsonl",
}


@pytest.fixture
def saved(world):
    def save(commands, agent="claude"):
        path = world.home / STORED_AT[agent]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(transcript(agent, commands, world.project))
        return path

    return save


@pytest.fixture
def report(bouncer):
    return lambda *args: json.loads(bouncer("replay", "--json", *args).stdout)


def figures(report):
    return [report[name] for name in ("calls", "allowed", "asked", "denied", "damaged_lines")]


def test_it_finds_every_agents_transcripts_and_changes_nothing(world, saved, report):
    world.configure("bell = 'off'")
    for agent in STORED_AT:
        saved(COMMANDS, agent)
    before = everything_in(world.root)
    found = report()
    assert figures(found) == [18, 6, 9, 3, 0]
    assert found["agents"] == dict.fromkeys(STORED_AT, 1)
    assert [(r["rule"], r["level"], r["calls"], len(r["examples"])) for r in found["rules"]] == [
        ("git-reset-hard", "ask", 6, 1),
        ("git-clean", "ask", 3, 1),
        ("privilege", "deny", 3, 1),
    ]
    assert everything_in(world.root) == before


def test_it_agrees_with_explain_in_worker_processes_too(world, saved, report, bouncer, monkeypatch):
    rows = (DATA / "rules.jsonl").read_text().splitlines()[::6]
    explained = bouncer("explain", "--batch", "--cwd", world.project, stdin="\n".join(rows))
    decisions = [json.loads(line)["decision"] for line in explained.stdout.splitlines()]
    monkeypatch.setattr(workers, "_BATCH_CALLS", 7)
    monkeypatch.setattr(workers, "worker_count", lambda: 2)
    found = report(saved([json.loads(row)["command"] for row in rows]))
    assert figures(found) == [len(rows), *map(decisions.count, ("allow", "ask", "deny")), 0]


def test_a_pipe_gets_plain_text_that_is_harmless_and_discreet(world, saved, bouncer):
    bouncer("terms", "block", "--global", "Zorblax")
    token = "ghp_" + "a1B2" * 9
    done = bouncer("replay", saved([f"sudo env T={token} zorblax '\x1b]0;x\x07'", "ls"]))
    assert done.output == (
        "2 calls in 1 transcript  (Claude Code 1)\n\n"
        "  allowed  1   50.0%\n"
        "  asked    0    0.0%\n"
        "  denied   1   50.0%\n\n"
        "Would have been denied\n"
        "  1  privilege  Runs a command as root or as another user.\n"
        "       sudo env T=[masked] [REDACTED] '\\x1b]0;x\\x07'  in ~/project\n\n"
        "Of 2 calls, it would have asked about 0 and denied 1.\n\n"
        "Calls that would need you\n"
        "  without autopilot  0    0.0%\n"
        "  with autopilot     0    0.0%\n\n"
        "Nothing was run or changed.\n"
    )


@pytest.mark.parametrize("agent", STORED_AT)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_transcript_saved_on_windows_reads_the_same(saved, report, agent, encoding):
    path = saved(COMMANDS, agent)
    clean = report(path)
    path.write_text(path.read_text(), encoding, newline="\r\n")
    assert report(path) == clean


def test_damaged_lines_are_counted_and_skipped(saved, report):
    path = saved(COMMANDS)
    first, *rest = path.read_bytes().splitlines(keepends=True)
    misshapen = b'{"type": "assistant", "message": 3}\n'
    path.write_bytes(b"".join([b"\xff\x00\n", first, b"\n[]\n", misshapen, *rest, first[:40]]))
    assert figures(report(path)) == [6, 2, 3, 1, 4]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "does not exist"), ("", "it is empty"), ('{"a": 1}\n', "is not a transcript")],
)
def test_what_is_no_transcript_gets_a_clear_message(world, bouncer, content, cause):
    path = world.root / "notes.jsonl"
    if content is not None:
        path.write_text(content)
    done = bouncer("replay", path, status=1)
    assert cause in done.stderr
    assert str(path) in done.stderr


def test_a_folder_stands_for_its_transcripts_and_none_counts_twice(world, saved, bouncer):
    assert "No transcript" in bouncer("replay").stdout
    path = saved(COMMANDS)
    path.with_name("other.jsonl").write_text("{}\n")
    done = bouncer("replay", world.home, path)
    assert done.stdout.startswith("6 calls in 1 transcript")
    assert not done.stderr


def test_the_project_is_where_the_session_began(world, saved, report):
    path = saved(["ls"])
    path.write_text(path.read_text() + transcript("claude", ["touch a"], world.home / "other"))
    assert [rule["rule"] for rule in report(path)["rules"]] == ["path-write"]


def test_deletes_of_the_agents_own_folders_are_set_apart(saved, report):
    found = report(saved(["mkdir -p try", "rm -r try", "rm -r src", "rm -r try src"]))
    assert (found["asked"], found["own_folders"]) == (3, 1)


def test_another_config_can_be_tried(world, saved, report):
    world.configure("[guards]\nepistemic = true")
    path = saved(["echo 'It takes 12 ms in v1.2.3' > a.md", "git clean -fd"])
    assert figures(report(path)) == [2, 1, 1, 0, 0]
    world.write({"new.toml": "levels.git-clean = 'deny'"})
    assert figures(report(path, "--config", world.project / "new.toml")) == [2, 1, 0, 1, 0]


def test_odd_folders_and_text_do_not_stop_it(world, bouncer):
    path = world.root / "odd.jsonl"
    folders = ("/a\0b", "/\ud800", "/" + "deep/" * 2000)
    text = "".join(transcript("pi", ["sudo \ud800 \0", "rm -r a"], cwd) for cwd in folders)
    path.write_text(text, errors="backslashreplace")
    assert bouncer("replay", path).stdout.startswith("6 calls")


def test_a_pipe_can_be_replayed(world):
    done = world.run("replay", "/dev/stdin", stdin=transcript("pi", COMMANDS, world.project))
    assert done.stdout.startswith("6 calls in 1 transcript")


def test_progress_shows_on_a_terminal_and_is_erased(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_FIRST_AFTER", 0)
    with progress.progress() as show:
        show(0.5, 1200)
    assert not capsys.readouterr().err
    screen, terminal = pty.openpty()
    with open(terminal, "w") as stderr, monkeypatch.context() as patch:
        patch.setattr("sys.stderr", stderr)
        with progress.progress() as show:
            show(0.5, 1200)
    shown = b""
    with suppress(OSError):
        while chunk := os.read(screen, 999):
            shown += chunk
    os.close(screen)
    assert shown.endswith(b"50%  1,200 calls\r\x1b[K")
