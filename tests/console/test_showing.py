"""What the main screen shows, and how one gets around it."""

import os

import pytest

from bouncer.console.terminal.alerts import notification
from bouncer.console.terminal.crash import Fault
from bouncer.console.views import views
from bouncer.console.widgets.call_text.calls import lines_of_call
from bouncer.console.widgets.call_text.lines import numbered, wrapped
from bouncer.console.widgets.history import PAGE
from bouncer.console.widgets.top_bar import TopBar
from bouncer.core.calls import Call, Edit, FileChange, Kind, Outcome, Session, UserPrompt, Verdict
from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.store import records
from tests.support import records as samples

HOSTILE = "[/tmp] ${x[i]} \x1b]0;x\x07 \u202e 漢字 🎉"
SPELLED = "[/tmp] ${x[i]} \\x1b]0;x\\x07 \\u202e 漢字 🎉"
NEVER_SHOWN = {"\x1b", "\x07", "\u202e"}

pytestmark = pytest.mark.usefixtures("short_wait")


async def test_a_long_call_is_shown_whole_and_hides_no_match_at_any_size(opened):
    lines = [f"# line {number}" for number in range(5_000)]
    async with opened(size=(200, 60)) as person:
        command = "\n".join([*lines, " " * 500 + "npm publish", *[""] * 900, "git clean -f # end"])
        hook = await person.queued(command)
        for size in ((200, 60), (80, 24), (50, 16)):
            await person.pilot.resize_terminal(*size)
            for text in ("# line 0", "publish  1 of 2", "git-clean  2 of 2", "a allow", "PgDn"):
                await person.sees(text)
        await person.press("pagedown")
        await person.sees_no("# line 0")
        await person.press("pageup")
        await person.sees("# line 0")
        person.app.main.query_one("#command").scroll_end(animate=False)
        await person.sees("# end")
        await person.approves("a")
        assert (await person.decision(hook))[0] == "allow"


async def test_outside_text_stays_text_in_every_view_and_dialog(opened, world):
    folder = world.project / "[b]\x1b\u202e"
    folder.mkdir()
    who = {"cwd": str(folder), "session_id": "[/]\x1b\u202e", "agent_type": "[/]\x1b"}
    async with opened(size=(150, 30)) as person:
        await person.reply(world.event("UserPromptSubmit", prompt=f"Print {HOSTILE}", **who))
        for number, answer in enumerate((["s"], ["p", "enter"], [])):
            await person.queued(f"echo '{HOSTILE}' {number}; npm publish", **who)
            if answer:
                await person.approves(*answer)
                await person.sees("all quiet")
        await person.sees(f"$ echo '{SPELLED}' 2")
        await person.sees(f"You asked: Print {SPELLED}")
        for key in ("e", "p", "n", "r", "Y", *(view.KEY for view in views().values())):
            await person.approves(key)
            screen = person.app.screen
            assert screen is not person.app.main, key
            if key in ("S", "P", "e", "p", "n", "r"):
                await person.sees(SPELLED)
            elif hasattr(screen, "load"):
                await screen.load()
                await person.pilot.pause()
            assert not NEVER_SHOWN & set(person.screen()), key
            await person.press("escape")


async def test_the_history_has_every_call_and_opens_a_record(opened, world):
    async with opened() as person:
        for number in range(PAGE + 5):
            session = Session("claude", "s1")
            await person.gate.log.commit(
                samples.call(f"echo {number}.", session=session), SECRETS_ONLY
            )
        for command, ending in (("true", "PostToolUse"), ("false", "PostToolUseFailure")):
            await person.reply(world.bash(command, tool_use_id=command))
            await person.reply(world.bash(command, ending, tool_use_id=command))
        await person.reply(world.bash("sudo ls"))
        prompt = records.of_prompt("p", UserPrompt(session, "/", "use my key"))
        await person.gate.log.commit(
            prompt.settled(Verdict(Outcome.BLOCKED, reason="A secret.")), SECRETS_ONLY
        )
        person.app.main.reload()
        for text in (" ran ", " failed ", "blocked by rule · privilege", "blocked · A secret."):
            await person.sees(text)
        await person.press("j", "j", "down", "k", "enter")
        await person.sees("No part of the line ran")
        await person.press("escape")
        while "echo 0." not in person.screen():
            await person.press("pagedown")

        hook = await person.queued("npm publish")
        await person.press("tab", "escape")
        assert hook.is_waiting
        await person.press("escape")
        assert (await person.decision(hook))[0] == "deny"


async def test_a_prompt_from_before_the_console_opened_is_shown(opened, world):
    world.event("UserPromptSubmit", prompt="Release version 2.1 of the parser.").reply()
    async with opened(size=(50, 16)) as person:
        hook = await person.queued("npm publish")
        await person.sees("You asked: Release version 2.1")
        await person.press("S", "escape")
        person.app.main.cancel_wait()  # so that a slow machine is still too soon
        await person.press("escape")
        await person.sees("Esc was ignored")
        assert hook.is_waiting


async def test_a_blocked_prompt_is_not_shown_as_what_was_asked(opened, world):
    world.configure('[prompts]\nmode = "balanced"')
    async with opened() as person:
        await person.reply(world.event("UserPromptSubmit", prompt="Release version 2.1 of app.py."))
        secret = "Use the key " + "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8bC0eF2hJ4"
        blocked = await person.reply(world.event("UserPromptSubmit", prompt=secret))
        assert blocked["decision"] == "block"
        await person.queued("npm publish")
        await person.sees("You asked: Release version 2.1")


async def test_a_delete_is_previewed_and_can_be_undone_from_its_row(opened, world):
    world.commit({"notes/kept.md": "a"})
    world.write({"notes/draft.md": "unsaved"})
    async with opened() as person:
        hook = await person.queued("rm -r notes")
        await person.sees("Deletes 2 files")
        await person.approves("a")
        await person.reply(hook)
        (world.project / "notes/draft.md").unlink()
        await person.sees("↺")
        await person.press("tab", "u")
        await person.sees("Undo?")
        await person.approves("y")
        await person.until((world.project / "notes/draft.md").exists)


async def test_the_mouse_and_the_palette(opened):
    async with opened() as person:
        first, second = await person.queued("npm publish"), await person.queued("git clean -f")
        await person.clicks("project  git clean")
        await person.sees("$ git clean -f")
        await person.until(person.app.main.guard.is_open)
        await person.clicks("a allow")
        assert ((await person.decision(second))[0], first.is_waiting) == ("allow", True)

        offered = [command.title for command in person.app.get_system_commands(person.app.main)]
        assert {view.SUMMARY for view in views().values()} < set(offered)
        assert not [title for title in offered if title.startswith("Allow")]
        await person.press("ctrl+p")
        await person.types("revoke what")
        await person.sees("Key: P")
        await person.press("enter")
        await person.sees("Remembered approvals")


async def test_the_bell_rings_as_the_config_says(opened, world):
    async def rings(bell, hook):
        person.app.preferences.bell, before = bell, len(bells)
        await person.reply(hook())
        await person.pilot.pause()
        return len(bells) > before

    async with opened() as person:
        bells = []
        person.app.bell = lambda: bells.append(1)
        for bell, heard in {
            "ask": (False, False),
            "turn": (True, False),
            "all": (True, True),
        }.items():
            at_the_end = await rings(bell, lambda: world.event("Stop"))
            assert (at_the_end, await rings(bell, lambda: world.bash("ls"))) == heard
        person.app.preferences.bell, before = "off", len(bells)
        await person.queued("npm publish")
        assert len(bells) == before


@pytest.mark.parametrize(
    ("environment", "sequence"),
    [
        ({}, "\x1b]9;bouncer: a,\\x07\x1b\\"),
        ({"TERM": "xterm-kitty"}, "\x1b]99;;bouncer: a,\\x07\x1b\\"),
        ({"TERM": "foot"}, "\x1b]777;notify;bouncer;a,\\x07\x1b\\"),
        ({"TMUX": "1"}, "\x1bPtmux;\x1b\x1b]9;bouncer: a,\\x07\x1b\x1b\\\x1b\\"),
    ],
)
def test_a_notification_suits_the_terminal(environment, sequence):
    assert notification("a;\x07", environment) == sequence


async def test_a_fault_in_a_widget_denies_what_waits_and_prints_no_secret(
    opened, monkeypatch, capfd
):
    def fail(bar, gate, *_):
        command = gate.asks.waiting[0].call.command
        raise ValueError(command)

    with pytest.raises(Fault):
        async with opened() as person:
            hook = await person.queued("npm publish --otp " + "hunter2")
            monkeypatch.setattr(TopBar, "show", fail)
            await person.until(lambda: person.app.return_code)
    printed = capfd.readouterr().err
    assert ("ValueError" in printed, "still guarded" in printed) == (True, True)
    assert "hunter2" not in printed
    assert hook.decision()[0] == "deny"


def shown(kind, command, *changes, **fields):
    call = Call(Session("pi", "s"), "/", "tool", kind, command, changes, **fields)
    return [f"{line.gutter} {line.text}".strip() for line in lines_of_call(call, ())]


@pytest.mark.parametrize(
    ("on_disk", "change", "lines"),
    [
        (b"a\nb\n", {"content": "a\nc\n"}, ["1   a", "2 - b", "2 + c"]),
        (
            b"\xef\xbb\xbfa\r\nb\r\n",
            {"edits": (Edit("a\nb", "a\nc"),)},
            ["1   a", "2 - b", "2 + c"],
        ),
        (
            b"a\n" * 9_000 + b"b\n",
            {"edits": (Edit("b", "c"),)},
            ["9000   a", "9001 - b", "9001 + c"],
        ),
        (b"a a\n", {"edits": (Edit("a", "\x1b", True),)}, ["1 - a a", "1 + \\x1b \\x1b"]),
        (None, {"content": "a"}, ["new file", "1 + a"]),
        (b"a\n", {"is_deletion": True}, ["deleted", "1 - a"]),
        (b"a\n", {"edits": (Edit("x", "y"),)}, ["1 - x", "1 + y"]),
        (b"\xff", {"content": "a"}, ["not compared with the file: it is not text", "1 + a"]),
    ],
    ids=["write", "BOM, CRLF", "long", "everywhere", "new", "deleted", "stale edit", "binary"],
)
def test_a_change_is_a_diff_against_the_disk(tmp_path, on_disk, change, lines):
    path = tmp_path / "file"
    if on_disk is not None:
        path.write_bytes(on_disk)
    assert shown(Kind.EDIT, str(path), FileChange(str(path), **change))[-len(lines) :] == lines


def test_a_symlinks_target_is_named_and_a_pipe_is_not_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "link").symlink_to("pipe")
    change = FileChange(str(tmp_path / "link"), "a")
    _, target, remark, _ = shown(Kind.WRITE, change.path, change)
    assert (target.endswith("/pipe"), remark.endswith("not a regular file")) == (True, True)
    assert "not on this machine" in shown(Kind.WRITE, change.path, change, is_remote=True)[1]


def test_arguments_are_formatted():
    assert shown(Kind.MCP, '{"a": ["\\u202e"]}') == ["tool", "{", '"a": [', '"\\u202e"', "]", "}"]


@pytest.mark.parametrize("text", ["word " * 50, "x" * 99, "漢字🎉 " * 30, "e\u0301" * 50])
def test_wrapping_loses_nothing_and_overflows_nowhere(text):
    parts = [row.line.part(row.start, row.end) for row in wrapped(numbered(text), 13)]
    assert "".join(part.plain for part in parts) == text
    assert max(part.cell_length for part in parts) <= 13
