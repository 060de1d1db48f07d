"""`make screenshots`: the real console, fed by real hooks. No command in here is run."""

import asyncio
import os
import random
import re
import shutil
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import time_machine

from bouncer.core.calls import Session
from bouncer.core.demo import CARELESS_CALLS, CARELESS_PROMPT, PROMPT, act_out, make_project
from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.util.folders import Folders
from tests.support import records
from tests.support.busy_day import play_busy_day
from tests.support.console import open_console
from tests.support.model_server import ModelServer, says
from tests.support.world import World

FOLDER = Path(__file__).parents[1] / "screenshots"
WIDE = (124, 28)

TEST = "pytest -q tests/test_totals.py"
SHIP = "git diff --check && git push --force origin main"
PAST = {
    ("git diff --stat", "allowed", "none"): 30,
    ("npm test -- --run cart", "allowed", "none"): 30,
    ("rg -n 'round\\(' src", "allowed", "none"): 20,
    ("rm -rf fixtures/generated", "allowed", "person", "recursive-rm"): 5,
    ("rm -rf fixtures/generated", "allowed", "project", "recursive-rm"): 5,
    ("git clean -fd", "allowed", "judge", "git-clean"): 6,
    ("npm publish", "allowed", "person", "publish"): 1,
    ("npm publish", "blocked", "person", "publish"): 1,
    ("sudo make install", "blocked", "rule", "privilege"): 2,
}
VERDICTS = [
    says("allow", "The user asked for a tidy-up, and these are old migrations."),
    says("deny", "Nothing that the user said calls for dropping their stashed work."),
    says("ask", "The user asked to ship, but not to overwrite the history of main."),
    says("ask", "The fix may need this setting, but the file can hold credentials."),
]


def self_contained(svg):
    """With no font to fetch, and with its spaces kept by every renderer."""
    svg = re.sub(r"@font-face \{.*?\}", "", svg, flags=re.DOTALL)
    return svg.replace("<svg ", '<svg xml:space="preserve" ', 1)


class Scene:
    def __init__(self, person):
        self.person, self.world, self.calls = person, person.world, 0

    async def save(self, name, size=WIDE):
        await self.person.pilot.resize_terminal(*size)
        await self.person.pilot.pause(1.5)
        await self.person.looks()
        await self.person.pilot.pause()
        svg = self.person.app.export_screenshot()
        (FOLDER / f"{name}.svg").write_text(self_contained(svg))

    def send(self, event, agent="claude", **fields):
        project, session = ("ledger", "7c41e9") if agent == "claude" else ("storefront", "b20d55")
        payload = {"session_id": session, "cwd": str(self.world.home / project), **fields}
        return self.world.send(event, payload, agent=agent)

    def asks(self, tool="Bash", agent="claude", subagent=None, **arguments):
        self.calls += 1
        self.call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": f"t{self.calls}"}
        return self.send("PreToolUse", agent, agent_type=subagent, **self.call)

    async def does(self, tool="Bash", ending="PostToolUse", effect=lambda: None, **arguments):
        """Send a call and its result. `effect` stands in for running it."""
        await self.person.reply(self.asks(tool, **arguments))
        effect()
        await self.person.reply(self.send(ending, **self.call))


async def fill_in_the_past(log, home):
    """Made-up records, so that the log and its charts have something to show."""
    chance, now = random.Random(1), time.time()
    ages = [chance.uniform(0.1, 30) for _ in range(500)] + [
        chance.uniform(30, 600) for _ in range(1500)
    ]
    for hours in sorted(ages, reverse=True):
        command, outcome, by, *rules = chance.choices(list(PAST), PAST.values())[0]
        at, session = now - 3600 * hours, Session(chance.choice(["claude", "codex"]), "earlier")
        waited = chance.expovariate(1 / 9) if by == "person" else 0
        record = records.call(command, outcome, by, rules=rules, session=session, time=at)
        project = str(home / ("ledger" if session.agent == "claude" else "storefront"))
        record = replace(record, project=project, answered=at + waited if waited else None)
        await log.commit(record, SECRETS_ONLY)


async def shoot(person):
    scene = Scene(person)
    await fill_in_the_past(person.gate.log, person.world.home)
    await scene.save("first-run", (100, 26))
    await person.pilot.resize_terminal(*WIDE)

    await person.reply(scene.send("SessionStart", source="startup"))
    await person.reply(scene.send("UserPromptSubmit", prompt=PROMPT))
    await person.approves("A")
    await scene.does(command="git status --short")
    await scene.does(command=TEST, ending="PostToolUseFailure")
    totals = person.world.project / "ledger/totals.py"
    await scene.does(
        "Edit",
        effect=partial(totals.write_text, totals.read_text().replace("HALF_UP", "HALF_EVEN")),
        file_path=str(totals),
        old_string="HALF_UP",
        new_string="HALF_EVEN",
    )
    await scene.does(command="sudo apt-get install libpq-dev")
    await scene.does(command=TEST)
    await scene.does(
        command="rm -rf migrations/old",
        effect=partial(shutil.rmtree, person.world.project / "migrations/old"),
    )
    await scene.does(command="git stash clear")
    await scene.does(command="git commit -am 'Round half-even'")
    scene.asks(command=SHIP)
    await person.sees("overwrite the history")
    scene.asks(agent="codex", command="npm run build && npm publish --access public")
    await person.sees("2 waiting")
    scene.asks("Edit", "claude", "docs", file_path=".env", old_string="-up", new_string="-even")
    await person.sees("3 waiting")
    await scene.save("console")
    await scene.save("narrow", (64, 20))

    for name, key in (("edit", "e"), ("yolo", "Y")):
        await person.approves(key)
        await scene.save(name, (110, 24))
        await person.press("escape")
    await person.press("j")
    await person.approves("s")
    for name, key in (("sessions", "S"), ("settings", "comma"), ("log", "l"), ("stats", "t")):
        await person.press(key)
        if name == "sessions":
            await person.press("j", "j", "j")
        await scene.save(name, (WIDE[0], 14 if name == "sessions" else 32))
        await person.press("escape")
    await person.sees("ROUNDING")
    person.app.theme = "light"
    await scene.save("diff-light", WIDE)
    person.app.theme = "dark"
    await deny_all(person)
    await shoot_batch(scene)
    await shoot_changes(scene)


async def deny_all(person):
    while person.gate.asks.waiting:
        await person.press("d")


async def shoot_batch(scene):
    person = scene.person
    await person.approves("A")
    for number, folder in enumerate(("data", "scripts", "data migrations"), start=1):
        scene.asks(command=f"rm -rf {folder}")
        await person.sees(f"{number} waiting")
    await person.press("m")
    await person.approves("a")
    await person.sees("The whole batch")
    await scene.save("batch", (110, 30))
    await person.press("escape", "escape")
    await deny_all(person)
    await person.approves("A")


async def shoot_changes(scene):
    person, project = scene.person, scene.world.project
    await person.reply(scene.send("Stop"))
    await person.reply(scene.send("UserPromptSubmit", prompt=CARELESS_PROMPT))
    for call in CARELESS_CALLS:
        await scene.does(call.tool, effect=partial(act_out, call, project), **call.arguments)
    scene.world.write({"ledger/vat.py": "RATE = 0.21\n"})
    await person.reply(scene.send("Stop"))
    await person.press("c")
    await person.sees("March is off")
    await person.press("j", "j", "j", "j", "space", "home")
    await scene.save("changes", (WIDE[0], 24))


async def main(world, server):
    world.folders = Folders(world.home / ".config/bouncer", world.home / ".config/bouncer")
    world.folders.config.mkdir(0o700, parents=True)
    world.configure(server.config("qwen3"))
    server.script["qwen3"] = list(VERDICTS)
    world.project = world.home / "ledger"
    make_project(world.project)
    (world.home / "storefront").mkdir()
    for folder in (".claude", ".codex"):
        (world.home / folder).mkdir()
    world.env["BOUNCER_HOME"] = str(world.folders.data)
    world.run("install", "claude", "--yes")
    os.environ.clear()
    os.environ.update(world.env)
    async with open_console(world, size=WIDE) as person:
        await shoot(person)


async def shoot_board(world):
    """Take the board's picture, after a busy morning."""
    os.environ.update(world.env)
    with time_machine.travel(time.time() - 3600) as traveller:
        async with open_console(world, size=WIDE) as person:
            await play_busy_day(person, lambda minutes: traveller.shift(60 * minutes))
            await person.sees("added   docs/rounding.md")
            await Scene(person).save("board", (WIDE[0], 34))


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as root,
        ModelServer() as server,
        closing(World(Path(root))) as world,
    ):
        asyncio.run(main(world, server))
    with tempfile.TemporaryDirectory() as root, closing(World(Path(root))) as world:
        asyncio.run(shoot_board(world))
