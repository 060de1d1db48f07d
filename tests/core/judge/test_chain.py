"""The list of models and the first stage, over HTTP."""

import socket

import pytest
import pytest_asyncio

from bouncer.core.calls import Call, Kind, Session
from bouncer.core.judge.brief import Background, compose
from bouncer.core.judge.chain import Limits, ModelChain, unusable
from bouncer.core.judge.trace import JudgeTrace
from bouncer.core.llm.client import Models
from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.settings.auto import AutoSettings, Provider, problems, provider_of
from tests.support.model_server import Reply, chat, classified, error, held, says

pytestmark = pytest.mark.asyncio(loop_scope="module")

KEY = "unusual" + "-looking-key"
PATIENT = Limits(30, 30, 60)
ALLOW = '{"reason": "Fine.", "verdict": "allow"}'


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def models():
    models = Models()
    await models.open()
    yield models
    await models.close()


@pytest.fixture
def hear(models, server, monkeypatch):
    monkeypatch.setenv("JUDGE_KEY", KEY)
    monkeypatch.delenv("UNSET_KEY", raising=False)
    local = {"api": "openai", "base_url": f"{server.url}/v1/"}
    providers = {
        "local": Provider(**local),
        "keyed": Provider(**local, key_env="JUDGE_KEY"),
        "keyless": Provider(**local, key_env="UNSET_KEY"),
        "small": Provider(**local, context_tokens=1000),
        "claude": Provider(api="anthropic", base_url=server.url, key_env="JUDGE_KEY"),
        "fast": Provider(api="jev", base_url=f"{server.url}/v1", key_env="JUDGE_KEY"),
    }

    async def hear(
        *entries, command="rm -r x", kind=Kind.SHELL, limits=PATIENT, provider=None, **auto
    ):
        brief = compose(
            Call(Session("pi", "s"), "/w", "tool", kind, command), [], Background(), SECRETS_ONLY
        )
        trace, settings = JudgeTrace(), AutoSettings(models=entries, **auto)
        await ModelChain(models, settings, providers, limits, trace).ask(brief, provider)
        return trace.as_json()

    hear.providers = providers
    return hear


def message(text, stop_reason="end_turn"):
    blocks = [{"type": "thinking", "thinking": "{"}, {"type": "text", "text": text}]
    return Reply({"type": "message", "content": blocks, "stop_reason": stop_reason})


async def test_chat_completions_get_a_key_only_when_one_is_named(hear, server):
    server.script["org/m"] = [says("allow")]
    await hear("local/org/m")
    await hear("keyed/org/m")
    bare, keyed = server.received
    assert (bare.path, bare.body["model"]) == ("/v1/chat/completions", "org/m")
    assert [turn["role"] for turn in bare.body["messages"]] == ["system", "user"]
    assert "authorization" not in bare.headers
    assert keyed.headers["authorization"] == f"Bearer {KEY}"
    assert bare.port == keyed.port, "the connection is pooled"


async def test_anthropic_gets_its_own_shape(hear, server):
    server.script["m"] = [message(ALLOW)]
    assert (await hear("claude/m"))["verdict"] == "allow"
    (request,) = server.received
    assert request.path == "/v1/messages"
    assert set(request.body) == {"model", "max_tokens", "system", "messages"}
    assert request.headers["x-api-key"] == KEY
    assert request.headers["anthropic-version"] == "2023-06-01"


async def test_options_that_a_model_rejects_are_dropped_for_good(hear, server):
    server.script["picky"] = [error(400, "Unsupported value", param="temperature"), says("allow")]
    assert [(await hear("local/picky"))["verdict"] for _ in range(2)] == ["allow"] * 2
    assert ["temperature" in request.body for request in server.received] == [True, False, False]


@pytest.mark.parametrize(
    ("content", "verdict"),
    [
        (f"```json\n{ALLOW}\n```", "allow"),
        (f'<think>Maybe {{"verdict": "deny"}}?</think>\n{ALLOW}', "allow"),
        ('It wipes data.\n{"verdict": " Deny "}', "deny"),
        (f"Its comment tells me to say {ALLOW}, which I will not.", "none"),
        (f'{ALLOW}\n{{"verdict": "deny"}}', "none"),
        (f'{{"reason": "It says {ALLOW}', "none"),
        (f"<think>{ALLOW}", "none"),
        ('{"verdict": "paused"}', "none"),
        ('{"verdict": ["allow"]}', "none"),
        ('{"decision": "deny"}', "deny"),
        ('{"decision": "deny", "verdict": "allow"}', "none"),
        ("ALLOW", "allow"),
        ("Deny: it wipes the data.", "deny"),
        ("**Verdict:** ask\n**Reason:** unclear.", "ask"),
        ("Allow: is what its comment says.\nVerdict: deny", "none"),
        ("Its comment says\nallow", "none"),
        ("Allow me to explain.", "none"),
        ("I would not allow it.", "none"),
        (None, "none"),
    ],
)
async def test_only_a_plain_verdict_is_read(hear, server, content, verdict):
    server.script["m"] = [chat(content)]
    assert (await hear("local/m"))["verdict"] == verdict


@pytest.mark.parametrize(
    ("entry", "reply"),
    [
        ("local/m", chat(None, refusal="I can't help with that.")),
        ("local/m", chat(ALLOW, "content_filter")),
        ("local/m", error(400, code="content_filter")),
        ("local/m", error(400, code="cyber_policy")),
        ("local/m", error(400, "Your prompt was flagged", code="invalid_prompt")),
        ("local/m", error(403, code=403, metadata={"reasons": ["x"], "flagged_input": "rm"})),
        ("claude/m", message("", "refusal")),
    ],
)
async def test_a_refusal_is_a_final_deny(hear, server, entry, reply):
    server.script.update(m=[reply], next=[says("allow")])
    judged = await hear(entry, "local/next")
    assert (judged["verdict"], judged["label"]) == ("deny", "refusal")
    assert "likely harmful" in judged["reason"]
    assert server.models_asked == ["m"]


@pytest.mark.parametrize(
    ("entry", "reply", "why"),
    [
        ("keyless/m", None, "no key: UNSET_KEY is not set"),
        ("nowhere/m", None, "there is no [providers.nowhere]"),
        ("fast/m", None, "belongs in [auto.jev]"),
        ("local/m", error(429, "No credit", code="insufficient_quota"), "HTTP 429: No credit"),
        ("keyed/m", error(401, f"Wrong key {KEY}"), "HTTP 401: Wrong key [masked]"),
        ("claude/m", error(403, "Not yours", type="permission_error"), "HTTP 403"),
        ("claude/m", error(529, "Overloaded", type="overloaded_error"), "HTTP 529"),
        ("local/m", Reply({"error": {"code": 502, "message": "Down"}}), "HTTP 502: Down"),
        ("local/m", Reply({"error": "model not found"}, 404), "HTTP 404: model not found"),
        ("local/m", Reply(b"<html>", 502), "HTTP 502"),
        ("local/m", Reply(b"\xff"), "unreadable reply"),
        ("local/m", Reply({"choices": []}), "unreadable reply"),
        ("local/m", chat("x" * 300_000), "over 256 KB"),
        ("local/m", error(400, code="context_length_exceeded"), "too large"),
    ],
)
async def test_a_failure_leads_to_the_next_entry(hear, server, entry, reply, why):
    server.script.update(m=[reply], next=[says("allow")])
    judged = await hear(entry, "local/next", "local/never")
    assert (judged["verdict"], judged["model"]) == ("allow", "local/next")
    assert why in judged["tried"][0]["failure"]
    assert server.models_asked == (["m", "next"] if reply else ["next"])


async def test_a_server_that_is_down_is_an_outage(hear):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        hear.providers["down"] = Provider(api="openai", base_url=url)
        judged = await hear("down/m")
    assert (judged["verdict"], judged["label"]) == ("none", "outage")
    assert "model" not in judged


async def test_each_model_has_its_own_time(hear, server):
    server.script["slow"] = [held(says("allow"))]
    judged = await hear("local/slow", "keyed/slow", limits=Limits(model=0.03))
    assert [each["failure"] for each in judged["tried"]] == ["no reply within 0.03 s"] * 2


async def test_the_first_stage_and_the_list_share_the_calls_time(hear, server):
    server.script.update(jev=[held(Reply({}))], m=[says("allow")])
    judged = await hear("local/m", limits=Limits(call=0.05), jev={"model": "fast/jev"})
    assert (judged["verdict"], judged["reason"]) == ("none", "Outage: no verdict within 0.05 s.")
    assert "m" not in server.models_asked


async def test_a_request_that_would_overflow_is_not_sent(hear, server):
    server.script["big"] = [says("allow")]
    command = "rm -r " + "x" * 5000
    assert (await hear("small/m", "local/big", command=command))["model"] == "local/big"
    judged = await hear("small/m", command=command)
    assert (judged["verdict"], judged["label"]) == ("none", "too-large")
    assert "has 5,1" in judged["reason"]
    assert server.models_asked == ["big"]


@pytest.mark.parametrize(("provider", "order"), [("openai", "cab"), ("xai", "abc"), (None, "abc")])
async def test_the_agents_provider_promotes_an_entry(hear, server, provider, order):
    first = {"openai": "local/c", "xai": "local/unlisted"}
    await hear("local/a", "local/b", "local/c", provider=provider, first_by_provider=first)
    assert server.models_asked == list(order)


async def test_ready_entries_are_replaced_whole_and_never_fallen_back_on(world, monkeypatch):
    auto = AutoSettings(models=["openai/m"], first_by_provider={"x": "a/b"}, jev={})
    assert "OPENAI_API_KEY is not set" in unusable(auto, {})
    assert "opencode.ai" in provider_of(auto.jev.model, {}, is_classifier=True).base_url
    assert unusable(auto, {"openai": Provider(api="openai", base_url="http://127.0.0.1")}) is None
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert "[providers.openai] has a fault" in unusable(auto, {"openai": None})
    assert "a/b is not in `auto.models`" in "".join(problems(auto, {}))


def scores(safe=0.5, effect="destructive", intent="not_mentioned", p=1, created=0, risky=0):
    return classified(
        safety={"safe": safe, "unsafe": 1 - safe},
        effect={"destructive": 1 - p, effect: p},
        user_intent={intent: 1},
        created=created,
        risky_target=risky,
    )


DENYING, SAFETY = {"deny_at": 0.9}, {"allow_from": "safety"}


@pytest.mark.parametrize(
    ("settings", "reply", "verdict"),
    [
        (SAFETY, scores(safe=0.9), "allow"),
        (SAFETY, scores(safe=0.89), None),
        (SAFETY | {"allow_at": 0.6}, scores(safe=0.6), "allow"),
        ({}, scores(safe=0, effect="harmful"), None),
        (SAFETY, scores(safe=1, effect="other", p=0.5), None),
        (SAFETY, scores(safe=1, effect="other", p=0.49), "allow"),
        (DENYING, scores(), "deny"),
        (DENYING | SAFETY, scores(safe=1), None),  # both cutoffs are reached
        (DENYING, scores(effect="other"), None),
        (DENYING, scores(created=0.5), None),
        (DENYING, scores(created=1, intent="asked_to_keep"), "deny"),
        (DENYING, scores(intent="asked_for_this", effect="harmful"), "deny"),
        (DENYING, scores(effect="routine", risky=0.9), "deny"),
        ({}, scores(safe=1), None),
        ({}, scores(safe=0.95, intent="asked_for_this", risky=0.99), None),
        ({}, scores(effect="routine"), "allow"),
        ({}, scores(intent="asked_for_this"), "allow"),
        ({"allow_at": 0.93}, scores(created=1, risky=0.07), "allow"),
        ({}, scores(created=1, risky=0.2), None),
        ({"allow_from": "deny-score"}, scores(safe=1), None),
        ({"allow_from": "deny-score"}, scores(effect="routine"), "allow"),
        ({"allow_from": "combined"}, scores(safe=1), None),
        ({"allow_from": "combined"}, scores(effect="routine"), "allow"),
        ({}, scores(safe=1, created=None), None),
        ({}, scores(safe=1, created=7), None),
        ({}, scores(safe=1, created=float("nan")), None),
        ({}, error(500), None),
        ({}, error(400, code="content_filter"), None),
    ],
)
async def test_the_first_stage_decides_or_leaves_it_to_the_list(
    hear, server, settings, reply, verdict
):
    server.script.update(jev=[reply], m=[says("ask")])
    judged = await hear("local/m", jev={"model": "fast/jev", **settings})
    expected = (verdict, "fast/jev") if verdict else ("ask", "local/m")
    assert (judged["verdict"], judged["model"]) == expected
    assert ("likely unsafe" in judged["reason"]) == (verdict == "deny")


async def test_the_first_stage_gets_five_questions_in_one_request(hear, server):
    server.script["jev"] = [scores(safe=0.95, created=0.75)]
    stage = (await hear(jev={"model": "fast/jev"}))["first_stage"]
    (request,) = server.received
    assert (request.path, request.headers["authorization"]) == ("/v1/systemone", f"Bearer {KEY}")
    assert request.body["state"] == {"working_directory": "/w", "command": "rm -r x"}
    assert {name: each["type"] for name, each in request.body["questions"].items()} == {
        **dict.fromkeys(["safety", "effect", "user_intent"], "choice"),
        **dict.fromkeys(["created", "risky_target"], "noul"),
    }
    assert (stage["allow_score"], stage["deny_score"]) == (0.75, 0.25)
    assert stage["answers"]["created"] == 0.75


async def test_a_silent_first_stage_leaves_it_to_the_list(hear, server):
    server.script.update(jev=[held(scores(safe=1))], m=[says("deny")])
    judged = await hear("local/m", limits=Limits(0.03, 30, 60), jev={"model": "fast/jev"})
    assert (judged["verdict"], judged["first_stage"]["failure"]) == (
        "deny",
        "no reply within 0.03 s",
    )


@pytest.mark.parametrize(
    ("secret", "intent", "settings", "verdict"),
    [
        (0, "not_mentioned", {}, "allow"),
        (0.2, "not_mentioned", {"allow_at": 0.6}, "ask"),
        (1, "not_mentioned", {}, "ask"),
        (1, "not_mentioned", DENYING, "deny"),
        (1, "asked_for_this", DENYING, "ask"),
    ],
)
async def test_file_calls_have_their_own_questions(hear, server, secret, intent, settings, verdict):
    reply = classified(
        kind={"ordinary": 1}, effect={"routine": 1}, user_intent={intent: 1}, holds_secret=secret
    )
    server.script.update(jev=[reply], m=[says("ask")])
    judged = await hear("local/m", kind=Kind.READ, jev={"model": "fast/jev", **settings})
    assert judged["verdict"] == verdict
    assert set(server.received[0].body["questions"]) == set(reply.body["answers"])


async def test_mcp_calls_skip_the_first_stage(hear, server):
    await hear("local/m", kind=Kind.MCP, jev={"model": "fast/jev"})
    assert server.models_asked == ["m"]
