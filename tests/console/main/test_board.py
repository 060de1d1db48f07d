"""The board: what is selected, and that every key acts on that."""

from bouncer.console.render.board import ALL_SESSIONS, BoardItem
from bouncer.core.calls import Mode, Session
from bouncer.core.session.phone_status import PhoneStatus
from tests.support.model_server import ModelServer, held, says

PUBLISH = "npm publish"
CLEAN = "git clean -fdx"
FIRST, SECOND = Session("claude", "s1"), Session("claude", "s2")


def selected(person):
    return person.app.main.selection.item


async def test_keys_act_on_the_selected_row_whoever_spoke_last(opened, world):
    async with opened() as person:
        await person.agent_takes_turn("Mend the parser.", {"make one": {"one.md": "1\n"}})
        await person.sees("added   one.md")
        calls = {"make two": {"two.md": "2\n"}}
        await person.agent_takes_turn("Write the docs.", calls, session_id="s2")
        await person.reply(world.bash("ls src", session_id="s2", agent_type="Scout", agent_id="7"))
        await person.sees("└ Scout")
        assert selected(person) == BoardItem(FIRST)
        await person.press("u")
        await person.confirms("Takes back the turn “Mend the parser.”")
        assert [path.name for path in world.project.iterdir()] == ["two.md"]
        await person.press("u")
        await person.sees("This session has nothing left")
        await person.press("escape")

        await person.looks()
        await person.press("j", "Y")
        await person.sees("Y was ignored")
        await person.approves("Y")
        await person.sees("● this session")
        await person.approves("y")
        await person.until(lambda: person.gate.modes.in_yolo == [SECOND])
        await person.press("right")
        await person.sees("History · Scout of project · Write the docs.")
        assert len(person.app.main.panes.history.items) == 1

        await person.clicks("All sessions")
        for text in ("History · all sessions", "project · Mend", "YOLO: 1 session"):
            await person.sees(text)
        await person.press("f")
        await person.sees("Select a session")
        await person.approves("Y")
        await person.sees("● all sessions")
        await person.press("escape", "tab")
        await person.sees("YOLO: this session")
        await person.press("f")
        await person.sees("claude runs in ~/project, outside tmux.")
        await person.press("k")
        assert (selected(person), person.app.session_in_view) == (ALL_SESSIONS, None)

        await person.reply(world.event("SessionEnd"))
        await person.press("j")
        await person.approves("A")
        await person.sees("That session has ended")
        await person.press("left")
        await person.approves("A")
        await person.sees("Judge setup")
        assert person.gate.modes.for_all is Mode.NORMAL


async def test_a_call_takes_the_selection_but_never_from_another_call(opened, world):
    async with opened() as person:
        await person.reply(world.event("UserPromptSubmit", prompt="Mend the parser."))
        await person.sees("Mend the parser.")
        await person.queued(PUBLISH, session_id="s2")
        await person.queued(CLEAN, session_id="s3")
        assert (selected(person), person.in_view()) == (BoardItem(SECOND), PUBLISH)

        await person.press("left")
        await person.sees("2 calls wait for you")
        await person.approves("a")
        assert (selected(person), person.in_view()) == (BoardItem(FIRST), None)
        await person.looks()
        await person.press("escape", "escape", "a")
        assert person.in_view() == PUBLISH
        assert await person.waiting() == [PUBLISH, CLEAN]

        await person.press("left")
        hook = await person.queued("git stash drop", session_id="s3")
        assert person.in_view() == "git stash drop"
        await person.approves("a")
        assert (await person.decision(hook))[0] == "allow"
        await person.until(lambda: person.in_view() == PUBLISH)


async def test_holding_a_call_and_being_away(opened, world):
    async with opened() as person:
        hook = await person.queued(PUBLISH)
        (ask,) = person.gate.asks.waiting
        await person.approves("h")
        await person.sees("· held")
        await person.press("a", "h")
        await person.sees_no("· held")

        await person.press("z", "h")
        await person.sees("You are away: every ask is held")
        assert ask.clock.is_stopped
        await person.approves("a")
        await person.sees("That key did nothing else")
        await person.press("a")
        assert await person.waiting() == [PUBLISH]
        assert not ask.clock.is_stopped

        await person.press("z", "b")
        assert (person.app.screen, person.app.state.away) == (person.app.main, None)
        await person.press("z", "r")
        assert (await person.decision(hook))[0] == "deny"
        assert (await person.decision(world.bash(CLEAN)))[0] == "deny"
        await person.sees("bouncer  2 missed")
        await person.press("q")
        await person.sees("2 missed. Press w")
        assert "all quiet" not in person.screen()


async def test_a_new_console_shows_the_day_and_rings_once_for_a_question(
    opened, world, monkeypatch
):
    world.event("UserPromptSubmit", prompt="Mend the parser.").reply()
    async with opened(size=(60, 16)) as person:
        bells = []
        person.app.bell = lambda: bells.append(1)
        for text in ("Mend the parser.", "1 working", "all quiet"):
            await person.sees(text)
        question = {"tool_name": "AskUserQuestion", "tool_input": {}, "tool_use_id": "q"}
        await person.reply(world.event("PreToolUse", **question))
        for text in ("1 agent needs you", "asked you a question", "f focus"):
            await person.sees(text)
        assert "all quiet" not in person.screen()
        phone = PhoneStatus("phone: reconnecting", is_problem=True)
        monkeypatch.setattr(type(person.app.state), "phone", phone)
        await person.reply(world.bash("ls", session_id="s2"))
        await person.sees("phone: reconnecting")
        await person.reply(world.event("PostToolUse", **question))
        await person.sees("all quiet")
        assert bells == [1]


async def test_esc_goes_to_the_agent_that_it_was_offered_for_and_denies_no_new_call(opened, world):
    with ModelServer() as server:
        server.script["a"] = [reply := held(says("ask"))]
        world.configure(server.config("a"))
        async with opened(mode=Mode.AUTO) as person:
            await person.reply(world.bash("ls", session_id="other"))
            await person.sees("calls: 1")
            question = {"tool_name": "AskUserQuestion", "tool_input": {}}
            await person.reply(world.event("PreToolUse", **question))
            world.bash("git clean -fdx", session_id="judged")
            await person.until(lambda: person.gate.asks.waiting)
            await person.sees("needs you. Press Esc.")
            await person.press("escape")
            assert (person.app.main.session.id, person.app.main.ask) == ("s1", None)
            reply.released.set()
            await person.sees("$ git clean -fdx")
            await person.press("escape")
            await person.sees("Esc was ignored")
            assert await person.waiting() == ["git clean -fdx"]


async def test_a_session_that_died_at_its_question_can_be_marked_as_ended(opened, world):
    async with opened() as person:
        await person.reply(world.bash("ls", session_id="other"))
        await person.sees("calls: 1")
        await person.reply(world.event("PreToolUse", tool_name="AskUserQuestion", tool_input={}))
        await person.sees("needs you. Press Esc.")
        await person.press("escape", "X")
        await person.sees("X was ignored")
        await person.approves("X")
        await person.sees("all quiet")
        await person.sees("ended <1m")
