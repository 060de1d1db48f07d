"""The log, record and statistics views, by keyboard and mouse."""

import time
from dataclasses import replace

import pytest

from bouncer.console.keys.bindings import bindings_of, resolve_keymap
from bouncer.console.main.screen import MainScreen
from bouncer.console.themes import DARK
from bouncer.console.views.log import LogView
from bouncer.console.views.record import RecordView
from bouncer.console.widgets.record_list import RecordList
from bouncer.console.widgets.text_pane import TextPane
from bouncer.core.calls import Decider, Level, Mode, Outcome, Verdict
from bouncer.core.redaction.redactor import SECRETS_ONLY
from tests.support.records import NOTICE, call

HOSTILE = "ls [/tmp] [b]x \x1b]0;title\x07 \u202eevil 日本語 😀"


async def record(person, *made):
    for each in made:
        await person.gate.log.commit(each, SECRETS_ONLY)
    person.gate.changes.signal()


async def selects(person, command):
    def selected():
        rows = person.app.screen.query_one(RecordList)
        return rows.pager and rows.pager.selected and rows.pager.selected.command

    await person.until(lambda: selected() == command)
    await person.sees(command)


async def test_the_log_follows_and_holds_still_while_scrolled(opened):
    async with opened(size=(80, 16)) as person:
        ask = call("job 28", "waiting")
        await record(person, *(call(f"job {n}") for n in range(28)), ask)
        await person.press("l")
        await selects(person, "job 28")
        await record(person, call("job 29"))
        await selects(person, "job 29")
        await person.press("j", "j", "k")
        await record(person, call("job 30"), ask.settled(Verdict(Outcome.STOPPED, Decider.PERSON)))
        await person.sees("paused · 1 new")
        await person.sees("stopped")
        await selects(person, "job 28")
        assert "job 30" not in person.screen()
        await person.press("end")
        await selects(person, "job 0")
        await person.press("home")
        await selects(person, "job 30")
        await person.sees("following")
        await person.pilot.click(RecordList, offset=(9, 4))
        await selects(person, "job 28")
        await person.pilot.click(RecordList, offset=(9, 4))
        await person.sees("stopped by you, after")


async def test_typing_filters_and_escape_backs_out_a_step_at_a_time(opened):
    async with opened() as person:
        await record(person, call("gcc Rk"), call("git push", "blocked", "rule"), call("make"))
        await person.press("l", "slash", *"gcc", "space", *"Rk")
        await selects(person, "gcc Rk")
        await person.press("x")
        await person.sees("No record matches.")
        person.app.screen.focused.value = "since:[/x]"
        await person.sees("since: takes 30m")
        person.app.screen.focused.value = "outcome:blocked"
        await selects(person, "git push")
        await person.press("enter", "enter")
        await person.sees("blocked by a rule")
        await person.press("escape", "escape")
        await selects(person, "make")
        await person.press("escape")
        assert person.app.screen is person.app.main


async def test_a_record_is_shown_whole_copied_and_replayed(opened, world):
    async with opened(size=(100, 40)) as person:
        told = Verdict(Outcome.ALLOWED, Decider.YOLO, "Go on.", Level.ASK, details={"a": {"b": 1}})
        made = replace(call("sudo make", rules=["old-rule"]), cwd=str(world.project))
        await record(person, made.settled(told, Mode.YOLO))
        await person.press("l")
        await selects(person, "sudo make")
        await person.press("enter")
        for text in ("allowed by YOLO", "would have asked you", "ASK · old-rule", "Go on.", "b: 1"):
            await person.sees(text)
        await person.press("c")
        await person.sees("Copied")
        assert person.app.clipboard == "sudo make"
        await person.press("R")
        await person.sees("it would be denied (changed)")
        assert await person.outcomes() == [("allowed", "yolo")]


async def test_hostile_and_long_text_is_shown_faithfully(opened):
    async with opened(size=(110, 30)) as person:
        long = HOSTILE + "".join(f"\nline {n}" for n in range(5000))
        await record(person, call(long, by="person", rules=["[/rule]"], cwd="/[/tmp]\x1b"))
        await person.press("t")
        await person.sees("[/rule]")
        await person.press("escape", "l")
        await person.sees(r"ls [/tmp] [b]x \x1b]0;")
        await person.press("enter")
        await person.sees(r"ls [/tmp] [b]x \x1b]0;title\x07 \u202eevil 日本語 😀")
        await person.press("end")
        await person.sees("line 4999")
        assert "\x1b" not in person.screen()


@pytest.mark.parametrize("width", [50, 120])
async def test_the_look_of_a_record(opened, snapshot, width):
    then = time.mktime((2026, 5, 31, 14, 0, 0, 0, 0, -1))
    command = "git fetch origin && git push --force origin main:release/2026-05"
    made = call(command, rules=["git-push-force", "protected-branch"], id="a1", time=then)
    told = "The user refused this call. Open a pull request, and leave the history as it is."
    made = made.settled(Verdict(Outcome.BLOCKED, Decider.PERSON, told), Mode.NORMAL)
    async with opened(size=(width, 44)) as person:
        await record(person, replace(made, answered=then + 75))
        await person.app.push_screen(RecordView(made))
        await person.sees("1 min 15 s")
        sheet = person.app.screen.query_one(TextPane)
        lines = [sheet.render_line(y).text.rstrip() for y in range(sheet.virtual_size.height)]
    assert "\n".join(lines) == snapshot


async def test_rows_drawn_under_one_theme_are_not_reused_under_another(opened, world):
    def colours():
        rows = person.app.screen.query_one(RecordList)
        last_row = rows.refresh().render_lines(rows.outer_size.region)[3]
        return [segment.style.color for segment in last_row if "blocked" in segment.text]

    async with opened() as person:
        await person.reply(world.bash("sudo ls"))
        await person.reply(world.bash("ls"))
        await person.press("l")
        await person.sees("sudo ls")
        (before,) = colours()
        person.app.register_theme(replace(DARK, name="other", error="#0000FF"))
        person.app.theme = "other"
        await person.until(lambda: colours() != [before])
        assert len(colours()) == 1


async def test_a_notice_is_nowhere_taken_for_a_prompt_and_bookkeeping_is_left_out(opened, world):
    world.configure("ask_timeout = 200")
    async with opened(size=(170, 30)) as person:
        await person.reply(world.event("SessionStart", source="startup"))
        await person.agent_takes_turn("Fix the cart", {"make a": {"a": "1"}})
        await person.agent_takes_turn(NOTICE, {"make b": {"b": "1"}})
        handover, _ = await person.app.controls.write_handover(None)
        assert ("Fix the cart" in handover, "Find tests" in handover) == (True, False)
        await person.press("c")
        await person.sees('(notice) Agent "Find tests" finished')
        await person.press("escape", "l")
        await person.sees("make b")
        rows = [" ".join(row.split()) for row in person.screen().splitlines()]
        assert any('Fix the cart notice Agent "Find tests" finished' in row for row in rows)
        assert "startup" not in person.screen()
        await person.press("slash")
        person.app.focused.value = "type:session"
        await person.sees("startup")


async def test_a_waiting_call_is_answered_in_the_log_but_never_by_a_stray_key(opened, world):
    first, second = "git clean -fdx", "git push --force"
    async with opened(size=(50, 16)) as person:
        await person.press("l")
        allowed = await person.queued(first)
        await person.sees("a allow")
        denied = await person.queued(second)
        await person.sees("paused · 1 new")
        await person.press("a")
        await person.sees("a was ignored")
        await person.looks()
        person.pastes("ab")
        await person.press("slash")
        await person.sees_no("a allow")
        await person.press("a", "z")
        await person.sees("No record matches.")
        await person.press("escape")
        await selects(person, second)
        await person.looks()
        await person.press("j", "a")
        assert await person.waiting() == [first, second]
        await person.approves("a")
        assert (await person.decision(allowed))[0] == "allow"
        await person.press("home")
        await selects(person, second)
        await person.press("d")
        assert (await person.decision(denied))[0] == "deny"
        await person.sees("following")


def test_the_answers_in_the_log_break_no_entry_of_keys():
    screens = [bindings_of(MainScreen), bindings_of(LogView)]
    for wanted in ({"deny": "c"}, {"copy": "a"}, {"allow": "y", "copy": "y"}):
        assert resolve_keymap(wanted, screens) == (wanted, {})


async def test_the_logs_own_letters_keep_their_meaning_and_start_the_wait_again(opened, world):
    world.configure('[keys]\nallow = "c"\ndeny = "b"')
    async with opened() as person:
        hook = await person.queued("npm publish")
        await person.press("l")
        for text in ("$ npm publish", "a allow", "b deny"):
            await person.sees(text)
        await person.looks()
        await person.press("c", "a")
        assert await person.waiting() == ["npm publish"]
        await person.press("b")
        assert (await person.decision(hook))[0] == "deny"


async def test_a_key_that_was_given_to_deny_never_allows_in_the_log(opened, world):
    world.configure('[keys]\nallow = "c"\ndeny = "a,/"')
    async with opened() as person:
        hook = await person.queued("npm publish")
        await person.press("l")
        await person.sees("$ npm publish")
        await person.approves("a")
        assert (await person.decision(hook))[0] == "deny"
