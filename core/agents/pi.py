"""pi: an extension, pi.mjs, which runs inside the agent and speaks the pipe protocol itself."""

import json
import re
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from bouncer.core import calls
from bouncer.core.agents import base
from bouncer.core.agents.base import AbsolutePath, Agent, Environment, Json
from bouncer.core.calls import Call, Event, Kind, Mode, Outcome, Session, Verdict
from bouncer.core.errors import Problem
from bouncer.core.folders import Folders

_FILE_TOOLS = {"read": Kind.READ, "write": Kind.WRITE, "edit": Kind.EDIT}
_UNICODE_SPACES = re.compile("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")
_DECISIONS = {Outcome.ALLOWED: "pass", Outcome.DEFERRED: "ask", Outcome.STOPPED: "stop"}

_HEADER = "// Written by `bouncer install pi`. Remove it with `bouncer uninstall pi`."
# Only a loader is installed, so an upgrade of the package holds without installing again.
_LOADER = """%s
const setup = %s;

export default async (pi) => {
  try {
    (await import(setup.extension)).guard(pi, setup);
  } catch (error) {
    const reason = `bouncer could not be loaded, so this call did not run: ${error.message}`;
    pi.on("tool_call", () => ({ block: true, reason }));
  }
};
"""


class _CamelCase(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class _Context(_CamelCase):
    cwd: AbsolutePath
    session_id: str
    session_file: str | None = None
    has_ui: bool = Field(default=False, alias="hasUI")


class _Event(_CamelCase):
    tool_name: str | None = None
    tool_call_id: str | None = None
    parent_tool_call_id: str | None = None
    input: Json = Field(default_factory=dict)
    is_error: bool = False
    text: str = ""
    reason: str = "startup"


class _Payload(BaseModel):
    event: _Event
    ctx: _Context


class Pi(Agent):
    title = "pi"
    tool_event = "tool_call"

    def read(self, event: str, payload: bytes, environment: Environment) -> Event:
        fields = base.parse(_Payload, payload)
        session, cwd = Session("pi", fields.ctx.session_id), fields.ctx.cwd
        match event:
            case "tool_call":
                return _call(session, fields, environment)
            case "tool_result":
                return calls.CallFinished(
                    _call(session, fields, environment), fields.event.is_error
                )
            case "input":
                return calls.UserPrompt(session, cwd, fields.event.text)
            case "session_start":
                return calls.SessionStarted(session, cwd, fields.event.reason, afresh=True)
            case "session_shutdown":
                return calls.SessionEnded(session)
            case "agent_settled":
                return calls.TurnEnded(session)
        return calls.Heartbeat(session)

    def reply(self, event: str, verdict: Verdict, mode: Mode) -> bytes:
        """The mode is for pi's footer. The extension shows the model only `reason`."""
        decision = _DECISIONS.get(verdict.outcome, "block")
        return json.dumps({"decision": decision, "reason": verdict.reason, "mode": mode}).encode()

    def registration(self, environment: Environment) -> Path:
        folder = base.config_folder("PI_CODING_AGENT_DIR", "~/.pi/agent", environment)
        return folder / "extensions" / "bouncer.js"

    def with_hook(self, content: str | None, folders: Folders) -> str:
        _check_is_ours(content)
        setup = {
            "agent": "pi",
            "extension": str(Path(__file__).with_suffix(".mjs")),
            "python": sys.executable,
            "data": str(folders.data),
            "config": str(folders.config),
        }
        return _LOADER % (_HEADER, json.dumps(setup, indent=2))

    def without_hook(self, content: str) -> None:
        _check_is_ours(content)


def _check_is_ours(content: str | None) -> None:
    if content and not content.startswith(_HEADER):
        raise Problem("it is an extension that bouncer did not write")


def _call(session: Session, fields: _Payload, environment: Environment) -> Call:
    event, context = fields.event, fields.ctx
    tool, arguments, written = event.tool_name, event.input, ""
    if tool is None:
        raise Problem("the agent's payload is malformed (event.toolName: Field required)")
    if tool == "bash":
        kind, command = Kind.SHELL, base.text_argument(arguments, "command")
    elif tool in _FILE_TOOLS:
        path = _as_pi_reads_it(base.text_argument(arguments, "path"))
        kind, command = _FILE_TOOLS[tool], base.tool_path(path, context.cwd, environment)
        edits = (str(edit.get("newText", "")) for edit in arguments.get("edits", []))
        written = str(arguments.get("content", "")) + "\n".join(edits)
    else:
        kind, command = base.other_kind(tool, ("find", "grep", "ls")), base.as_text(arguments)
    return Call(
        session,
        context.cwd,
        tool,
        kind,
        command,
        (calls.FileChange(command, written),) if written else (),
        environment,
        tool_call_id=event.tool_call_id,
        parent_call=event.parent_tool_call_id,
        transcript=context.session_file,
        has_dialog=context.has_ui,
    )


def _as_pi_reads_it(path: str) -> str:
    path = _UNICODE_SPACES.sub(" ", path).removeprefix("@")
    return unquote(urlsplit(path).path) if path.startswith("file://") else path
