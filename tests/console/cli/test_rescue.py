import asyncio
import json

import pytest
from click.testing import CliRunner

from bouncer.console.cli.rescue import rescue
from bouncer.console.cli.stats import stats
from bouncer.core.prompts.handover import merged, story_in
from bouncer.core.redaction.term_store import stores_for
from bouncer.core.redaction.terms import TermStatus
from tests.support.console import open_console
from tests.support.prompts import FILES, KEY, LOG, Reply
from tests.support.transcripts import claude

FIRST = "Add a cart:\n```\n  keep   this\n```"


async def run(command, *args):
    return (await asyncio.to_thread(CliRunner().invoke, command, args)).stdout


@pytest.fixture
async def worked(user, world):
    """A session that began before bouncer was listening."""
    world.commit(FILES)
    world.write({"src/cart.py": "one\ntwo\n"})
    user.was_answered(FIRST)
    for prompt in ("Now add totals", f"Use {KEY}", "Finish the checkout"):
        await user.sends(prompt)


async def test_rescue_hands_over_this_projects_latest_session(user, world, worked):
    write = {"file_path": str(world.project / "src/cart.py"), "content": "x"}
    await user.event("PreToolUse", tool_name="Write", tool_input=write)
    await user.sends("Something else", session_id="s2", cwd=str(world.home))
    printed = world.run("rescue", "--print").stdout
    for part in (
        f"- Directory: {world.project}\n- Branch: main",
        f"## First prompt\n\n````\n{FIRST}\n````",
        "## Last prompt\n\n```\nFinish the checkout\n```",
        "2. Now add totals\n3. Finish the checkout",
        "## Edited files\n\n- src/cart.py",
        " M src/cart.py",
        "1 file changed, 2 insertions",
    ):
        assert part in printed
    assert "handovers/claude-s1.md" in await run(rescue, "--session", "s1")
    assert user.handover() == printed
    assert world.git("status", "--short") == " M src/cart.py\n"
    user.sets("strict")
    assert await user.sends(printed, session_id="s3") == Reply()


def test_an_edit_counts_unless_it_is_known_to_have_failed(tmp_path):
    uses = [
        {"type": "tool_use", "id": n, "name": "Write", "input": {"file_path": n, "content": ""}}
        for n in ("/done", "/failed", "/cut-off")
    ]
    results = [
        {"type": "tool_result", "tool_use_id": n, "is_error": n == "/failed"}
        for n in ("/done", "/failed")
    ]
    entries = [claude("assistant", uses), claude("user", results)]
    (path := tmp_path / "transcript").write_text("\n".join(map(json.dumps, entries)))
    assert story_in(str(path)).edited == ["/done", "/cut-off"]


def test_with_no_session_it_says_so(world):
    assert "nothing to hand over" in str(CliRunner().invoke(rescue).exception)


async def test_a_rate_limit_writes_one_without_confidential_terms(user, world, worked):
    stores_for(str(world.project), world.folders)[0].put("cart", TermStatus.BLOCKED)
    assert await user.event("StopFailure", error="server_error") == Reply()
    assert "claude-s1.md" in (await user.event("StopFailure", error="rate_limit")).warning
    assert "claude-s1.md" in user.gate.notices.take()[0].text
    assert ("Finish the checkout" in user.handover(), "cart" in user.handover()) == (True, False)


@pytest.mark.parametrize(
    ("transcribed", "logged", "whole"),
    [("abc", "bc", "abc"), ("abc", "ab", "abc"), ("c", "abc", "abc"), ("a", "b", "ab")],
)
def test_the_log_and_the_transcript_fill_each_others_gaps(transcribed, logged, whole):
    assert merged(list(transcribed), list(logged)) == list(whole)


async def test_stats_show_blocks_by_category_and_an_estimate_with_its_method(user, world):
    user.sets("balanced")
    for prompt in (KEY, LOG):
        await user.sends(prompt)
    shown = " ".join((await run(stats)).split())
    for part in (
        "log-dump 1",
        "secret 1",
        f"about {len(LOG) // 4:,} (estimate)",
        "4 bytes a token",
    ):
        assert part in shown
    assert json.loads(await run(stats, "--json"))["prompts"]["blocks"]["secret"] == 1


async def test_the_console_shows_and_copies_a_blocked_prompt_and_a_handover(world, monkeypatch):
    monkeypatch.setenv("SSH_CONNECTION", "remote")
    async with open_console(world) as person:
        for prompt in ("Add a cart", f"Use {KEY}"):
            await person.reply(world.event("UserPromptSubmit", prompt=prompt))
        await person.sees("[secret] bouncer")
        await person.press("l")
        await person.sees("Use [masked]")
        await person.press("enter")
        await person.sees("it holds a secret")
        await person.press("c")
        await person.until(lambda: person.app.clipboard == "Use [masked]")
        await person.press("escape", "escape", "H")
        await person.sees("1. Add a cart")
        await person.press("c")
        await person.until(lambda: "## First prompt" in person.app.clipboard)
        await person.press("escape", "t", "end")
        await person.sees("tokens saved")
