"""One adapter per agent. Nothing outside this package knows an agent's payloads."""

from bouncer.core.agents.base import Adapter, Agent
from bouncer.core.agents.claude import Claude
from bouncer.core.agents.codex import Codex
from bouncer.core.agents.gemini import Gemini
from bouncer.core.agents.opencode import OpenCode
from bouncer.core.agents.pi import Pi

AGENTS: dict[str, Agent] = {
    agent.name: agent for agent in (Claude(), Pi(), Codex(), Gemini(), OpenCode())
}
"""The agents that can be installed."""

DEMO = "demo"
ADAPTERS: dict[str, Adapter] = {**AGENTS, DEMO: Claude(DEMO)}
