"""An agent's hooks, against a gate in this process."""

import asyncio
import re

RISKY = "git push --force origin main"


async def until(condition):
    async with asyncio.timeout(20):
        while not (result := condition()):
            await asyncio.sleep(0.005)
    return result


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
        asks = await until(lambda: [a for a in self.asks.waiting if not self.asks.is_held(a)])
        return asks[0]

    async def is_asked(self, hook, answer="denied"):
        ask = await self.handed_over()
        self.asks.answer(ask, getattr(ask, answer)())
        await self.decision(hook)
        return await self.record()

    async def record(self):
        """That of the last call, as `bouncer log --json` prints it."""
        return [record async for record in self.gate.log.records(["type:call"])][-1].as_json()
