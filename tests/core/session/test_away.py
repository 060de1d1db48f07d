"""Holding a call, being away, and what was missed. No call here is run."""

import time

import pytest
import time_machine

from bouncer.core.calls import Mode
from bouncer.core.errors import Problem
from bouncer.core.gate.gate import Gate
from bouncer.core.redaction.term_store import TermStore
from bouncer.core.redaction.terms import TermStatus
from bouncer.core.session.presence import Away
from bouncer.core.session.retries import RETRY_SECONDS
from bouncer.core.session.stakes import Stakes
from tests.support.prompting import ASKS, prompting

TOKEN = "ghp_" + "a1B2" * 9
BRIEF = "ask_timeout = 0.05"


async def missed(use):
    decision = await use.send()
    assert (await use.decision() if decision == ASKS else decision) == "deny"
    return use


async def allow_latest(agent):
    *_, (call, record) = (await agent.state.missed_records()).items()
    ask, is_whole = await agent.state.missed_ask(call, record)
    stakes = Stakes(record.details.get("reach", []))
    if is_whole:
        stakes = (await agent.state.preview(ask)).stakes
    return await agent.controls.allow_missed(call, ask, stakes)


async def test_a_retry_that_would_hit_something_else_asks_again(world):
    async def missed_in(agent, profile):
        agent.variables = {"AWS_PROFILE": profile}
        return await agent.bash("aws s3 rb s3://shop --force").send()

    async with prompting(world, has_console=False, name="codex") as agent:
        assert await missed_in(agent, "dev") == "deny"
        await allow_latest(agent)
        assert await missed_in(agent, "prod") == "deny"
    for profile, decision in [
        ("dev", "deny"),
        ("dev", None),
    ]:  # each by a gate that did not miss it
        async with prompting(world, has_console=False, name="codex") as agent:
            await allow_latest(agent)
            assert await missed_in(agent, profile) == decision


@pytest.mark.parametrize(
    ("command", "git", "files", "decision"),
    [
        ("npm publish", ["switch", "-q", "main"], {}, ASKS),
        ("git push -f origin HEAD", ["update-ref", "-d", "refs/remotes/origin/topic"], {}, ASKS),
        ("git reset --hard", ["status"], {"b": "later work"}, ASKS),
        ("git reset --hard", ["status"], {"a": "work that came later"}, ASKS),
        ("git reset --hard", ["status"], {"a": "work that was shown"[::-1]}, ASKS),
        ("git reset --hard", ["status"], {"untracked": "later work"}, "allow"),
        ("git reset --hard", ["commit", "-qam", "Keep"], {}, "allow"),
    ],
)
async def test_a_retry_is_held_to_its_branch_and_its_losses(world, command, git, files, decision):
    world.commit({"a": "a", "b": "b"})
    world.git("remote", "add", "origin", str(world.root / "remote.git"))
    world.git("switch", "-qc", "topic")
    world.git("update-ref", "refs/remotes/origin/topic", "HEAD")
    world.write({"a": "work that was shown"})
    async with prompting(world) as agent:
        agent.controls.go_away(Away.REFUSE)
        await missed(agent.bash(command))
        agent.controls.note_key()
        await allow_latest(agent)
        world.git(*git)
        world.write(files)
        assert await agent.bash(command).send() == decision


async def test_a_call_is_allowed_only_on_the_branch_that_it_was_missed_on(world):
    world.commit({"a": "a"})
    world.git("switch", "-qc", "acme-billing")
    TermStore.for_all(world.folders).put("acme", TermStatus.BLOCKED)  # so the log cannot name it
    async with prompting(world) as agent:
        agent.controls.go_away(Away.REFUSE)
        await missed(agent.bash("git clean -fd"))
    world.git("switch", "-q", "main")
    async with prompting(world) as agent:
        with pytest.raises(Problem, match="missed on another branch"):
            await allow_latest(agent)
        world.git("switch", "-q", "acme-billing")
        await allow_latest(agent)
        assert await agent.bash("git clean -fd").send() == "allow"


async def test_a_call_with_no_preview_is_held_to_the_branch_that_it_was_missed_on(world):
    command = f"npm publish --token {TOKEN}"
    world.commit({"a": "a"})
    async with prompting(world) as agent:
        agent.controls.go_away(Away.REFUSE)
        await missed(agent.bash(command))
    world.git("switch", "-qc", "topic")
    async with prompting(world) as agent:
        agent.controls.note_key()
        assert await agent.bash(command).send() == ASKS
        with pytest.raises(Problem, match="would do something else"):
            await allow_latest(agent)


@pytest.mark.parametrize(
    ("moved", "decision"), [("project", "allow"), ("project/.claude/worktrees/x", ASKS)]
)
async def test_a_retry_is_held_to_the_commit_of_its_own_work_tree(world, moved, decision):
    world.commit({"a": "a"})
    world.commit({"a": "b"})
    tree = str(world.project / ".claude/worktrees/x")
    world.git("worktree", "add", "-q", "--detach", tree)
    async with prompting(world) as agent:
        await agent.tell("SessionStart", source="startup")
        agent.controls.go_away(Away.REFUSE)
        await missed(agent.bash("npm publish", cwd=tree))
        agent.controls.note_key()
        await allow_latest(agent)
        world.git("-C", str(world.home / moved), "switch", "-q", "--detach", "HEAD~")
        assert await agent.bash("npm publish", cwd=tree).send() == decision


async def test_the_agents_own_prompt_may_be_retried_on_a_branch(world):
    world.commit({"a": "a"})
    async with prompting(world) as agent:
        agent.controls.go_away(Away.REFUSE)
        use = agent.bash("make")
        assert [await use.send(), await use.prompt()] == [None, "deny"]
        agent.controls.note_key()
        await allow_latest(agent)
        assert await agent.bash("make").send() == "allow"


@pytest.mark.parametrize(("text", "decision"), [("shown", "allow"), ("later", ASKS)])
async def test_a_retry_is_held_to_the_staged_work_that_was_shown(world, text, decision):
    def stage_only(text):
        world.write({"a": text})
        world.git("add", "a")
        (world.project / "a").unlink()

    world.commit({"a": "a"})
    stage_only("shown")
    async with prompting(world) as agent:
        agent.controls.go_away(Away.REFUSE)
        await missed(agent.bash("git reset --hard"))
        agent.controls.note_key()
        await allow_latest(agent)
        stage_only(text)
        assert await agent.bash("git reset --hard").send() == decision


async def test_a_retry_that_is_edited_is_dealt_with(world):
    async with prompting(world) as agent:
        agent.controls.go_away(Away.REFUSE)
        await missed(agent.bash("git push -f"))
        agent.controls.note_key()
        again = agent.bash("git push -f")
        assert await again.send() == ASKS
        await agent.controls.allow_edited(again.ask, "git push", "")
        assert (await again.decision(), agent.state.missed) == ("allow", [])


async def test_a_call_that_may_leave_the_sandbox_is_shown_so_by_the_next_gate(world):
    escalated = {"sandbox_permissions": "require_escalated"}
    async with prompting(world, has_console=False, name="codex") as agent:
        await missed(agent.in_codex("git push -f", escalated))
    async with prompting(world, name="codex") as agent:
        (record,) = (await agent.state.missed_records()).values()
        assert record.call.leaves_sandbox
        await allow_latest(agent)
        assert await agent.in_codex("git push -f", escalated).send() is None


async def test_a_retry_that_waits_already_is_released_and_no_other_is_left(world):
    async with prompting(world, BRIEF) as agent:
        await missed(agent.bash("git push -f"))
        world.configure("")
        agent.controls.note_key()
        twin = agent.bash("git push -f")
        assert await twin.send() == ASKS
        assert await allow_latest(agent)
        assert (await twin.decision(), await twin.finish()) == ("allow", "")
        assert await agent.bash("git push -f").send() == ASKS


async def test_a_call_that_runs_after_all_is_no_longer_missed(world):
    async with prompting(world) as agent:
        agent.controls.go_away(Away.REFUSE)
        refused, again = agent.bash("./migrate"), agent.bash("./migrate")
        await refused.send()
        await refused.prompt()
        assert (await refused.decision(), len(agent.state.missed)) == ("deny", 1)
        await again.send()
        assert len(agent.state.missed) == 1
        await again.finish()
        assert agent.state.missed == []


async def test_a_retry_passes_only_what_the_person_was_shown(world):
    script = {"file_path": str(world.project / "ship.sh"), "content": "git push -f"}
    edit = {"file_path": str(world.home / ".bashrc"), "old_string": "a", "new_string": "b"}
    async with prompting(world, BRIEF) as agent:
        await agent.use("Write", script).send()
        world.write({"ship.sh": "git push -f"})
        for use in (agent.bash("sh ship.sh"), agent.bash("npm publish"), agent.use("Edit", edit)):
            await missed(use)
            await allow_latest(agent)
        world.configure("")
        world.write({"ship.sh": "git push -f; git clean -fdx"})
        unsandboxed = {"command": "npm publish", "dangerouslyDisableSandbox": True}
        changed = [
            agent.bash("sh ship.sh"),
            agent.use("Bash", unsandboxed),
            agent.use("Edit", edit | {"old_string": "c"}),
        ]
        assert [await use.send() for use in changed] == [ASKS] * 3
        assert await agent.use("Edit", edit).send() == "allow"


async def test_a_missed_call_outlives_its_gate_and_may_be_retried_once(world):
    line = f"git push -f https://{TOKEN}@example.org/r"
    async with prompting(world, BRIEF) as agent:
        for each in (line, line, "git push -f origin"):
            use = await missed(agent.bash(each))
        assert "Do not go on with steps that depend on it." in use.reason
        assert agent.state.board()[0].missed == 2
    async with prompting(world) as agent:
        first, second = (await agent.state.missed_records()).items()
        ask, is_whole = await agent.state.missed_ask(*first)
        assert (ask.matches[0].rule, is_whole) == ("git-push-force", False)
        assert (await agent.state.missed_ask(*second))[1]
        await agent.controls.allow_missed(first[0], ask, Stakes())
        await agent.controls.dismiss_missed(second[0])
    async with prompting(world) as agent:
        assert agent.state.missed == []
        await agent.tell("SessionStart", source="startup")
        note = await agent.tell("UserPromptSubmit", prompt="Go on")
        assert "you may retry" in note and "git push -f https://" in note and TOKEN not in note
        assert await agent.bash("ls").finish() == ""
        others = [agent.bash(line.replace("a1", "b1")), agent.bash(line, session_id="s2")]
        assert [await use.send() for use in others] == [ASKS, ASKS]
        assert [await agent.bash(line).send() for _ in range(2)] == ["allow", ASKS]


async def test_a_retry_is_told_with_a_refusal_and_lapses_after_a_day(world):
    async with prompting(world, has_console=False, name="codex") as agent:
        await missed(agent.bash("git push -f"))
        await allow_latest(agent)
        assert "you may retry" in (await missed(agent.bash("sudo ls"))).reason
        assert agent.state.missed == []
        with time_machine.travel(time.time() + RETRY_SECONDS + 1):
            await missed(agent.bash("git push -f"))


async def test_a_missed_call_is_dealt_with_once_its_retry_is_answered(world):
    async with prompting(world, BRIEF) as agent:
        await missed(agent.bash("git push -f"))
        world.configure("")
        again = agent.bash("git push -f")
        assert await again.send() == ASKS
        agent.controls.deny(again.ask)
        await again.decision()
        assert agent.state.missed == []


async def test_after_a_time_out_asks_wait_briefly_until_a_key_is_pressed(world):
    async with prompting(world, BRIEF) as agent:
        await missed(agent.bash("git push -f"))
        world.configure("ask_timeout = 3000")
        later = agent.bash("git reset --hard")
        assert (await later.send(), later.ask.clock.length) == (ASKS, 15)
        agent.services.presence.has_phone = True
        reachable = agent.bash("git clean -fd")
        assert await reachable.send() == ASKS
        agent.controls.note_key()
        assert min(use.ask.clock.seconds_left for use in (later, reachable)) > 500


async def test_a_held_call_outlasts_its_time_out_and_then_gets_it_afresh(world):
    async with prompting(world, BRIEF) as agent:
        agent.controls.go_away(Away.HOLD)
        held, other = agent.bash("git push -f"), agent.bash("git reset --hard")
        assert [await held.send(), await other.send()] == [ASKS, ASKS]
        assert 500 < other.ask.clock.seconds_left < 600, "it ends within the agent's deadline"
        agent.controls.toggle_hold(held.ask)
        agent.controls.note_key()
        assert await other.decision() == "deny"
        assert agent.state.waiting == [held.ask] and held.ask.clock.is_stopped
        agent.controls.toggle_hold(held.ask)
        assert await held.decision() == "deny"


async def test_while_away_asks_and_the_agents_own_prompts_can_be_refused_at_once(world):
    async with prompting(world) as agent:
        waiting, own = agent.bash("git push -f"), agent.bash("make")
        assert await waiting.send() == ASKS
        agent.controls.go_away(Away.REFUSE)
        assert await waiting.decision() == "deny"
        assert "they are away" in waiting.reason
        await own.send()
        decision = await own.prompt()
        assert (await own.decision() if decision == ASKS else decision) == "deny"
        assert [record["decided_by"] for record in await agent.records("type:call")] == ["away"] * 2
        agent.controls.note_key()
        assert agent.state.away is None
        await allow_latest(agent)
        assert [await agent.bash("make").send() for _ in range(2)] == ["allow", None]


async def test_the_account_covers_only_the_absence(world):
    async with prompting(world) as agent:

        async def work(name):
            await agent.bash("sudo ls").send()
            await agent.bash("git push -f").send()
            await agent.bash("make").send()
            await agent.write(name).finish()
            await agent.tell("Stop")

        await Gate(agent.services).switch_mode(None, Mode.YOLO, "a test")
        await work("before")
        agent.controls.go_away(Away.REFUSE)
        await work("a")
        await work("a")
        await agent.tell("SessionEnd")
        agent.controls.note_key()
    async with prompting(world) as agent:
        agent.controls.note_key()
        with time_machine.travel(time.time() + 7 * 3600):
            assert agent.state.board() == []
        absence = await agent.state.absence()
        assert (absence.turns, absence.files) == (2, 1)
        groups = [(g.by, g.calls, g.latest[0].command) for g in absence.refused + absence.passed]
        assert groups == [("rule", 2, "sudo ls"), ("yolo", 2, "git push -f")]
