"""Folders that the agent made, and scripts that it wrote. Only the making is really run."""

import os
import subprocess
import time
import uuid

import pytest

from bouncer.core.calls import CallFinished, Kind, SessionStarted, TurnEnded
from bouncer.core.gate.gate import Gate
from bouncer.core.gate.services import build_services
from bouncer.core.observe import made
from bouncer.core.redaction.redactor import SECRETS_ONLY, Redactor
from bouncer.core.redaction.terms import Terms
from bouncer.core.session.changes import Changes
from bouncer.core.session.notices import Notices
from bouncer.core.store.log import open_log
from tests.support.ruling import SESSION, call_of


class Agent:
    def __init__(self, world, gate):
        self.world, self.gate = world, gate

    async def starts(self, command, *args, **fields):
        call = call_of(
            command, *args, home=self.world.home, tool_call_id=uuid.uuid4().hex, **fields
        )
        await self.gate.footprint.on_release(
            call, (await Gate(self.gate).rule(call)).steps, SECRETS_ONLY
        )
        return call

    async def runs(self, command):
        call = await self.starts(command)
        done = subprocess.run(command, shell=True, cwd=call.cwd, capture_output=True, text=True)
        await self.gate.footprint.follow(CallFinished(call, bool(done.returncode), done.stdout))
        return done.stdout.strip()

    async def matches(self, command):
        return (await Gate(self.gate).rule(call_of(command, home=self.world.home))).matches

    async def objections(self, command):
        notes = (
            note for match in await self.matches(command) for note in match.notes or [match.rule]
        )
        return [note.rpartition(": ")[2] for note in notes]


@pytest.fixture
async def agent(world):
    world.write({"app/old.py": ""})
    world.folders.data.mkdir()
    time.sleep(0.03)  # files of one clock tick cannot be told apart by age
    async with open_log(world.folders.log) as log:
        yield Agent(
            world, build_services(world.folders, log, Notices(Changes()), has_console=False)
        )


async def test_each_way_of_making_a_folder_excuses_deleting_it(agent):
    await agent.runs("mkdir -p one/deep && echo x > one/deep/a && cp -r app two")
    three = await agent.runs("mktemp -d -p .")
    assert await agent.objections(f"rm -rf one/deep two {three} && ls") == []
    assert await agent.objections("rm -rf one app") == ["untracked-or-preexisting"]


async def test_a_folder_that_was_there_or_a_call_that_failed_makes_nothing(agent):
    await agent.runs("mkdir -p app; cp -r app/old.py app/new.py; echo app; mktemp -u")
    await agent.runs("mkdir work && false")
    assert await agent.objections("rm -r app work") == ["untracked-or-preexisting"] * 2


@pytest.mark.parametrize(
    ("command", "objection"),
    [
        ('D=work; rm -r "$D"', "expansion"),
        ("timeout 5 rm -r work", "wrapper"),
        ("make && rm -r work", "compound-command"),
        ("mv app work/ && rm -r work", "compound-command"),
        ("cd work && rm -r sub", "relative-cwd-ambiguous"),
        ("rm -r work/*", "nonliteral-path"),
        ("rm -r work/link/", "untracked-or-preexisting"),
    ],
)
async def test_any_doubt_about_the_line_asks_and_says_why(agent, command, objection):
    await agent.runs("mkdir work && ln -s ../app work/link")
    assert await agent.objections(command) == [objection]


async def test_what_predates_the_folder_is_noticed_even_once_edited(agent):
    await agent.runs("mkdir work && mv app/old.py work/")
    assert await agent.objections("rm -r work") == ["older-contents"]
    if made.birth(str(agent.world.project)):
        await agent.runs("touch work/old.py")
        assert await agent.objections("rm -r work") == ["older-contents"]


async def test_another_folder_under_the_same_name_is_not_the_agents(agent):
    await agent.runs("mkdir work")
    await agent.runs("mv work aside && mv app work")
    assert await agent.objections("rm -r work") == ["untracked-or-preexisting"]
    os.rename(agent.world.project / "work", agent.world.project / "app")
    assert await agent.objections("rm -r work") == ["filesystem-failure"]


async def test_a_large_tree_or_the_setting_ends_the_exemption(agent):
    await agent.runs("mkdir work")
    for number in range(made.MAX_ITEMS + 1):
        (agent.world.project / f"work/{number}").touch()
    assert await agent.objections("rm -r work") == ["tree-limit"]
    agent.world.configure("trust_agent_made = false")
    assert await agent.objections("rm -r work") == ["disabled"]


async def test_a_call_that_runs_beside_it_counts_until_it_ends(agent):
    await agent.runs("mkdir work")
    await agent.starts("git status")
    await agent.starts("npm run dev", is_background=True)
    assert await agent.objections("rm -r work") == []
    await agent.starts("./collect.sh")
    assert await agent.objections("rm -r work") == ["sibling-tool-calls"]
    await agent.gate.footprint.follow(TurnEnded(SESSION))
    assert await agent.objections("rm -r work") == []


async def test_folders_outlast_the_gate_but_not_a_session_start(agent, world):
    await agent.runs("mkdir work")
    async with open_log(world.folders.log) as log:
        later = Agent(
            world, build_services(world.folders, log, Notices(Changes()), has_console=False)
        )
        assert await later.objections("rm -r work") == []
        await later.gate.footprint.follow(
            SessionStarted(SESSION, str(world.project), "compact", False)
        )
        assert await later.objections("rm -r work") == ["untracked-or-preexisting"]


async def test_a_path_with_a_confidential_term_is_not_remembered(agent, world):
    call = call_of("mkdir acme-notes && echo > acme.sh", home=world.home)
    await agent.gate.footprint.on_release(
        call, (await Gate(agent.gate).rule(call)).steps, Redactor(Terms(("Acme",)))
    )
    assert "acme" not in str(await agent.gate.log.database.run("SELECT * FROM memory"))


async def test_only_a_script_that_the_agent_wrote_is_read(agent, world):
    world.write(
        {
            "ours.sh": "sh inner.sh\n",
            "inner.sh": "git clean -fdx\r\n",
            "theirs.sh": "git clean -fdx",
        }
    )
    world.write({"tidy.py": "import shutil\nshutil.rmtree('app')\n"})
    for name in ("ours.sh", "inner.sh", "tidy.py"):
        call = await agent.starts(str(world.project / name), Kind.WRITE)
        await agent.gate.footprint.follow(CallFinished(call, False))
    assert [match.rule for match in await agent.matches("bash ./ours.sh")] == ["git-clean"]
    assert [match.rule for match in await agent.matches("python3 tidy.py")] == ["recursive-rm"]
    assert await agent.matches("bash theirs.sh") == ()


def test_the_recipe_is_told_at_the_start_and_again_when_nobody_can_answer(world):
    world.configure('no_console = "deny"\ntrash_command = "gtrash put"')
    started = world.event("SessionStart", source="startup").reply()
    assert "`mktemp -d`" in started["hookSpecificOutput"]["additionalContext"]
    decision, reason = world.bash("rm -r app").decision()
    assert decision == "deny"
    assert "`mktemp -d`" in reason
    assert "`gtrash put`" in reason
    assert world.records()[-1]["matches"][0]["notes"] == [
        f"{world.project}/app: untracked-or-preexisting"
    ]
