"""One adapter per agent. Nothing outside this package knows an agent's formats."""

from bouncer.core.agents.base import Agent
from bouncer.core.agents.claude import Claude
from bouncer.core.agents.pi import Pi

AGENTS: dict[str, Agent] = {"claude": Claude(), "pi": Pi()}
"""The agents that can be installed."""

DEMO = "demo"
ADAPTERS: dict[str, Agent] = {**AGENTS, DEMO: Claude(DEMO)}
