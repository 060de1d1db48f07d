"""Asks and answers through the real server."""

import asyncio
import json

from bouncer.core.phone import pairing
from bouncer.core.phone.news import News
from bouncer.core.session.presence import Away
from bouncer.core.settings.phone import PhoneSettings
from bouncer.core.undo.service import UndoService
from tests.support.ntfy import labels_of
from tests.support.prompting import ASKS, prompting
from tests.support.waiting import eventually

SECRET = "ghp_" + "a1B2" * 9


async def asking(agent, command):
    use = agent.bash(command)
    assert await use.send() == ASKS
    return use


async def test_an_allow_is_saved_logged_and_withdrawn(world, paired):
    world.commit({"README": "x"})
    world.write({"notes/plan.txt": "only here"})
    async with paired() as (agent, app):
        assert agent.services.presence.has_phone
        use = await asking(agent, "rm -rf notes")
        message = await app.shows("$ rm -rf notes")
        assert message["title"] == "claude asks · project"
        rule, preview, promise, *_ = message["message"].splitlines()
        assert rule == "recursive-rm: Deletes a folder and everything in it."
        assert preview == (await agent.state.preview(use.ask)).headline + "."
        assert promise == "Can be undone."
        app.tap(message, "Allow")
        assert await use.decision() == "allow"
        assert await app.is_cleared()
        (record,) = await agent.records("type:call")
        assert (record["outcome"], record["decided_by"]) == ("allowed", "phone")
        assert record["snapshot"]
    secrets = [app.topic, *(button["body"] for button in message["actions"])]
    for file in set(world.folders.data.rglob("*")) - {world.folders.pairing}:
        assert not file.is_file() or not any(s.encode() in file.read_bytes() for s in secrets)


async def test_a_secret_of_this_call_or_of_an_earlier_one_is_not_sent(paired):
    async with paired() as (agent, app):
        assert await agent.bash("export TOKEN=Zq7vK2mXp9Lw").send() is None
        await asking(agent, "nice sshpass -p 'ab&cd' git push -f https://example.org/Zq7vK2mXp9Lw")
        await app.shows("nice sshpass -p '[masked]' git push -f https://example.org/[masked]")


async def test_a_token_answers_its_own_ask_once(paired):
    async with paired() as (agent, app):
        first = await asking(agent, "git push -f")
        spent = await app.shows("git push -f")
        app.tap(spent, "Deny")
        app.tap(spent, "Allow")
        assert await first.decision() == "deny"
        assert "The user denied this call." in first.reason
        await app.is_cleared()

        at_desk = await asking(agent, "git push -f")
        stale = await app.shows("git push -f")
        agent.controls.allow(at_desk.ask)
        assert await at_desk.decision() == "allow"
        await app.is_cleared()

        again, other = await asking(agent, "git push -f"), await asking(agent, "npm publish")
        live, last = await app.shows("git push -f"), await app.shows("npm publish")
        for message in (spent, stale, spent):
            app.tap(message, "Allow")
        deny = live["actions"][1]
        for forged in (f"allow {deny['body']}", deny["body"][:-1], again.ask.id, "allow", "{["):
            app.server.request("POST", deny["url"], content=forged).raise_for_status()
        app.tap(last, "Allow")  # the stream is in order, so all of the above has been heard
        assert await other.decision() == "allow"
        assert agent.state.waiting == [again.ask]


async def test_a_second_ask_about_one_call_needs_a_tap_of_its_own(world, paired, monkeypatch):
    def fail(*_):
        raise OSError("the disk is full")

    monkeypatch.setattr(UndoService, "_save", fail)
    world.write({"notes/plan.txt": "only here"})
    async with paired() as (agent, app):
        use = await asking(agent, "rm -rf notes")
        first = await app.shows("Can be undone.")
        app.tap(first, "Allow")
        second = await app.shows("If this runs, it cannot be undone")
        assert "Can be undone" not in second["message"]
        app.tap(first, "Allow")
        app.tap(second, "Deny")
        assert await use.decision() == "deny"


async def test_only_what_is_shown_whole_can_be_allowed(world, paired):
    await asyncio.to_thread(world.run, "terms", "block", "Zanzibar")
    calls = {
        f"git push -f https://{SECRET}@example.org/r": "part of it is masked",
        "git push -f zanzibar": "part of it is masked",
        "git push -f # \u202e\x1b[2J": "cannot be shown",
        "git push -f # " + "é" * 2040: "too long",
        "git push -f '" + '"' * 3900 + "'": "too long",
        "git push -f # " + "x" * 50_000: "too long",
        "sudo ls": "always-deny",
    }
    async with paired(config='[levels]\nprivilege = "ask"') as (agent, app):
        for command, why in calls.items():
            use = await asking(agent, command)
            message = await app.shows(why)
            assert labels_of(message) == ["Deny"]
            assert "attachment" not in message
            app.tap(message, "Deny")
            assert await use.decision() == "deny"
            await app.is_cleared()
        sent = json.dumps(app.events(), ensure_ascii=False).lower()
        assert not any(hidden in sent for hidden in (SECRET.lower(), "zanzibar", "\u202e"))

        whole = "git push -f # **[a](b)** \\n =?utf-8?b?aGk=?= " + "é" * 1800
        await asking(agent, whole)
        message = await app.shows(whole)
        assert labels_of(message) == ["Allow", "Deny"]
        assert "content_type" not in message


async def test_the_settings_are_followed_live(world, paired):
    async with paired("after = 0") as (agent, app):
        use = await asking(agent, "git push -f")
        assert labels_of(await app.shows("git push -f")) == []

        world.configure("[phone]\nafter = 0\nanswers = true\nrule_only = true")
        message = await app.shows("An agent asks")
        assert app.showing() == [message]
        assert message["message"].splitlines()[0] == "git-push-force"
        assert labels_of(message) == ["Deny"]
        assert not any(word in json.dumps(message) for word in ("push -f", "project", "claude"))

        world.configure("")
        await eventually(lambda: agent.state.phone is None)
        assert not agent.services.presence.has_phone
        assert app.showing() == []
        app.tap(message, "Deny")

        world.configure("[phone]\nafter = 0\nanswers = true")
        app.tap(await app.shows("git push -f"), "Allow")
        assert await use.decision() == "allow"

        world.folders.pairing.unlink()
        await eventually(lambda: agent.state.phone.words == "phone: not paired")
        assert not agent.services.presence.has_phone


async def test_an_ask_stays_at_the_desk_until_it_is_due_or_the_person_is_away(paired):
    async with paired("after = 3600", config="ask_timeout = 9000") as (agent, app):
        early = await asking(agent, "npm publish")
        agent.controls.allow(early.ask)
        await asking(agent, "git push -f")
        agent.controls.go_away(Away.HOLD)
        await app.shows("git push -f")
        agent.controls.go_away(Away.REFUSE)
        await app.shows("Nobody answered")
        assert await agent.bash("git reset --hard", session_id="s2").send() == "deny"
        assert labels_of(await app.shows("git reset --hard")) == []
        await eventually(lambda: len(app.showing()) == 2)
        assert "npm publish" not in json.dumps(app.events())


async def test_an_agent_that_waits_in_its_own_window_or_has_finished_is_reported(paired):
    async with paired("after = 0\nanswers = true\nfinished = true") as (agent, app):
        prompted = await agent.prompted(agent.bash("make docs"))
        app.tap(await app.shows("$ make docs"), "Allow")
        assert await prompted.decision() == "allow"
        await prompted.finish()

        question = agent.use("AskUserQuestion", {"questions": [{"question": "Which one?"}]})
        await question.send()
        assert labels_of(await app.shows("asked you a question")) == []
        await question.finish()
        await app.is_cleared()

        await agent.tell("Stop", last_assistant_message="The answer is 42.")
        await agent.tell("SessionEnd")
        await app.shows("claude has finished · project")
        await asking(agent, "git push -f")
        await app.shows("git push -f")
    (left,) = app.showing()  # a closing gate withdraws its asks
    assert "finished" in left["title"]
    assert not any(text in json.dumps(app.events()) for text in ("Which one", "answer is 42"))


async def test_a_gate_with_no_console_sends_nothing(world, ntfy):
    pairing.save(pairing.Pairing.new(ntfy.url), world.folders)
    config = 'no_console = "deny"\n[phone]\nafter = 0\nanswers = true'
    async with prompting(world, config, has_console=False) as agent:
        assert await agent.bash("git push -f").send() == "deny"
        assert not any("PhoneSwitch" in repr(task) for task in asyncio.all_tasks())


async def test_a_run_of_missed_calls_is_one_message_for_each_session(world):
    async with prompting(world) as agent:
        services = agent.services
        news = News(services.asks, services.missed, services.sessions, services.presence)
        agent.controls.go_away(Away.REFUSE)
        for number, session in enumerate(["s1", "s1", "s2", "s1"]):
            use = agent.bash(f"git push -f origin b{number}", session_id=session)
            await use.send()
            assert await use.decision() == "deny"
        assert [item.session.id for item in news.items(PhoneSettings())] == ["s1", "s2"]
        await agent.controls.dismiss_missed(agent.state.missed[0])
        assert [item.session.id for item in news.items(PhoneSettings())] == ["s2"]


async def test_an_ask_falls_due_with_half_of_its_time_left_at_the_latest(world):
    async with prompting(world, "ask_timeout = 500") as agent:
        services = agent.services
        news = News(services.asks, services.missed, services.sessions, services.presence)
        ask = (await asking(agent, "git push -f")).ask
        for after, due_at in [(200, 200), (3600, 250)]:
            earliest = ask.clock.waited
            seconds_to_go = news.items(PhoneSettings(after=after))[ask]
            assert earliest - 0.001 <= due_at - seconds_to_go <= ask.clock.waited + 0.001
        services.presence.has_let_one_lapse = True
        assert news.items(PhoneSettings())[ask] <= 0
