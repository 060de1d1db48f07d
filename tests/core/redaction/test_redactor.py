"""Secrets and terms together. Every token here is made up."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bouncer.core.calls import Level, Match
from bouncer.core.redaction.redactor import SECRETS_ONLY, Redactor
from bouncer.core.redaction.terms import Terms

RANDOM_PART = "Ab3dEf6hIj9kLm2nOp5q"
TOKEN = f"xoxb-acmecorp-1234567890-{RANDOM_PART}"
ACME = Redactor(Terms(("acmecorp", "blue falcon")))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"notify {TOKEN}", "notify [masked]"),
        (f"notify acmecorp with {TOKEN}", "notify [REDACTED] with [masked]"),
        ("curl -u acmecorp:hunter22 host", "curl -u [REDACTED]:[masked] host"),
        ("TOKEN=blue falcon run", "TOKEN=[masked] run"),
        ("ACMECORP_TOKEN=hunter22 run", "[REDACTED]_TOKEN=[masked] run"),
        ("ls acmecorp", "ls [REDACTED]"),
        ("ls", "ls"),
    ],
)
def test_secrets_and_terms_are_both_found_in_the_original(text, expected):
    assert ACME.redact(text) == expected


@given(
    st.sampled_from([f"notify {TOKEN}", f"mysql -p{RANDOM_PART} x", f"a://me:{RANDOM_PART}@host"]),
    st.integers(0, 40),
    st.integers(5, 20),
)
def test_no_term_uncovers_a_secret(text, start, length):
    assert RANDOM_PART[-4:] not in SECRETS_ONLY.redact(text)
    redacted = Redactor(Terms((text[start : start + length],))).redact(text)
    assert RANDOM_PART[:4] not in redacted and RANDOM_PART[-4:] not in redacted


def test_a_cut_halves_neither_a_secret_nor_a_term():
    assert ACME.redact_start(f"a {TOKEN}", 8) == "a [maske"
    assert ACME.redact_start("a acmecorp", 6) == "a [RED"


def test_a_snippet_hides_a_secret_round_its_term():
    text = f"first line\nuse {TOKEN} for acmecorp\nlast line"
    inside, beside = ACME.terms.spans(text)
    assert ACME.snippet(text, *inside) == "use [REDACTED] for [REDACTED]"
    assert ACME.snippet(text, *beside) == "use [masked] for [REDACTED]"


def test_a_reply_changes_only_where_it_holds_a_term():
    match = Match("acmecorp", Level.DENY, "Run TOKEN=hunter22 make.", f"notify {TOKEN}")
    cleaned = ACME.without_terms(match)
    assert (cleaned.rule, cleaned.summary) == (match.rule, match.summary)
    assert cleaned.source == "notify [masked]"


def test_a_token_that_holds_a_term_reaches_no_file_of_the_log(world):
    world.commit({"a": ""})
    world.git("remote", "add", "origin", "git@example.org:acmecorp/shop.git")
    assert world.run("terms", "block", "acmecorp").returncode == 0
    world.configure('[prompts]\nmode = "off"')
    world.event("UserPromptSubmit", prompt=f"use {TOKEN}").reply()
    world.bash(f"notify {TOKEN}", tool_use_id=None).reply()
    world.bash(f"notify {TOKEN}", "PostToolUse", tool_use_id=None, tool_response={}).reply()
    assert world.bash(f"echo {TOKEN} > notes.md").decision()[0] == "deny"
    world.event("PreToolUse", tool_name="mcp__chat__post", tool_input={"as": TOKEN}).reply()

    notify, *others = world.records("type:call")
    assert (notify["command"], notify["result"], len(others)) == ("notify [masked]", "ran", 2)
    stored = b"".join(path.read_bytes() for path in world.folders.data.glob("log.db*"))
    assert b"notify" in stored
    assert RANDOM_PART[:8].encode() not in stored
    assert b"acmecorp" not in stored


def test_a_folder_whose_name_looks_like_a_key_is_found_again_from_the_log(world):
    world.project = world.home / "sk-customerportalfrontend"
    world.commit({".bouncer.toml": '[[rules]]\ncommand = "deploy"\nlevel = "deny"', "api/a": ""})
    transcript = str(world.home / "-sk-customerportalfrontend.jsonl")
    inner = str(world.project / "api")
    world.event("SessionStart", source="startup").reply()
    assert world.bash("deploy", cwd=inner, transcript_path=transcript).decision()[0] == "deny"

    (record,) = world.records("type:call")
    assert (record["cwd"], record["started_in"]) == (inner, str(world.project))
    assert record["transcript"] == transcript
    explained = world.run("explain", "--id", record["id"], "--json").stdout
    assert json.loads(explained)["decision"] == "deny"


@pytest.mark.parametrize("name", ["shop", "sk-customerportalfrontend", "acmecorp-shop"])
def test_a_handover_hides_the_repositorys_terms_whatever_its_folder_is_called(world, name):
    world.project = world.home / name
    world.commit({"a": ""})
    assert world.run("terms", "block", "acmecorp").returncode == 0
    message = {"role": "user", "content": "Bill acmecorp first, with nice mysql -p'ab&cd9'"}
    entry = {"type": "user", "sessionId": "s1", "cwd": str(world.project), "message": message}
    transcript = world.home / "transcript.jsonl"
    transcript.write_text(json.dumps(entry) + "\n")
    world.event("UserPromptSubmit", prompt="Go on", transcript_path=str(transcript)).reply()

    assert world.run("rescue").returncode == 0
    (handover,) = (world.folders.data / "handovers").iterdir()
    assert "Bill [REDACTED] first, with nice mysql -p'[masked]'" in handover.read_text()
    assert "acmecorp" not in handover.read_text()
