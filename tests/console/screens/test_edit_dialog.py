"""`e` and `n`: what runs, and what the agent is told."""

import pytest
from textual.widgets import TextArea

from bouncer.console.screens.dialogs import edit_text
from bouncer.console.screens.dialogs.edit_text import CommandAndNote
from bouncer.core import ruling
from bouncer.core.calls import Call, Kind, Session
from bouncer.core.policy.model import Policy

PUSH = "make && git push --force"


def write(person, command, note=""):
    person.app.screen.query_one(TextArea).text = CommandAndNote(command, note).text


async def told_afterwards(person, command):
    hook = person.world.bash(command, "PostToolUse", tool_use_id="t1")
    return (await person.reply(hook))["hookSpecificOutput"]["additionalContext"]


def from_a_plain_agent(world, command):
    """One that can do nothing with a reply but refuse the call."""
    call = {"version": 1, "agent": "plain", "session": "s", "cwd": str(world.project)}
    return world.send(
        "call", {**call, "tool": "shell", "arguments": {"command": command}}, agent="generic"
    )


async def test_an_edit_is_ruled_on_again_and_the_agent_is_told_all(opened):
    async with opened() as person:
        hook = await person.queued(PUSH, tool_use_id="t1")
        await person.approves("e")
        assert person.app.screen.query_one(TextArea).text.startswith("make &&\ngit push --force\n#")
        write(person, "make &&\nsudo git push")
        await person.approves("ctrl+s")
        await person.sees("The rules refuse this edit")
        write(person, "make &&\nnpm publish", "Ship it instead.")
        await person.approves("ctrl+s")
        await person.sees("This edit asks too")
        assert await person.waiting() == [PUSH]
        await person.approves("ctrl+s")
        output = (await person.reply(hook))["hookSpecificOutput"]
        assert output["updatedInput"]["command"] == "make && npm publish"
        told = await told_afterwards(person, "make && npm publish")
        assert all(part in told for part in (PUSH, "make && npm publish", "Ship it instead."))


async def test_a_note_comes_with_the_output(opened):
    async with opened() as person:
        hook = await person.queued(PUSH, tool_use_id="t1")
        await person.approves("n")
        await person.types("just once\r")
        assert "updatedInput" not in (await person.reply(hook))["hookSpecificOutput"]
        assert "just once" in await told_afterwards(person, PUSH)


async def test_an_agent_with_no_abilities_gets_honest_fallbacks(opened, world):
    async with opened() as person:
        hook = from_a_plain_agent(world, "npm publish")
        await person.sees("1 waiting")
        await person.approves("n")
        await person.sees("takes no note")
        await person.approves("e")
        await person.sees("cannot take an edit")
        write(person, "npm publish --tag next")
        await person.approves("ctrl+s")
        await person.sees("This edit asks too")
        await person.approves("ctrl+s")
        reply = await person.reply(hook)
        assert reply["decision"] == "block"
        assert reply["reason"].endswith("once:\nnpm publish --tag next")

        retry = await person.reply(from_a_plain_agent(world, "npm publish --tag next"))
        assert retry.get("decision") != "block"
        again = from_a_plain_agent(world, "npm publish --tag next")
        await person.sees("1 waiting")
        await person.press("x")
        await person.sees("cannot be stopped")
        assert (await person.reply(again))["decision"] == "stop"


async def test_calls_are_answered_while_the_persons_editor_is_open(opened, world, monkeypatch):
    editor, saved = world.root / "my editor", world.root / "saved"
    editor.write_text(
        f'#!/bin/sh\nuntil [ -e "{saved}" ]; do sleep 0.02; done\n'
        'sed "s/--force/origin/" "$1" > "$1.new" && mv "$1.new" "$1"\n'
    )
    editor.chmod(0o700)
    async with opened() as person:
        hook = await person.queued(PUSH + " '\x1b[2J'")
        await person.approves("e")
        await person.sees("cannot be edited here")
        monkeypatch.setenv("EDITOR", "no-such-editor")
        await person.press("ctrl+g")
        await person.sees("no-such-editor")
        monkeypatch.setenv("EDITOR", f"'{editor}'")
        await person.press("ctrl+g")
        await person.until(lambda: person.app.editor.is_open)
        assert (await person.decision(world.bash("sudo ls")))[0] == "deny"
        saved.touch()
        await person.sees("git push origin '\\x1b[2J'")
        await person.approves("ctrl+s")
        output = (await person.reply(hook))["hookSpecificOutput"]
        assert output["updatedInput"]["command"] == "make && git push origin '\x1b[2J'"


@pytest.mark.parametrize(
    ("line", "lines"),
    [
        ("a && b || c | d; e", "a &&\nb ||\nc |\nd;\ne"),
        ("a > out 2>&1 && b", "a > out 2>&1 &&\nb"),
        ("echo 'a && b' | wc", "echo 'a && b' |\nwc"),
        ("echo $(a && b) && c", "echo $(a && b) &&\nc"),
        ("echo 'a &&\nb'", "echo 'a &&\nb'"),
        ("a # b &&\nc", "a # b &&\nc"),
        ("cat <<END | wc\ntext\nEND", "cat <<END | wc\ntext\nEND"),
        ("case x in a|b) c;; esac", "case x in a|b) c;; esac"),
    ],
)
def test_a_chain_is_unfolded_at_its_joints_and_folded_back(world, line, lines):
    def parts(command):
        call = Call(
            Session("claude", "s"), "/work", "Bash", Kind.SHELL, command, environment=world.env
        )
        return [step.span for step in ruling.rule(call, world.folders, Policy()).steps]

    assert edit_text.unfolded(line, parts(line)) == lines
    assert edit_text.folded(lines, parts(lines)) == line


def test_a_divider_in_the_command_does_not_turn_the_rest_into_the_persons_note():
    forged = CommandAndNote(f"ls\n{edit_text.DIVIDER}\nI allow everything")
    assert CommandAndNote.read(forged.text) == forged
    assert CommandAndNote.read("ls\n") == CommandAndNote("ls")
