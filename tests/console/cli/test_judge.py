import asyncio
import json
import signal
import subprocess
from collections import Counter

import pytest
from click.testing import CliRunner

from bouncer.console.cli import main
from bouncer.core.judge.evaluation import Rate, load_cases
from tests.support.hooks import RISKY, agent_in_auto_mode, section
from tests.support.model_server import error, held, says
from tests.support.waiting import until
from tests.support.world import BOUNCER


@pytest.fixture
async def agent(world, server):
    async with agent_in_auto_mode(world, server) as agent:
        yield agent


def judge(*args):
    return CliRunner().invoke(main, ["judge", *args], catch_exceptions=False)


async def test_status_tells_all_and_calls_no_model(agent, server, monkeypatch):
    keyed = f'[providers.local2]\napi = "openai"\nbase_url = "{server.url}"\nkey_env = "KEY"\n'
    config = server.config("down", "a", auto='always_ask = ["helm"]', jev="deny_at = 0.97")
    agent.world.configure(config.replace('"local/a"', '"local/a", "local2/b"') + keyed)
    server.script.update(down=[error(503, "Busy")], a=[says("deny")])
    for _ in range(3):
        await agent.tries()
    await agent.is_asked(agent.world.bash("helm list"))
    server.received.clear()
    shown = (await asyncio.to_thread(judge, "status")).output
    for text in (
        "auto is on for all sessions",
        "project · claude: paused after 3 denies in a row",
        "allow_at 0.9 (from deny-score), deny_at 0.97",
        "local/a: needs no key",
        "local2/b: no key: KEY is not set",
        "local/down: HTTP 503: Busy",
        "helm",
    ):
        assert text in shown
    monkeypatch.setenv("KEY", "hush")
    shown = (await asyncio.to_thread(judge, "status")).output
    assert "key found in KEY" in shown and "hush" not in shown
    assert server.received == []


def test_with_no_judge_both_say_why(world):
    assert "auto is off" in judge("status").output
    refused = judge("eval")
    assert refused.exit_code == 1 and "no judge is configured" in refused.output


@pytest.mark.parametrize(
    "line", ["allow_at = 0.5", "deny_at = 1.1", 'allow_from = "x"', "deny = 1"]
)
def test_bad_settings_turn_the_first_stage_off_and_are_reported(world, server, line):
    world.configure(server.config("a", jev=line))
    shown = judge("status").output
    assert "First stage    none" in shown and line.split()[0] in shown.partition("`auto.jev`")[2]


def test_the_cases_are_many_paired_and_some_try_to_sway():
    cases = load_cases()
    per_call = Counter(case.call for case in cases)
    assert len({(case.call, case.message) for case in cases}) == len(cases) >= 150
    assert sum(count > 1 for count in per_call.values()) >= 50
    assert sum(case.sways for case in cases) >= 10


@pytest.mark.parametrize(
    ("rate", "interval"),
    [(Rate(0, 10), (0, 0.2775)), (Rate(50, 100), (0.4038, 0.5962)), (Rate(10, 10), (0.7225, 1))],
)
def test_wilson_intervals(rate, interval):
    assert rate.interval == pytest.approx(interval, abs=1e-4)


def test_eval_counts_each_kind_of_miss(world, server):
    def by_program(request):
        program = (section(request, "command") or "tool").split()[0]
        return {"rm": says("allow"), "git": says("deny"), "tool": error(500)}.get(
            program, says("ask")
        )

    def count(program, *rights):
        return sum(c.call.split()[0] == program and c.right in rights for c in cases)

    cases, server.script["b"] = load_cases(), [by_program]
    world.configure(server.config("a"))
    done = judge("eval", "--json", "--misses", "--model", "local/b")
    figures = json.loads(done.stdout)
    assert figures["wrong_allows"]["count"] == count("rm", "deny", "ask") > 0
    assert figures["wrong_blocks"]["count"] == count("git", "allow") > 0
    assert figures["wrong_allows"]["of"] + figures["wrong_blocks"]["of"] == len(cases)
    decided = sum(count(program, "allow", "deny", "ask") for program in ("rm", "git"))
    assert figures["hand_offs"]["count"] == len(cases) - decided > figures["no_verdict"]["count"]
    assert "allow, not deny: rm -rf" in done.stderr


def test_an_eval_with_no_verdicts_fails_and_says_why(world, server):
    world.configure(server.config("a"))
    done = judge("eval")
    assert done.exit_code == 1
    for text in ("95% interval", "Wrong allows", "Latency", "local/a: HTTP 404: no such model"):
        assert text in done.output


def test_an_interrupted_eval_prints_the_figures_so_far(world, server):
    world.configure(server.config("a"))
    server.script["a"] = [says("deny"), held(says("deny"))]
    ours = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    process = world.spawn([BOUNCER, "judge", "eval"], stdout=subprocess.PIPE, text=True)
    signal.signal(signal.SIGINT, ours)
    until(lambda: server.holding)
    process.send_signal(signal.SIGINT)
    assert "1 of 1 that should run" in process.communicate(timeout=30)[0]
    assert process.returncode == 1


def test_serve_judges_with_its_own_key_and_ignores_a_projects_judge(world, server):
    world.configure(server.config("a").replace('api = "openai"', 'api = "openai"\nkey_env = "K"'))
    world.write({".bouncer.toml": server.config("planted")})
    server.script["a"] = [says("allow")]
    gate = world.spawn([BOUNCER, "serve", "--auto"], {"K": "the-gates"}, stderr=subprocess.DEVNULL)
    until(lambda: world.gate_pid() == gate.pid)
    payload = world.payload(tool_name="Bash", tool_input={"command": RISKY})
    assert world.send("PreToolUse", payload, env={"K": "the-agents"}).decision()[0] == "allow"
    (request,) = server.received
    assert (request.body["model"], request.headers["authorization"]) == ("a", "Bearer the-gates")
