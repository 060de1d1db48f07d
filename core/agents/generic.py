"""The format in which any other agent submits a call. docs/pipe.md describes it."""

from typing import Literal

from pydantic import Field

from bouncer.core import calls
from bouncer.core.agents import tools
from bouncer.core.agents.base import Environment, Json
from bouncer.core.agents.extensions import PlainReplies
from bouncer.core.agents.payloads import AbsolutePath, Fields, parse
from bouncer.core.calls import Ability, Call, Event, Kind, Session
from bouncer.core.errors import Problem


class _Envelope(Fields):
    version: Literal[1]
    agent: str = Field(pattern=r"^[\w.-]{1,32}$")
    session: str
    cwd: AbsolutePath


class _Prompt(_Envelope):
    text: str


class _Call(_Envelope):
    tool: str
    arguments: Json
    id: str | None = None
    can: list[Literal["allow", "rewrite", "note", "stop"]] = Field(default_factory=list)
    output: str = ""
    failed: bool = False


class Generic(PlainReplies):
    name = "generic"
    tool_event = "call"
    toolbox = tools.Toolbox(
        {
            "shell": tools.Shell(background="background"),
            "read": tools.Read("path"),
            "write": tools.Write("path"),
            "edit": tools.Replace("path", "old", "new", "everywhere"),
            "search": tools.ContentSearch("path", "glob"),
        }
    )

    def read(self, event: str, payload: bytes, environment: Environment) -> Event:
        if event == "prompt":
            prompt = parse(_Prompt, payload)
            session = Session(prompt.agent, prompt.session)
            return calls.UserPrompt(session, prompt.cwd, prompt.text, environment=environment)
        if event not in ("call", "result"):
            raise Problem(f"there is no event called {event!r}")
        fields = parse(_Call, payload)
        bare_call = Call(
            Session(fields.agent, fields.session),
            fields.cwd,
            fields.tool,
            Kind.OTHER,
            "",
            environment=environment,
            tool_call_id=fields.id,
            abilities=frozenset(map(Ability, fields.can)),
        )
        call = self.toolbox.fill(bare_call, fields.arguments)
        return call if event == "call" else calls.CallFinished(call, fields.failed, fields.output)

    def _arguments(self, payload: bytes) -> Json:
        return parse(_Call, payload).arguments
