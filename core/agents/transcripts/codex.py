"""Codex's rollouts. They name the tools as the model calls them, which its hooks do not."""

import json
import re
import shlex
from collections.abc import Iterator

from bouncer.core.agents import tools
from bouncer.core.agents.base import Json
from bouncer.core.agents.codex import Codex
from bouncer.core.agents.payloads import text_in
from bouncer.core.agents.transcripts.dialect import Dialect, Usage
from bouncer.core.calls import Event

_SHELLS = ("exec_command", "shell", "shell_command", "local_shell")
_FAILED = re.compile(
    r'^(Process exited with code|Exit code:) -?[1-9]|"exit_code": ?[1-9]|^\w+ (call )?blocked by',
    re.MULTILINE,
)
# Codex writes these in the user's role.
_NOT_TYPED = re.compile(r"\s*(<[a-z]+_\w+[ >]|<skill>|# AGENTS\.md instructions)")


class CodexDialect(Dialect):
    agent = "codex"
    toolbox = tools.Toolbox({**Codex.toolbox.tools, "Bash": tools.Shell(folder="workdir")})
    stored_at = ("sessions/**/*.jsonl", "archived_sessions/**/*.jsonl")
    _model: str | None = None

    @staticmethod
    def recognises(entry: Json) -> bool:
        return "type" in entry and "payload" in entry

    def read(self, entry: Json) -> Iterator[Event]:
        payload = entry["payload"]
        match entry["type"], payload:
            case "session_meta", _:
                self._locate(payload.get("session_id") or payload.get("id"), payload.get("cwd"))
                self._subagent = "subagent" if "subagent" in str(payload.get("source")) else None
                yield self._context(payload.get("base_instructions"))
            case "turn_context", _:
                self._locate(None, payload.get("cwd"))
                self._model = payload.get("model")
            case "compacted", _:
                self.usage = (self.usage or Usage(0))._replace(context_tokens=0)
            case "event_msg", {"info": {"last_token_usage": {"total_tokens": int(tokens)}} as info}:
                self.usage = Usage(tokens, self._model, info.get("model_context_window"))
            case "event_msg", {"type": "task_complete"} if not self._subagent:
                yield self._answer(text_in(payload.get("last_agent_message")))
            case "response_item", _:
                yield from self._item(payload)

    def _item(self, item: Json) -> Iterator[Event]:
        match item:
            case {"type": "message", "role": "user" | "developer" as role}:
                text = text_in(item["content"])
                is_typed = role == "user" and not (self._subagent or _NOT_TYPED.match(text))
                yield self._prompt(text) if is_typed else self._context(text)
            case {"type": "function_call", "name": name}:
                namespace = item.get("namespace")
                tool = f"{namespace.removesuffix('__')}__{name}" if namespace else name
                yield self._as_hooks_see_it(item["call_id"], tool, json.loads(item["arguments"]))
            case {"type": "local_shell_call"}:
                yield self._as_hooks_see_it(item["call_id"], "local_shell", item["action"])
            case {"type": "custom_tool_call"}:
                yield self._call(item["call_id"], item["name"], {"command": item["input"]})
            case {"type": "function_call_output" | "custom_tool_call_output"}:
                output = text_in(item["output"])
                failed = bool(_FAILED.search(output.partition("\nOutput:")[0]))
                yield self._result(item["call_id"], output, failed=failed)

    def _as_hooks_see_it(self, call_id: str, tool: str, arguments: Json) -> Event:
        if tool == "apply_patch":
            arguments = {"command": arguments.get("input")}
        if tool not in _SHELLS:
            return self._call(call_id, tool, arguments)
        match command := arguments.get("cmd", arguments.get("command")):
            case [_, "-c" | "-lc", script]:
                command = script
            case list():
                command = shlex.join(command)
        return self._call(call_id, "Bash", {**arguments, "command": command})
