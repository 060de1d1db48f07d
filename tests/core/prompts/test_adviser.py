"""The optional model, as a real HTTP server on loopback."""

import json

import pytest

from bouncer.core.prompts import adviser
from bouncer.core.prompts.adviser import ModelAdvice
from bouncer.core.redaction.term_store import stores_for
from bouncer.core.redaction.terms import TermStatus
from tests.support.model_server import chat, error, held
from tests.support.prompts import FILES, KEY, OPUS

SURE = {"size": "standard", "size_confidence": 0.9, "confidence": 0.9}


@pytest.fixture
def model(user, server, monkeypatch):
    """Sets the config, and the model's reply."""
    monkeypatch.setattr(adviser, "SECONDS", 20)  # a loaded machine must not make it late

    def set_up(mode="balanced", reply=(), **keys):
        user.sets(mode, server.config(), model="local/a", **keys)
        server.script["a"] = [chat(f"```json\n{json.dumps(SURE | dict(reply))}\n```")]

    return set_up


def files(*confidences, path="src/invoice.py"):
    return [{"path": path, "confidence": confidence} for confidence in confidences]


async def test_it_is_asked_in_three_cases_only(user, server, model):
    async def is_asked():
        before = len(server.received)
        await user.sends("Explain the checkout")
        return len(server.received) > before

    model()
    assert [await is_asked(), await is_asked()] == [True, False]
    user.was_answered("Explain the checkout", tokens=2_000)
    for mode, keys, expected in (
        ("strict", {}, True),
        ("balanced", {"eco_at": 1_000}, True),
        ("balanced", {"eco_at": 3_000}, False),
        ("balanced", {"ask_every_prompt": True}, True),
        ("secrets", {"ask_every_prompt": True}, False),
    ):
        model(mode, **keys)
        assert await is_asked() == expected


async def test_a_real_attachment_of_a_plain_size_does_without_it(user, world, server, model):
    world.commit(FILES)
    model("strict")
    await user.sends("Fix the typo in @README.md")
    assert server.received == []
    await user.sends("Fix the typo in @ghost.md")
    await user.sends("Think about @README.md")
    assert len(server.received) == 2


async def test_it_sees_prompts_and_40_paths_and_nothing_else(user, world, server, model):
    world.commit(FILES | {f"old/invoice_{n}_x.py": "" for n in range(60)} | {"invoice_zorblax": ""})
    stores_for(str(world.project), world.folders)[0].put("Zorblax", TermStatus.BLOCKED)
    model("strict")
    for prompt in ("Log in with PASSWORD=hunter2", f"Use {KEY}", "Send Zorblax the invoice in src"):
        await user.sends(prompt)
    asked = json.loads(server.received[-1].asked)
    assert asked.pop("earlier_prompts") == ["Log in with PASSWORD=[masked]"]
    assert asked.pop("prompt") == "Send [REDACTED] the invoice in src"
    assert (list(asked), len(asked["paths"])) == (["paths"], 40)
    assert asked["paths"][0] == "src/invoice.py"
    sent = "".join(request.text for request in server.received).lower()
    assert [word for word in ("hunter2", "a1b2", "zorblax", "sauce") if word in sent] == []


async def test_a_prompt_that_names_no_path_gets_changed_and_recent_ones(user, world, server, model):
    world.commit({f"a/{n}.py": "" for n in range(60)} | {"z/changed.py": "", "z/gone.py": ""})
    world.commit({"z/recent.py": ""})
    world.write({"z/changed.py": "new", "z/untracked.py": ""})
    (world.project / "z/gone.py").unlink()
    model("strict")
    await user.sends("Sửa lỗi đăng nhập khi mật khẩu trống")
    paths = json.loads(server.received[-1].asked)["paths"]
    assert paths[:3] == ["z/changed.py", "z/untracked.py", "z/recent.py"]
    assert len(set(paths) - {"z/gone.py"}) == 40


@pytest.mark.parametrize("reply", [error(500), chat("No idea."), held(chat(json.dumps(SURE)))])
async def test_a_failing_or_slow_model_lets_the_prompt_through(
    user, server, model, reply, monkeypatch
):
    model("strict")
    monkeypatch.setattr(adviser, "SECONDS", 0.1 if reply.is_held else 20)
    server.script["a"] = [reply]
    assert await user.blocked_as("fix it") is None
    assert "without local/a" in user.gate.notices.take()[0].text


async def test_a_model_without_its_key_leaves_the_local_checks(user, server):
    keyed = f'[providers.keyed]\napi = "openai"\nbase_url = "{server.url}"\nkey_env = "ABSENT"'
    user.sets("strict", server.config() + keyed, model="keyed/a")
    assert await user.blocked_as("fix it") == "vague"
    assert server.received == []


@pytest.mark.parametrize(
    ("tier", "reply", "is_hinted"),
    [
        ("silver", {"files": files(0.9)}, True),
        ("silver", {"files": files(0.89)}, False),
        ("gold", {"files": files(0.8)}, True),
        ("gold", {"files": files(0.79)}, False),
        ("silver", {"files": files(0.9, 0, 0)}, True),
        ("silver", {"files": files(0.9, 0, 0, 0)}, False),
        ("gold", {"files": files(0.94, path="src/cart.py")}, False),
        ("gold", {"files": files(0.95, path="src/cart.py")}, True),
        ("gold", {"files": files(0.8, path="src/cart.py"), "keywords": ["carts"]}, True),
    ],
)
def test_the_confidence_that_a_hint_needs(tier, reply, is_hinted):
    assert bool(ModelAdvice(**SURE, **reply).hints_for("Total the invoices", tier)) == is_hinted


async def test_a_file_that_it_makes_up_is_dropped(user, world, model):
    world.commit(FILES)
    made_up = [*files(1, path="src/ghost.py"), *files(1, path=".git/config")]
    model(reply={"files": [*made_up, *files(1)]})
    assert (await user.sends("Total the bills")).note.split("`")[1::2] == ["src/invoice.py"]


async def test_vagueness_goes_by_meaning_and_must_name_what_is_missing(user, model):
    wordy = "Haz que todo el asunto quede como debería quedar, ya me entiendes"
    model("strict")
    assert await user.blocked_as("fix it") is None
    model("strict", {"is_vague": True, "missing": [" "]})
    assert await user.blocked_as(wordy) is None
    for rewrite, copied in (
        ("Cambia <archivo> para que <resultado>", "Cambia <archivo> para que <resultado>"),
        ("Change the <file> so that it does <this>", f"{wordy}\nqué archivo:\n"),
        ("修改<文件>", f"{wordy}\nqué archivo:\n"),
    ):
        model("strict", {"is_vague": True, "missing": ["qué archivo"], "rewrite": rewrite})
        assert "Missing: qué archivo." in (await user.sends(wordy)).reason
        assert user.copied() == copied


async def test_it_says_what_is_a_new_task(user, model):
    user.was_answered("Add retries to the invoice worker", tokens=2_000)
    model(eco_at=1_000)
    assert await user.blocked_as("Back off exponentially between attempts") is None
    model(reply={"is_new_task": True}, eco_at=1_000)
    assert await user.blocked_as("Design an invoice logo") == "eco"
    assert await user.blocked_as("go ahead") is None


@pytest.mark.parametrize(
    ("reply", "category"),
    [
        ({"confidence": 0.9, "size_confidence": 0.8}, "top-model"),
        ({"confidence": 0.89}, None),
        ({"size_confidence": 0.79}, None),
        ({"is_broken": True}, None),
    ],
)
async def test_it_keeps_work_from_the_top_model_only_when_sure(user, model, reply, category):
    model("strict", reply)
    assert await user.blocked_as("Paint the header blue", model=OPUS) == category


async def test_gold_sums_up_the_end_of_the_conversation(user, server, model):
    user.was_answered("Opening words", answer="word " * 6_000 + f"Closing {KEY}")
    for tier, is_summed_up in (("silver", False), ("gold", True)):
        model(tier=tier)
        server.script["a"] = [chat("The cart is half done.")]
        await user.event("StopFailure", error="rate_limit")
        section = "the model local/a; it may be wrong)\n\n```\nThe cart is half done."
        assert (section in user.handover()) == is_summed_up
    (request,) = server.received
    assert (len(request.asked), request.asked[-16:]) == (24_000, "Closing [masked]")


async def test_a_small_model_sums_up_as_much_of_the_end_as_fits(user, server):
    small = f'[providers.small]\napi = "openai"\nbase_url = "{server.url}"\ncontext_tokens = 4096'
    user.sets("strict", server.config() + small, model="small/a", tier="gold")
    user.was_answered("Opening words", answer="mötley " * 6_000 + "Closing")
    server.script["a"] = [chat("The cart is half done.")]
    await user.event("StopFailure", error="rate_limit")
    assert "The cart is half done." in user.handover()
    assert server.received[0].asked.endswith("mötley Closing")
