"""An agent's prompts, against a gate in this process."""

import asyncio
import json
import uuid
from typing import NamedTuple

from bouncer.core.gate.dispatch import Dispatch
from bouncer.core.pipe.protocol import Request
from bouncer.core.store.stats import gather

KEY = "sk-ant-api03-" + "a1B2" * 12
OPUS, SONNET = "claude-opus-4-5", "claude-sonnet-4-5"
LOG = "".join(
    f"2026-01-05 10:00:{n % 60:02} ERROR worker {n} lost {'it ' * 20}\n" for n in range(80)
)
FILES = {
    "README.md": "Hello",
    "src/invoice.py": "SECRET_SAUCE = 1",
    "src/LoginForm.tsx": "",
    "src/cart.py": "",
    "docs/guide.md": "",
}


class Reply(NamedTuple):
    reason: str = ""
    note: str = ""
    warning: str = ""


class _Caller:
    def __init__(self, environment):
        self._environment = environment
        self.gone = asyncio.get_running_loop().create_future()

    async def look_up(self, _):
        return self._environment


class User:
    def __init__(self, world, gate):
        self.world, self.gate = world, gate
        self.session = "s1"
        self.transcript = world.root / "transcript.jsonl"
        self._dispatch = Dispatch(gate)

    def sets(self, mode, more="", **keys):
        lines = [f"{name} = {json.dumps(value)}" for name, value in {"mode": mode, **keys}.items()]
        self.world.configure("\n".join(["[prompts]", *lines, more]))

    async def event(self, name, container=None, **fields):
        fields = {"session_id": self.session, "transcript_path": str(self.transcript), **fields}
        payload = json.dumps(self.world.payload(**fields)).encode()
        own, env = uuid.uuid4().hex, self.world.env
        request = Request(own, "claude", name, own, 15, env, payload, container=container)
        reply = json.loads(await self._dispatch.handle(request, _Caller(env)) or "{}")
        assert ("reason" in reply) == (reply.get("decision") == "block")
        note = reply.get("hookSpecificOutput", {}).get("additionalContext", "")
        return Reply(reply.get("reason", ""), note, reply.get("systemMessage", ""))

    async def sends(self, prompt, **fields):
        return await self.event("UserPromptSubmit", prompt=prompt, **fields)

    async def blocked_as(self, prompt, **fields):
        """The category that it is stopped for, if any."""
        reply = await self.sends(prompt, **fields)
        return (await self.record())["category"] if reply.reason else None

    async def record(self):
        return [record async for record in self.gate.log.records(["type:prompt"])][-1].as_json()

    async def figures(self):
        return (await gather(self.world.folders.log)).prompts

    def was_answered(self, prompt, answer="Done.", tokens=1_000, model=SONNET):
        """Add a turn to the transcript."""
        said = {"content": answer, "stop_reason": "end_turn", "model": model}
        turn = {
            "user": {"content": prompt},
            "assistant": said | {"usage": {"input_tokens": tokens}},
        }
        with self.transcript.open("a") as file:
            for role, message in turn.items():
                print(json.dumps({"type": role, "message": message}), file=file)

    def copied(self):
        return (self.world.folders.data / "copied.txt").read_text()

    def handover(self):
        return (self.world.folders.data / f"handovers/claude-{self.session}.md").read_text()
