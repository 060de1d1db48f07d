"""What particular providers send and expect, played by a server on loopback."""

import asyncio
import json
import re

import pytest
import pytest_asyncio

from bouncer.core.calls import Call, Kind, Session
from bouncer.core.judge.brief import Background, compose
from bouncer.core.judge.chain import Limits, ModelChain
from bouncer.core.judge.trace import JudgeTrace
from bouncer.core.llm import client
from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.settings.auto import AutoSettings, Provider, provider_of, why_unusable
from tests.support.model_server import Reply, chat, error, held, says

pytestmark = pytest.mark.asyncio(loop_scope="module")

ALLOW = '{"reason": "Fine.", "verdict": "allow"}'
NO_PAST = Background()
LONG_PAST = Background(
    messages=["tidy up", *(f"message-{age} {'é' * 300}" for age in range(10))],
    history=[f"command-{age} {'x' * 140}" for age in range(50)],
)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def models():
    models = client.Models()
    yield models
    await models.close()


@pytest.fixture
def hear(models, server, monkeypatch):
    """Asks `m`, of a provider with the given settings, and then `next`."""
    monkeypatch.setattr(client, "_RETRY_SECONDS", (0, 0))
    server.script["next"] = [says("ask")]
    plain = {"api": "openai", "base_url": f"{server.url}/v1"}

    async def hear(name="work", past=NO_PAST, is_classifier=False, **settings):
        providers = {name: Provider(**plain | settings), "local": Provider(**plain)}
        if is_classifier:
            auto = AutoSettings(models=["local/next"], jev={"model": f"{name}/m"})
        else:
            auto = AutoSettings(models=[f"{name}/m", "local/next"])
        call = Call(Session("pi", "s"), "/w", "tool", Kind.SHELL, "rm -r x")
        trace = JudgeTrace()
        chain = ModelChain(models, auto, providers, Limits(30, 30, 60), trace)
        await chain.ask(compose(call, [], past, SECRETS_ONLY))
        return trace.as_json()

    return hear


def from_gemini(status, message, **fields):
    return Reply([{"error": {"code": status, "message": message, **fields}}], status)


def rejecting(**complaints):
    """A model that answers only a request without any of these options."""

    def reply(request):
        found = (complaints[name] for name in complaints if name in request.body)
        return next(found, says("allow"))

    return reply


NO_MAX_TOKENS = error(
    400,
    "Unsupported parameter: 'max_tokens' is not supported with this model."
    " Use 'max_completion_tokens' instead.",
)
NO_TEMPERATURE = error(400, "Unsupported value", param="temperature")


async def test_parallel_first_calls_to_a_reasoning_model_keep_their_limit_and_schema(hear, server):
    first = held(NO_MAX_TOKENS)
    model = rejecting(max_tokens=NO_MAX_TOKENS, temperature=NO_TEMPERATURE)
    server.script["m"] = [first, model]
    slow = asyncio.create_task(hear())
    while not server.holding:
        await asyncio.sleep(0.001)
    others = await asyncio.gather(hear(), hear())
    first.released.set()
    assert [each["verdict"] for each in (*others, await slow)] == ["allow"] * 3
    last = server.received[-1].body
    assert set(last) == {"model", "messages", "response_format", "max_completion_tokens"}
    assert last["max_completion_tokens"] == 2048


@pytest.mark.parametrize(
    ("option", "complaint"),
    [
        ("response_format", from_gemini(400, 'Unknown name "maxLength" at response_schema')),
        ("reasoning_effort", error(400, 'invalid reasoning value: "none"')),
        ("reasoning_effort", error(400, 'think value "none" is not supported for this model')),
        ("temperature", error(400, "Provider returned error", metadata={"raw": "No temperature"})),
    ],
)
async def test_only_the_rejected_option_is_dropped(hear, server, option, complaint):
    server.script["m"] = [rejecting(**{option: complaint})]
    assert (await hear("ollama"))["verdict"] == "allow"
    first, second = (set(request.body) for request in server.received)
    assert second == first - {option}


@pytest.mark.parametrize(("api", "requests"), [("openai", 3), ("anthropic", 1)])
async def test_a_complaint_that_nothing_cures_ends(hear, server, api, requests):
    server.script["m"] = [NO_MAX_TOKENS]
    assert "HTTP 400: Unsupported" in (await hear(api=api))["tried"][0]["failure"]
    assert server.models_asked == ["m"] * requests + ["next"]


@pytest.mark.parametrize(
    ("name", "settings", "sent"),
    [
        ("ollama", {}, "none"),
        ("ollama", {"reasoning_effort": "low"}, "low"),
        ("work", {"reasoning_effort": "minimal"}, "minimal"),
        ("work", {}, None),
    ],
)
async def test_ollama_is_told_not_to_think(hear, server, name, settings, sent):
    await hear(name, **settings)
    assert server.received[0].body.get("reasoning_effort") == sent


def response(*content, **fields):
    output = [{"type": "reasoning", "summary": []}, {"type": "message", "content": content}]
    return Reply({"output": output, "error": None, "incomplete_details": None, **fields})


def in_a_choice(**fields):
    return Reply({"choices": [{"message": {"content": ALLOW}, "finish_reason": "error", **fields}]})


@pytest.mark.parametrize(
    ("api", "reply", "why"),
    [
        ("openai", from_gemini(400, "API key not valid."), "HTTP 400: API key not valid."),
        ("openai", from_gemini(400, "The input token count (9) exceeds the maximum"), "too large"),
        ("openai", Reply([], 400), "HTTP 400"),
        ("openai", Reply([7]), "unreadable reply"),
        ("openai", in_a_choice(error={"code": 502, "message": "Gone"}), "HTTP 502: Gone"),
        ("openai", in_a_choice(), "failed partway"),
        ("openai", chat("", "length", reasoning="Hm"), "thinking used up"),
        ("openai", chat(None, "length"), "thinking used up"),
        ("openai", chat(f"<think>{ALLOW}", "length"), "thinking used up"),
        ("anthropic", Reply({"content": [], "stop_reason": "max_tokens"}), "thinking used up"),
        ("responses", response(incomplete_details={"reason": "max_output_tokens"}), "thinking"),
        ("responses", response(error={"code": "server_error", "message": "Gone"}), "Gone"),
    ],
)
async def test_a_failure_is_named(hear, server, api, reply, why):
    server.script["m"] = [reply]
    assert why in (await hear(api=api))["tried"][0]["failure"]
    assert server.models_asked == ["m", "next"]


@pytest.mark.parametrize(
    ("api", "reply"),
    [
        ("openai", Reply({"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]})),
        ("openai", Reply({"choices": [{"finish_reason": "content_filter: X", "message": None}]})),
        ("openai", in_a_choice(error={"code": 403, "message": "Your input was flagged"})),
        ("responses", response({"type": "refusal", "refusal": "No."})),
        ("responses", response(incomplete_details={"reason": "content_filter"})),
    ],
)
async def test_each_form_of_refusal_is_a_final_deny(hear, server, api, reply):
    server.script["m"] = [reply]
    judged = await hear(api=api)
    assert (judged["verdict"], judged["label"]) == ("deny", "refusal")


def limited(**headers):
    spelt = {name.replace("_", "-"): value for name, value in headers.items()}
    return Reply({"error": {"message": "Slow down"}}, 429, headers=spelt)


def limited_by_gemini(delay):
    return from_gemini(429, "Slow down", details=[{"violations": []}, {"retryDelay": delay}])


@pytest.mark.parametrize(
    ("reply", "is_retried"),
    [
        (limited(), True),
        (limited(retry_after="0"), True),
        (limited(retry_after="soon"), True),
        (limited(retry_after_ms="1", retry_after="60"), True),
        (limited(retry_after="Sun, 06 Nov 1994 08:49:37 GMT"), True),
        (limited_by_gemini("0.001s"), True),
        (from_gemini(429, "Slow down", details=7), True),
        (Reply({"error": {"code": 429, "message": "Slow down"}}), True),
        (limited(retry_after="60"), False),
        (limited(retry_after="nan"), False),
        (limited(retry_after="Fri, 01 Jan 2100 00:00:00 GMT"), False),
        (limited_by_gemini("37s"), False),
    ],
)
async def test_a_rate_limit_is_waited_out_if_there_is_time(hear, server, reply, is_retried):
    server.script["m"] = [reply, says("allow")]
    await hear()
    assert server.models_asked == ["m", "m" if is_retried else "next"]


async def test_a_rate_limit_that_lasts_leads_to_the_next_entry(hear, server):
    server.script["m"] = [limited()]
    assert (await hear())["tried"][0]["failure"] == "HTTP 429: Slow down"
    assert server.models_asked == ["m", "m", "m", "next"]


def ages(kind, request):
    return sorted(map(int, re.findall(rf"{kind}-(\d+) ", request.text)))


@pytest.mark.parametrize(("tokens", "has_history"), [(4096, True), (1500, False)])
async def test_a_request_loses_its_oldest_past_to_fit(hear, server, tokens, has_history):
    server.script["m"] = [says("allow")]
    judged = await hear(past=LONG_PAST, context_tokens=tokens)
    (request,) = server.received
    size = sum(len(turn["content"].encode()) for turn in request.body["messages"])
    assert tokens // 8 <= request.body["max_tokens"] <= tokens - size // 3
    assert "tidy up" in request.asked and "rm -r x" in request.asked
    assert ages("command", request) == list(range(judged["history_sent"]))
    assert ages("message", request) == list(range(judged["messages_sent"] - 1))
    assert (judged["history_sent"] > 0) == (judged["messages_sent"] == 11) == has_history


async def test_the_first_stage_is_cut_to_fit_but_not_the_next_entry(hear, server):
    await hear(past=LONG_PAST, is_classifier=True, api="jev", context_tokens=4096)
    first, second = server.received
    assert 0 < len(ages("command", first)) < len(ages("command", second)) == 50


@pytest.mark.parametrize(("most_bytes", "model"), [(6000, "work/m"), (10, "local/next")])
async def test_a_server_that_finds_it_too_long_is_sent_less(hear, server, most_bytes, model):
    def reply(request):
        if len(request.text.encode()) > most_bytes:
            return error(400, "the request exceeds the available context size")
        return says("allow")

    server.script["m"] = [reply]
    assert (await hear(past=LONG_PAST))["model"] == model
    assert 2 < len(server.received) < 8


async def test_the_responses_api_gets_its_own_shape(hear, server):
    server.script["m"] = [response({"type": "output_text", "text": ALLOW})]
    assert (await hear(api="responses", reasoning_effort="low"))["verdict"] == "allow"
    (request,) = server.received
    body = request.body
    assert (request.path, body["store"]) == ("/v1/responses", False)
    assert (body["max_output_tokens"], body["reasoning"]) == (2048, {"effort": "low"})
    assert "rm -r x" in body["input"] and "verdict" in json.dumps(body["text"]["format"]["schema"])


async def test_opencode_serves_each_family_by_its_own_api():
    families = {"claude-haiku-4-5": "anthropic", "gpt-5-nano": "responses", "kimi-k3": "openai"}
    assert {model: provider_of(f"opencode/{model}", {}).api for model in families} == families
    assert "use `google`" in why_unusable("opencode/gemini-3.5-flash", {})
    own = {"opencode": Provider(api="openai", base_url="http://127.0.0.1")}
    assert provider_of("opencode/gemini-3.5-flash", own) is own["opencode"]
