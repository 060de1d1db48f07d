"""Claude Code: command hooks, registered in its settings.json."""

import json
import shlex
from pathlib import Path

from pydantic import BaseModel

from bouncer.core import calls
from bouncer.core.agents import base, hook_settings
from bouncer.core.agents.base import AbsolutePath, Agent, Environment, Json
from bouncer.core.calls import Call, Event, Kind, Mode, Outcome, Session, Verdict
from bouncer.core.folders import Folders
from bouncer.core.pipe.hook import ASK_DEADLINE, NOTICE_DEADLINE, hook_argv

_ASKING_EVENTS = ("PreToolUse", "PermissionRequest")
_AFTER_TOOL_EVENTS = ("PostToolUse", "PostToolUseFailure")
_NOTICES = (*_AFTER_TOOL_EVENTS, "UserPromptSubmit", "SessionStart", "SessionEnd", "Stop")

# For each file tool: its kind, and the arguments that hold the path and the new text.
_FILE_TOOLS = {
    "Read": (Kind.READ, "file_path", ""),
    "Write": (Kind.WRITE, "file_path", "content"),
    "Edit": (Kind.EDIT, "file_path", "new_string"),
    "MultiEdit": (Kind.EDIT, "file_path", "edits"),
    "NotebookEdit": (Kind.EDIT, "notebook_path", "new_source"),
}
# These open a dialog too, but it holds a conversation and not a permission.
_CONVERSATIONS = ("AskUserQuestion", "EnterPlanMode", "ExitPlanMode")
# The permission modes in which tests/agents shows that a hook's "ask" reaches a person.
MODES_THAT_ASK = ("default", "acceptEdits", "plan", "auto", "bypassPermissions")


class _Payload(BaseModel):
    session_id: str
    cwd: AbsolutePath
    transcript_path: str | None = None
    source: str = "startup"
    prompt: str = ""


class _ToolPayload(_Payload):
    tool_name: str
    tool_input: Json
    tool_use_id: str | None = None
    agent_type: str | None = None
    permission_mode: str = "default"


class Claude(Agent):
    title = "Claude Code"
    tool_event = "PreToolUse"

    def __init__(self, name: str = "claude") -> None:
        self._name = name

    def read(self, event: str, payload: bytes, environment: Environment) -> Event:
        if event in (*_ASKING_EVENTS, *_AFTER_TOOL_EVENTS):
            return _tool_event(event, self._call(base.parse(_ToolPayload, payload), environment))
        fields = base.parse(_Payload, payload)
        session = Session(self._name, fields.session_id)
        match event:
            case "UserPromptSubmit":
                return calls.UserPrompt(session, fields.cwd, fields.prompt)
            case "SessionStart":
                afresh = fields.source != "compact"
                return calls.SessionStarted(session, fields.cwd, fields.source, afresh)
            case "SessionEnd":
                return calls.SessionEnded(session)
            case "Stop":
                return calls.TurnEnded(session)
        return calls.Heartbeat(session)

    def _call(self, fields: _ToolPayload, environment: Environment) -> Call:
        tool, arguments, written = fields.tool_name, fields.tool_input, None
        if tool == "Bash" or (tool == "Monitor" and "command" in arguments):
            kind, command = Kind.SHELL, base.text_argument(arguments, "command")
        elif tool in _FILE_TOOLS:
            kind, path, text = _FILE_TOOLS[tool]
            command = base.tool_path(base.text_argument(arguments, path), fields.cwd, environment)
            written = str(arguments.get(text, ""))
        else:
            kind, command = base.other_kind(tool, ("Glob", "Grep")), base.as_text(arguments)
        return Call(
            Session(self._name, fields.session_id),
            fields.cwd,
            tool,
            kind,
            command,
            () if written is None else (calls.FileChange(command, written),),
            environment,
            tool_call_id=fields.tool_use_id,
            subagent=fields.agent_type,
            transcript=fields.transcript_path,
            has_dialog=fields.permission_mode in MODES_THAT_ASK,
        )

    def reply(self, event: str, verdict: Verdict, mode: Mode) -> bytes:
        answer = {"PreToolUse": _before_tool, "PermissionRequest": _for_dialog}.get(event)
        output = answer(verdict) if answer else None
        if not output:
            return b""
        reply: Json = {"hookSpecificOutput": {"hookEventName": event, **output}}
        if event == "PreToolUse" and verdict.outcome is Outcome.STOPPED:
            reply |= {"continue": False, "stopReason": "Stopped from the bouncer console."}
        return json.dumps(reply).encode()

    def registration(self, environment: Environment) -> Path:
        return base.config_folder("CLAUDE_CONFIG_DIR", "~/.claude", environment) / "settings.json"

    def with_hook(self, content: str | None, folders: Folders) -> str:
        hooks = {}
        for event in (*_ASKING_EVENTS, *_NOTICES):
            deadline = ASK_DEADLINE if event in _ASKING_EVENTS else NOTICE_DEADLINE
            command = shlex.join(hook_argv(self._name, event, deadline, folders))
            hooks[event] = {"type": "command", "command": command, "timeout": deadline}
        # Should Python itself fail to start, `onFailure` blocks; exit 2 does where that is unknown.
        before_tool = hooks[self.tool_event]
        before_tool |= {"command": f"{before_tool['command']} || exit 2", "onFailure": "block"}
        return hook_settings.replace_ours(content or "", hooks)

    def without_hook(self, content: str) -> str:
        return hook_settings.replace_ours(content, {})

    def obstacle(self, content: str) -> str | None:
        return "`disableAllHooks` is set" if json.loads(content).get("disableAllHooks") else None


def _tool_event(event: str, call: Call) -> Event:
    if event == "PermissionRequest":
        is_conversation = call.tool in _CONVERSATIONS
        return calls.Heartbeat(call.session) if is_conversation else calls.OwnPrompt(call)
    if event in _AFTER_TOOL_EVENTS:
        return calls.CallFinished(call, failed=event == "PostToolUseFailure")
    return call


def _before_tool(verdict: Verdict) -> Json | None:
    if verdict.approves:
        return {"permissionDecision": "allow"}
    if verdict.outcome is Outcome.ALLOWED:
        return None
    decision = "ask" if verdict.outcome is Outcome.DEFERRED else "deny"
    return {"permissionDecision": decision, "permissionDecisionReason": verdict.reason}


def _for_dialog(verdict: Verdict) -> Json | None:
    if verdict.approves:
        return {"decision": {"behavior": "allow"}}
    if verdict.outcome is Outcome.BLOCKED:
        return {"decision": {"behavior": "deny", "message": verdict.reason}}
    if verdict.outcome is Outcome.STOPPED:
        return {"decision": {"behavior": "deny", "message": verdict.reason, "interrupt": True}}
    return None
