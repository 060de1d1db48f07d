"""The table in docs/prompt-gate.md, row by row."""

import json
import sqlite3
from pathlib import Path

import pytest

from bouncer.core.prompts import checks
from bouncer.core.prompts.handover import TITLE
from tests.support.prompts import FILES, KEY, LOG, OPUS, SONNET, Reply

CODE = Path(checks.__file__).read_text()
NEW_TASK = "Design a dark theme for the marketing pages"


@pytest.mark.parametrize("mode", ["secrets", "balanced", "strict"])
async def test_nothing_overrides_a_secret_and_no_record_holds_it(user, mode):
    user.sets(mode)
    for prompt in (f"Use\n{KEY}", f"Use\n{KEY} !", f"/deploy\n{KEY}", f"{TITLE}\n{KEY}"):
        reason = (await user.sends(prompt)).reason
        assert ("a secret" in reason, "line 2" in reason, KEY in reason) == (True, True, False)
        assert (await user.record())["text"] == prompt.replace(KEY, "[masked]")
    stored = b"".join(path.read_bytes() for path in user.world.folders.data.glob("log.db*"))
    assert KEY.encode() not in stored


async def test_the_default_only_stops_secrets_and_off_stops_nothing(user, world):
    world.commit(FILES)
    assert await user.blocked_as(KEY) == "secret"
    for prompt in (LOG, "fix it", "Fix the typo in README.md"):
        assert await user.sends(prompt, model=OPUS) == Reply()
    user.sets("off")
    assert await user.sends(KEY) == Reply()


async def test_an_untrusted_project_cannot_switch_the_secret_check_off(user, world):
    world.commit({".bouncer.toml": '[prompts]\nmode = "off"'})
    assert await user.blocked_as(KEY) == "secret"


async def test_a_secret_is_stopped_though_the_log_has_failed(user, world):
    with sqlite3.connect(world.folders.log) as database:
        database.executescript("DROP TABLE records; DROP TABLE memory")
    database.close()
    assert "a secret" in (await user.sends(KEY)).reason


async def test_a_fault_lets_the_prompt_through(user, world, monkeypatch):
    user.sets("strict")
    world.commit(FILES)
    (world.project / ".git/index").write_text("damaged")
    user.transcript.write_bytes(b'\xff{"type": "assistant", "message": 1}\n')
    assert not (await user.sends("Add a test for src/cart.py")).reason
    monkeypatch.setattr(checks, "BY_MEASURE", [lambda case: {}[case.prompt.text]])
    assert await user.sends("fix it") == Reply()
    assert user.gate.notices.take() == [("A prompt went through unchecked: KeyError", True)]


async def test_what_passes_with_nothing_added(user, world):
    user.sets("strict")
    world.commit(FILES)
    world.write({"src/cart.py": "changed"})
    for prompt in ("fix it !", f"{LOG}!\n", f"/review {LOG}", f"Go on:\n{TITLE}\n{LOG}", ""):
        assert await user.sends(prompt) == Reply()
    assert await user.sends(f"<task-notification>{LOG}") == Reply()
    assert await user.blocked_as("fix it!") == "vague"
    assert await user.blocked_as(f"/var/log/app.log says\n{LOG}") == "log-dump"


@pytest.mark.parametrize(
    "prompt",
    [
        "Add a test for the cart!",
        "run the tests",
        "yes",
        "fix the build",
        "What does 3f786850e387550fdab836ed7e6dc881de23001b change?",
        "Look up order 550e8400-e29b-41d4-a716-446655440000",
        "Say in the README that keys look like sk-... or sk-" + "x" * 40,
        f"Explain this:\n```python\n{CODE[:9_000]}\n```",
    ],
    ids=lambda prompt: prompt[:30],
)
async def test_ordinary_prompts_pass_even_in_strict(user, world, prompt):
    user.sets("strict")
    world.commit(FILES)
    assert await user.blocked_as(prompt) is None


LOGGED, PROSE = "10:00:01 WARN " + "a" * 86 + "\n", "b " * 50 + "\n"


@pytest.mark.parametrize(
    ("prompt", "category"),
    [
        (LOGGED * 24 + PROSE * 36, "log-dump"),
        (LOGGED * 23 + PROSE * 37, None),
        (LOGGED * 58 + LOGGED.replace("a", "aaa"), None),
        (LOGGED[20:] * 70, None),
        ('  File "/srv/app/invoices.py", line 3, in f\n    return g()\n' * 120, "log-dump"),
        ("    at Object.run (/srv/app/node_modules/lib/index.js:10:3)\n" * 110, "log-dump"),
        ((json.dumps({"level": "info", "msg": "a" * 80}) + "\n") * 70, "log-dump"),
        ('    logger.log(logging.ERROR, "worker at 10:00:01 lost its connection")\n' * 100, None),
    ],
    ids=lambda value: str(value)[:20],
)
async def test_a_log_dump_has_60_lines_6000_characters_and_40_percent_like_a_log(
    user, prompt, category
):
    user.sets("balanced")
    assert await user.blocked_as(prompt) == category


@pytest.mark.parametrize(("mode", "tokens"), [("balanced", 8_000), ("strict", 3_000)])
async def test_a_large_paste_is_told_to_use_a_file(user, mode, tokens):
    user.sets(mode)
    assert await user.blocked_as("abc " * tokens) is None
    assert "Save it to a file" in (await user.sends("abc " * (tokens + 1))).reason


@pytest.mark.parametrize(("mode", "files"), [("balanced", 150), ("strict", 50)])
async def test_the_whole_codebase_needs_a_folder_in_a_large_repository(user, world, mode, files):
    user.sets(mode)
    world.commit({f"{'web' if n % 3 else 'api'}/f{n}.py": "x" * 400 for n in range(files - 1)})
    assert await user.blocked_as("Review the whole codebase") is None
    world.commit({"web/last.py": "x" * 400})
    reason = (await user.sends("Review the whole codebase")).reason
    assert f"{files} files, about {files * 100:,} tokens" in reason
    assert reason.index("web/ (") < reason.index("api/ (")
    assert await user.blocked_as("Review the whole codebase in nowhere/") == "whole-codebase"
    for prompt in ("Review the whole codebase in api/", "Read the entire repo's web folder"):
        assert await user.blocked_as(prompt) is None


async def test_a_full_context_warns_once_in_balanced(user):
    user.sets("balanced")
    user.was_answered("Add a cart", tokens=150_000)
    assert await user.sends("go on") == Reply()
    user.was_answered("go on", tokens=160_000)
    assert "80% full" in (await user.sends("go on")).warning
    assert await user.sends("go on") == Reply()


async def test_a_full_context_blocks_with_a_handover_in_strict(user):
    user.sets("strict")
    user.was_answered("Add a cart", tokens=160_000)
    assert "handovers/claude-s1.md" in (await user.sends("Now the checkout")).reason
    assert "Add a cart" in user.handover()
    assert user.handover().endswith("Now the checkout\n```\n")
    user.sets("strict", context_window=400_000)
    assert await user.blocked_as("Now the checkout") is None
    user.sets("strict")
    await user.event("SessionStart", model=f"{SONNET}[1m]")
    assert await user.blocked_as("Now the checkout") is None


async def test_balanced_stops_a_vague_prompt_only_before_the_first_answer(user):
    user.sets("balanced")
    assert "Missing: where" in (await user.sends("Please fix it")).reason
    await user.event("Stop")
    assert await user.blocked_as("Please fix it") is None
    await user.event("SessionStart", source="clear")
    assert await user.blocked_as("Please fix it") == "vague"
    user.was_answered("Add a cart")
    assert await user.blocked_as("Please fix it") is None
    user.session = "one whose provider gives no figures"
    user.transcript.unlink()
    user.was_answered("Add a cart", tokens=0)
    assert await user.blocked_as("Please fix it") is None


async def test_strict_always_does_and_copies_a_rewrite_in_the_users_language(user):
    user.sets("strict")
    user.was_answered("Add a cart")
    assert "copied.txt" in (await user.sends("arréglalo por favor")).reason
    assert user.copied().startswith("arréglalo por favor\nDónde")
    user.gate.prompts.send_osc52 = (sent := []).append
    assert "on the clipboard" in (await user.sends("fix it")).reason
    assert sent == [user.copied()]


@pytest.mark.parametrize("mode", ["balanced", "strict"])
async def test_eco_stops_a_new_task_over_budget_and_never_a_follow_up(user, mode):
    user.was_answered("Add retries to the invoice worker", tokens=250_000)
    user.sets(mode, eco_at=250_000)
    assert await user.blocked_as("Translate the newsletter into Danish") is None
    user.sets(mode, eco_at=200_000)
    assert await user.blocked_as(NEW_TASK) == "eco"
    assert NEW_TASK in user.handover()
    for prompt in ("go ahead", "Also log each attempt", "ship it", "Cache invoices on disk"):
        assert await user.blocked_as(prompt) is None
    unsure = await user.sends("Explain exponential backoff with jitter")
    assert (unsure.reason, "eco budget" in unsure.warning) == ("", True)
    user.sets(mode)
    assert await user.blocked_as(NEW_TASK) is None


@pytest.mark.parametrize(
    ("mode", "standard"), [("balanced", None), ("strict", "top-model")], ids=str
)
async def test_routine_work_is_kept_from_the_top_model(user, mode, standard):
    user.sets(mode)
    await user.event("SessionStart", model=OPUS)
    assert "/model haiku" in (await user.sends("Fix the typo in README.md")).reason
    assert user.copied() == "Fix the typo in README.md"
    assert await user.blocked_as("Add a --json flag to cli.py") == standard
    for prompt in (
        "Redesign the storage layer",
        "Rename total in cart.py, it crashes",
        "Đổi tên biến trong cart.py vì đang bị lỗi",
        "yes, rename it",
    ):
        assert await user.blocked_as(prompt) is None
    assert await user.blocked_as("Fix the typo in README.md", model=SONNET) is None


async def test_the_top_model_can_warn_and_in_a_long_session_is_only_counted(user):
    user.was_answered("Add a cart", tokens=49_999, model=OPUS)
    user.sets("balanced", top_model="warn")
    reply = await user.sends("Fix the typo in README.md")
    assert (reply.reason, "Haiku" in reply.warning) == ("", True)
    user.sets("balanced")
    assert await user.blocked_as("Fix the typo in README.md") == "top-model"
    user.was_answered("Add a cart", tokens=50_000, model=OPUS)
    reply = await user.sends("Fix the typo in README.md")
    assert (reply.reason, reply.warning) == ("", "")
    assert (await user.figures()).routine_on_top_model == 2


async def test_sending_anyway_silences_one_category_and_takes_its_saving_back(user):
    user.sets("balanced")
    for prompt in (LOG, LOG, "fix it", "Something else entirely !"):
        await user.sends(prompt)
    figures = await user.figures()
    assert figures.blocks == {"log-dump": 2, "vague": 1}
    assert figures.estimated_tokens_saved == len(LOG) // 4 + 3_000
    assert await user.sends(f"{LOG} !") == Reply()
    assert (await user.figures()).estimated_tokens_saved == 3_000
    assert await user.blocked_as(LOG.replace("worker", "other") * 9) is None
    assert await user.blocked_as("abc " * 9_000) == "large-paste"
    assert await user.blocked_as("fix it") == "vague"
    user.session = "s2"
    assert await user.blocked_as(LOG) == "log-dump"


async def test_a_huge_working_directory_is_cut_before_anything_looks_along_it(user):
    user.sets("balanced")
    assert not (await user.sends("Explain the checkout", cwd="/x" * 150_000)).reason
    assert len((await user.record())["cwd"]) < 5_000
