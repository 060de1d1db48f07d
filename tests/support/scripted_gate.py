"""A gate whose verdicts a test gives, to show what an agent really does with each kind of reply."""

import asyncio

from bouncer.core.agents import ADAPTERS, adapt
from bouncer.core.calls import NO_OPINION, Mode
from bouncer.core.pipe.lock import Role, claim
from bouncer.core.pipe.server import Server


async def run_with_verdicts(decide, agent, *calls, **how):
    """The runner's report, and the events that `decide` was shown. It need give no verdict."""
    events = []

    async def handle(request, _):
        events.append(event := adapt(request, request.environment))
        verdict = decide(event) or NO_OPINION
        return ADAPTERS[request.agent].reply(request.event, verdict, Mode.NORMAL, request.payload)

    with claim(agent.world.folders.pipe, Role.SERVE):
        server = Server(agent.world.folders.pipe, handle)
        server.open()
        try:
            agent.start(*calls, **how)
            return await asyncio.to_thread(agent.report), events
        finally:
            await server.close()
