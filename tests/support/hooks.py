"""An agent's hooks, against a gate in this process."""

import asyncio
import re
from contextlib import asynccontextmanager

from bouncer.core.calls import Mode
from bouncer.core.gate.gate import Gate
from bouncer.core.gate.running import open_gate
from bouncer.core.pipe.lock import Role, claim
from tests.support.waiting import eventually

RISKY = "git push --force origin main"


def section(request, name):
    found = re.search(rf"<({name}-\w+)>\n(.*)\n</\1>", request.asked, re.S)
    return found and found[2]


class Agent:
    def __init__(self, world, gate):
        self.world, self.gate, self.asks = world, gate, gate.asks

    async def decision(self, hook):
        return await asyncio.to_thread(hook.decision)

    async def tries(self, command=RISKY, **fields):
        return await self.decision(self.world.bash(command, **fields))

    async def sends(self, event, **fields):
        return await self.decision(self.world.event(event, **fields))

    async def handed_over(self):
        """The ask that now waits for the person."""
        asks = await eventually(lambda: self.asks.for_person)
        return asks[0]

    async def is_asked(self, hook, answer="denied"):
        ask = await self.handed_over()
        self.asks.answer(ask, getattr(ask, answer)())
        await self.decision(hook)
        return await self.record()

    async def record(self):
        """That of the last call, as `bouncer log --json` prints it."""
        return [record async for record in self.gate.log.records(["type:call"])][-1].as_json()


@asynccontextmanager
async def agent_in_auto_mode(world, server):
    """Yield an agent before an attended gate in auto mode, whose one model is `a`."""
    world.configure(server.config("a"))
    with claim(world.folders.pipe, Role.CONSOLE):
        async with open_gate(world.folders, has_console=True) as service:
            await Gate(service.services).switch_mode(None, Mode.AUTO, "a test")
            yield Agent(world, service.services)
