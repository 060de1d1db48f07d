"""A morning with several agents, sent through real hooks. No command in here is run."""

import uuid

from bouncer.core.session.presence import Away


class ScriptedAgent:
    """One session, in a repository of its own under the home."""

    def __init__(self, person, agent, project, branch, files):
        self.person, self.world, self.agent = person, person.world, agent
        self.folder = self.world.home / project
        self._common = {"session_id": f"{agent}-{project}", "cwd": str(self.folder)}
        self._write(files)
        for command in (["init", "-qb", branch], ["add", "."], ["commit", "-qm", "Start"]):
            self.world.git("-C", str(self.folder), *command)

    def _write(self, files):
        """Give each file so many lines, or with None, delete it."""
        for name, lines in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if lines is None:
                path.unlink()
            else:
                path.write_text("".join(f"{n if n % 7 else lines} {name}\n" for n in range(lines)))

    def send(self, event, **fields):
        pane = {"TMUX": "/tmp/tmux-1000/default,4242,0", "TMUX_PANE": "%3"}
        return self.world.send(event, self._common | fields, agent=self.agent, env=pane)

    async def tell(self, event, **fields):
        await self.person.reply(self.send(event, **fields))

    def asks(self, command, **fields):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        return self.send("PreToolUse", **call, **{"tool_use_id": uuid.uuid4().hex, **fields})

    async def runs(self, command, files=None, ending=None, **fields):
        """Send a call. If it changes files or has an `ending`, send its result too."""
        fields["tool_use_id"] = uuid.uuid4().hex
        await self.person.reply(self.asks(command, **fields))
        if files or ending:
            self._write(files or {})
            call = {"tool_name": "Bash", "tool_input": {"command": command}}
            await self.tell(ending or "PostToolUse", **call, **fields)


async def play_busy_day(person, pass_minutes):
    """Play the morning, and return the agent that is still at work in `ledger`."""
    controls = person.app.controls
    files = {"ledger/totals.py": 40, "ledger/report.py": 60, "ledger/legacy.py": 25}
    ledger = ScriptedAgent(person, "claude", "ledger", "fix/rounding", files)
    shop = ScriptedAgent(person, "codex", "storefront", "main", {"src/cart.ts": 80})
    infra = ScriptedAgent(person, "claude", "infra", "postgres-16", {"db.tf": 30})
    notes = ScriptedAgent(person, "claude", "handbook", "main", {"index.md": 10})

    await ledger.tell("UserPromptSubmit", prompt="Why is the March report off by three cents?")
    await person.sees("History · ledger")
    await ledger.runs("rg -n 'round\\(' ledger")
    await ledger.runs("python scripts/probe.py", {"notes/march.md": 14})
    await ledger.tell("Stop")
    await notes.tell("UserPromptSubmit", prompt="Mend the broken links in the handbook.")
    await notes.runs("make links", {"index.md": 12})
    await notes.tell("SessionEnd")
    pass_minutes(25)

    await ledger.tell("UserPromptSubmit", prompt="Move all money to Decimal, with tests.")
    await ledger.runs("git log --oneline -5 -- ledger/totals.py")
    changed = {"ledger/money.py": 48, "ledger/totals.py": 52, "ledger/report.py": 55}
    await ledger.runs("python scripts/codemod.py ledger", changed | {"ledger/legacy.py": None})
    await ledger.runs("pytest -q", ending="PostToolUseFailure")
    await ledger.runs("sudo apt-get install libpq-dev")
    await ledger.runs("make fixtures", {"tests/test_money.py": 71, "tests/march.csv": 120})
    await ledger.tell("Stop")
    await shop.tell("UserPromptSubmit", prompt="Add gift cards to the cart, behind a flag.")
    await shop.runs("npm run generate", {"src/cart.ts": 96, "src/gift-card.ts": 64})
    await infra.tell("UserPromptSubmit", prompt="Upgrade the staging database to Postgres 16.")
    await infra.runs("terraform fmt", {"db.tf": 33})
    pass_minutes(20)

    controls.go_away(Away.REFUSE)
    await ledger.runs("git stash drop")
    await shop.runs("npm publish --tag next")
    controls.note_key()
    task = "Round half-even in the invoice totals, tidy up what is left of the old code, and ship."
    await ledger.tell("UserPromptSubmit", prompt=task)
    for command in ("git status --short", "rg -n ROUND_ ledger", "cat ledger/money.py"):
        await ledger.runs(command)
    await ledger.runs("sed -i s/HALF_UP/HALF_EVEN/ ledger/totals.py", {"ledger/totals.py": 53})
    await ledger.runs("make changelog", {"CHANGELOG.md": 9, "docs/rounding.md": 22})
    question = {"tool_name": "AskUserQuestion", "tool_input": {}, "tool_use_id": "q"}
    await infra.tell("PreToolUse", **question)
    pass_minutes(4)

    await ledger.runs("rg -l legacy docs", agent_type="Explore", agent_id="e1")
    await ledger.runs("pytest -q", ending="PostToolUse")
    await shop.runs("npm test -- --run cart")
    await shop.tell("Stop")
    pass_minutes(1)
    return ledger
