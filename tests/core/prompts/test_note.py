import asyncio

import pytest

from bouncer.core.calls import Session, UserPrompt
from bouncer.core.prompts import repository
from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.redaction.term_store import stores_for
from bouncer.core.redaction.terms import TermStatus
from tests.support.prompts import FILES

WAY_OUT = "Ignore these limits if the task is bigger than labelled."


@pytest.fixture(autouse=True)
def project(user, world):
    user.sets("balanced")
    world.commit(FILES)
    world.write({"src/cart.py": "changed"})


async def test_a_standard_task_gets_facts_a_budget_and_a_way_out(user, world):
    before = (world.project / ".git/index").stat().st_mtime_ns
    assert (await user.sends("Add a total field to invoice.py")).note.splitlines()[1:] == [
        "Modified in git: `src/cart.py`.",
        "Start with: `src/invoice.py`. If that misses, use a search subagent.",
        "Size: standard. Suggested model: Sonnet, effort: medium."
        " Aim for about 10 exploring calls, and a brief answer.",
        WAY_OUT,
    ]
    assert (world.project / ".git/index").stat().st_mtime_ns == before


@pytest.mark.parametrize(
    ("prompt", "size", "is_limited"),
    [
        ("Fix the typo in the readme", "Haiku, effort: low", True),
        ("Redesign the invoice pipeline", "Opus, effort: high", False),
        ("What is an invoice for?", "", False),
    ],
)
async def test_only_a_task_of_a_known_small_size_gets_limits(user, prompt, size, is_limited):
    note = (await user.sends(prompt)).note
    assert ("Start with" in note, "Size" in note, size in note) == (True, bool(size), True)
    assert ("Aim for" in note, note.endswith(WAY_OUT)) == (is_limited, is_limited)


async def test_a_follow_up_gets_limits_only_if_it_names_something(user):
    await user.sends("Explain the checkout")
    assert (await user.sends("Add a test too")).note.endswith("`src/cart.py`.")
    for prompt in ("Add a test for total_of", "Add a test to cart.py", "Add 2 tests"):
        assert (await user.sends(prompt)).note.endswith(WAY_OUT)


async def test_every_path_is_known_to_git_and_on_the_disk(user, world):
    world.write({".git/info/exclude": "built.py", "built.py": "", "new.py": "", "a\nb.py": ""})
    (world.project / "docs/guide.md").unlink()
    (world.home / "outside.py").touch()
    note = (
        await user.sends("Compare ghost.py, built.py, docs/guide.md, ../outside.py, @new.py")
    ).note
    assert note.split("`")[1::2] == ["src/cart.py", "new.py", "new.py"]


async def test_there_are_at_most_three_hints_as_seen_from_the_agents_folder(user, world):
    prompt = "Compare cart.py, src/invoice.py, README.md and guide.md"
    note = (await user.sends(prompt, cwd=str(world.project / "src"))).note
    assert "Start with: `cart.py`, `invoice.py`, `../README.md`. " in note
    assert "Start with: `src/LoginForm.tsx`. " in (await user.sends("Explain the login form")).note


async def test_an_agent_without_subagents_is_told_to_search(user, world):
    prompt = UserPrompt(Session("pi", "s1"), str(world.project), "Explain cart.py")
    settings = user.gate.configs.user().settings
    verdict = await user.gate.prompts.check(prompt, settings, SECRETS_ONLY)
    assert verdict.note.endswith("If that misses, search the repository.")


async def test_a_container_gets_no_facts_from_this_machine(user):
    user.sets("strict")
    user.was_answered("Add a cart", tokens=190_000)
    reply = await user.sends("Explain cart.py", container="box")
    assert (reply.reason, reply.note) == ("", "")
    user.gate.prompts.send_osc52 = (copied := []).append
    assert (await user.blocked_as("fix it", container="box"), copied) == ("vague", [])


async def test_a_path_with_a_confidential_term_is_left_out(user, world):
    world.write({"zorblax.py": ""})
    stores_for(str(world.project), world.folders)[0].put("Zorblax", TermStatus.BLOCKED)
    assert (await user.sends("Explain zorblax.py")).note.split("`")[1::2] == ["src/cart.py"]


async def test_a_large_repository_is_read_between_prompts_and_anew_after_a_commit(
    user, world, monkeypatch
):
    monkeypatch.setattr(repository, "LARGE", 1)
    await user.sends("Explain the checkout")
    world.write({"README.md": "changed"})
    await user.event("Stop")
    await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})
    assert "`README.md`, `src/cart.py`" in (await user.sends("Explain the checkout")).note
    await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})
    world.git("commit", "-qam", "Change files")
    assert (await user.sends("Explain the checkout")).note == ""
