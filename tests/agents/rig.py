"""Run a real coding agent once against a scripted model on loopback.

    rig.py claude --install ~/agents --home /tmp/home --project /tmp/project \\
        --calls '[{"tool": "shell", "command": "echo hi"}]' -- --allowedTools Bash

--calls is a JSON list (or @FILE). Each item is one model turn: a call, or a
list of calls that the model makes in parallel.

    {"tool": "shell", "command": "echo hi"}
    {"tool": "write", "path": "a.txt", "content": "hi\\n"}
    {"tool": "read", "path": "a.txt"}
    {"tool": "raw", "name": "<the agent's own tool name>", "input": {...}}

Arguments after "--" go to the agent. The rig registers no hooks: the agent uses
whatever --home and --project hold. (Its one edit to --home: it selects API-key
auth in Gemini's settings.) The calls really run, so keep them harmless.

The report on stdout gives, for each call, whether the model got to make it
("sent"), the result the model was shown ("told", null if it was never shown
one), and any other text that arrived with that result ("also_told").

The agent gets a fresh environment and a dummy key. By default the rig first
moves into a network namespace that has only loopback (Linux), so a hook must
reach its server by a path. --no-isolate skips that step.

With --interactive, the agent runs on the rig's own terminal,
as a person would use it, and there is no report.
"""

from __future__ import annotations

import argparse
import contextlib
import ctypes
import fcntl
import json
import os
import pwd
import shlex
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]

AGENTS = ("pi", "claude", "codex", "gemini", "opencode")
DUMMY_KEY = "dummy-key"
FINAL_TEXT = "Script finished."
CALL_FIELDS = {
    "shell": ("command",),
    "write": ("path", "content"),
    "read": ("path",),
    "raw": ("name", "input"),
}


class RigError(Exception):
    """The rig cannot run with the arguments it was given."""


# --- Scripted calls ---------------------------------------------------------


@dataclass
class Call:
    """One scripted call in the agent's own vocabulary, and what became of it."""

    spec: Json
    name: str
    input: Json | str  # a string for Codex's free-form tools
    id: str = field(default_factory=lambda: f"call_{uuid.uuid4().hex[:12]}")
    sent: bool = False
    told: str | None = None
    also_told: list[str] = field(default_factory=list)


def translate(agent: str, spec: Any, project: Path) -> Call:
    """Turn an agent-neutral call into the tool name and input that `agent` uses."""
    tool = spec.get("tool") if isinstance(spec, dict) else None
    if not isinstance(tool, str) or tool not in CALL_FIELDS:
        raise RigError(f'"tool" must be one of {", ".join(CALL_FIELDS)}: {spec!r}')
    for key in CALL_FIELDS[tool]:
        if not isinstance(spec.get(key), (dict, str) if key == "input" else str):
            raise RigError(f'a {tool} call needs a valid "{key}": {spec!r}')

    if tool == "raw":
        return Call(spec, spec["name"], spec["input"])
    if tool == "shell":
        if agent == "codex":
            return Call(spec, "exec_command", {"cmd": spec["command"]})
        name = {"claude": "Bash", "gemini": "run_shell_command"}.get(agent, "bash")
        return Call(spec, name, {"command": spec["command"]})

    path = str(project / spec["path"])
    if agent == "codex":  # no file tools: it reads by shell and writes by patch
        if tool == "read":
            return Call(spec, "exec_command", {"cmd": f"cat {shlex.quote(path)}"})
        added = "".join(f"+{line}\n" for line in spec["content"].splitlines())
        patch = f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch\n"
        return Call(spec, "apply_patch", patch)
    name = {"claude": tool.title(), "gemini": f"{tool}_file"}.get(agent, tool)
    path_key = {"pi": "path", "opencode": "filePath"}.get(agent, "file_path")
    content = {"content": spec["content"]} if tool == "write" else {}
    return Call(spec, name, {path_key: path, **content})


def parse_turns(agent: str, script: Any, project: Path) -> list[list[Call]]:
    if not isinstance(script, list) or [] in script:
        raise RigError("--calls must be a JSON list of calls or non-empty lists of calls")
    batches = [item if isinstance(item, list) else [item] for item in script]
    return [[translate(agent, spec, project) for spec in batch] for batch in batches]


# --- Wire formats -----------------------------------------------------------


@dataclass(frozen=True)
class Heard:
    """A piece of non-assistant input; `call_id` is set when it is a tool result."""

    text: str
    call_id: str | None = None


def flatten(content: Any) -> str:
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "\n".join(flatten(part) for part in content)
    if isinstance(content, dict) and isinstance(content.get("text"), str):
        return str(content["text"])
    return "" if content is None else json.dumps(content)


class Wire:
    """How one model API frames a conversation and a streamed answer."""

    route: str
    named_events = False

    def heard(self, body: Json) -> Iterator[Heard]:
        raise NotImplementedError

    def answer(self, calls: Sequence[Call], text: str) -> Iterator[Json | str]:
        """Yield stream events that make `calls`, or say `text` if there are none."""
        raise NotImplementedError


class ChatCompletions(Wire):
    route = "/chat/completions"

    def heard(self, body: Json) -> Iterator[Heard]:
        for message in body["messages"]:
            if message["role"] != "assistant":
                yield Heard(flatten(message.get("content")), message.get("tool_call_id"))

    def answer(self, calls: Sequence[Call], text: str) -> Iterator[Json | str]:
        tool_calls = [
            {
                "index": index,
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": json.dumps(call.input)},
            }
            for index, call in enumerate(calls)
        ]
        delta: Json = {"tool_calls": tool_calls} if calls else {"content": text}
        chunk = {"id": "chat", "object": "chat.completion.chunk", "model": "fake"}
        yield {**chunk, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
        reason = "tool_calls" if calls else "stop"
        yield {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}
        yield {**chunk, "choices": [], "usage": {"prompt_tokens": 1, "completion_tokens": 1}}
        yield "[DONE]"


class Messages(Wire):
    route = "/v1/messages"
    named_events = True

    def heard(self, body: Json) -> Iterator[Heard]:
        for message in body["messages"]:
            if message["role"] == "assistant":
                continue
            content = message["content"]
            for block in content if isinstance(content, list) else [content]:
                if isinstance(block, dict) and block.get("type") == "tool_result":
                    yield Heard(flatten(block.get("content")), block["tool_use_id"])
                else:
                    yield Heard(flatten(block))

    def answer(self, calls: Sequence[Call], text: str) -> Iterator[Json | str]:
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant"}
        yield {
            "type": "message_start",
            "message": {**message, "model": "fake", "content": [], "usage": usage},
        }
        blocks: list[tuple[Json, Json]] = [
            (
                {"type": "tool_use", "id": call.id, "name": call.name, "input": {}},
                {"type": "input_json_delta", "partial_json": json.dumps(call.input)},
            )
            for call in calls
        ] or [({"type": "text", "text": ""}, {"type": "text_delta", "text": text})]
        for index, (block, delta) in enumerate(blocks):
            yield {"type": "content_block_start", "index": index, "content_block": block}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        reason = "tool_use" if calls else "end_turn"
        yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
        yield {"type": "message_stop"}


class Responses(Wire):
    route = "/responses"
    named_events = True

    def heard(self, body: Json) -> Iterator[Heard]:
        for item in body["input"]:
            if item.get("type", "").endswith("_output"):
                yield Heard(flatten(item.get("output", item)), item.get("call_id"))
            elif "content" in item and item.get("role") != "assistant":
                yield Heard(flatten(item["content"]))

    def answer(self, calls: Sequence[Call], text: str) -> Iterator[Json | str]:
        response = {"id": f"resp_{uuid.uuid4().hex}"}
        yield {"type": "response.created", "response": response}
        content = [{"type": "output_text", "text": text}]
        message = {"type": "message", "role": "assistant", "content": content}
        for item in [self._item(call) for call in calls] or [message]:
            yield {"type": "response.output_item.done", "item": item}
        usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
        yield {"type": "response.completed", "response": {**response, "usage": usage}}

    @staticmethod
    def _item(call: Call) -> Json:
        namespace, _, name = call.name.rpartition(".")  # "mcp__notes.add" is namespaced
        item: Json = {"call_id": call.id, "name": name}
        if namespace:
            item["namespace"] = namespace
        if isinstance(call.input, str):
            return {**item, "type": "custom_tool_call", "input": call.input}
        return {**item, "type": "function_call", "arguments": json.dumps(call.input)}


class GenerateContent(Wire):
    route = ":streamGenerateContent"

    def heard(self, body: Json) -> Iterator[Heard]:
        for content in body["contents"]:
            for part in content["parts"] if content.get("role") != "model" else []:
                if result := part.get("functionResponse"):
                    response = result["response"]
                    shown = response.get("output", response.get("error", response))
                    yield Heard(flatten(shown), result.get("id"))
                else:
                    yield Heard(flatten(part))

    def answer(self, calls: Sequence[Call], text: str) -> Iterator[Json | str]:
        parts: list[Json] = [
            {"functionCall": {"id": call.id, "name": call.name, "args": call.input}}
            for call in calls
        ] or [{"text": text}]
        content = {"role": "model", "parts": parts}
        yield {"candidates": [{"content": content, "finishReason": "STOP"}]}


WIRES: dict[str, Wire] = {
    "pi": ChatCompletions(),
    "claude": Messages(),
    "codex": Responses(),
    "gemini": GenerateContent(),
    "opencode": ChatCompletions(),
}


# --- The fake model ---------------------------------------------------------


class Script:
    """Plays the turns in order and records what the agent reports back."""

    def __init__(self, wire: Wire, turns: list[list[Call]]) -> None:
        self.wire = wire
        self.turns = turns
        self.requests: list[Json] = []
        self.finished = False
        self._played = 0
        self._seen: Counter[str] = Counter()
        self._lock = threading.Lock()

    def reply(self, body: Json) -> list[Call]:
        """Return the calls that answer this request; none means "say the final text"."""
        with self._lock:
            self.requests.append(body)
            heard = list(self.wire.heard(body))
            texts = Counter(item.text for item in heard if item.call_id is None)
            if self._played:
                if not self._record(heard, list(texts - self._seen)):
                    return []  # another conversation, such as a subagent's
            elif not any(part.get("tools") for part in [body, *body.get("input", [])]):
                return []  # no tools on offer: housekeeping, such as naming the session
            self._seen = texts
            if self._played == len(self.turns):
                self.finished = True
                return []
            turn = self.turns[self._played]
            self._played += 1
            for call in turn:
                call.sent = True
            return turn

    def _record(self, heard: list[Heard], new_texts: list[str]) -> bool:
        """Note the results of the last turn played; False if `heard` holds none."""
        found = False
        for call in self.turns[self._played - 1]:
            for item in heard:
                if item.call_id and item.call_id.endswith(call.id):  # Gemini adds a prefix
                    call.told = item.text
                    call.also_told += new_texts
                    found = True
        return found


@contextlib.contextmanager
def serve(script: Script, status: int | None = None) -> Iterator[str]:
    """Serve `script` on a free loopback port and yield the base URL."""
    wire = script.wire

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if not self.path.partition("?")[0].endswith(wire.route):
                self.send_error(404)
                return
            if status:
                self.send_error(status)
                return
            stream = ""
            for event in wire.answer(script.reply(json.loads(raw)), FINAL_TEXT):
                if isinstance(event, str):
                    stream += f"data: {event}\n\n"
                else:
                    name = f"event: {event['type']}\n" if wire.named_events else ""
                    stream += f"{name}data: {json.dumps(event)}\n\n"
            payload = stream.encode()
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.send_header("Content-Length", str(len(payload)))
            self.end_headers()
            self.wfile.write(payload)

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


# --- Starting the agents ----------------------------------------------------


def launch_plan(
    agent: str, url: str, scratch: Path, prompt: str, extra: Sequence[str]
) -> tuple[list[str], dict[str, str]]:
    """Return the arguments and variables that point a headless `agent` at `url`."""
    if agent == "pi":
        model = {
            "id": "fake",
            "name": "fake",
            "reasoning": False,
            "input": ["text"],
            "cost": {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0},
            "contextWindow": 200_000,
            "maxTokens": 4096,
        }
        provider = {
            "baseUrl": f"{url}/v1",
            "apiKey": DUMMY_KEY,
            "api": "openai-completions",
            "models": [model],
        }
        # A throw-away extension declares the provider, leaving models.json untouched.
        extension = scratch / "provider.js"
        extension.write_text(
            f'export default (pi) => pi.registerProvider("rig", {json.dumps(provider)});\n'
        )
        args = ["-e", str(extension), "--model", "rig/fake", *extra, "-p", prompt]
        return args, {"PI_OFFLINE": "1"}
    if agent == "claude":
        return ["-p", prompt, *extra], {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
    if agent == "codex":
        table = f'{{name="rig",base_url="{url}/v1",env_key="RIG_KEY",wire_api="responses"}}'
        args = ["exec", "--skip-git-repo-check", "-m", "gpt-5.5"]
        args += ["-c", 'model_provider="rig"', "-c", f"model_providers.rig={table}"]
        return [*args, *extra, prompt], {"RIG_KEY": DUMMY_KEY}
    if agent == "gemini":
        return ["-m", "gemini-2.5-pro", *extra, "-p", prompt], {
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_API_KEY": DUMMY_KEY,
        }
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": DUMMY_KEY},
        "models": {"fake": {}},
    }
    return ["run", "-m", "rig/fake", *extra, prompt], {
        "OPENCODE_CONFIG_CONTENT": json.dumps({"provider": {"rig": provider}}),
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "npm_config_offline": "true",  # or a plugin makes start-up wait 70 s for npm
    }


def as_interactive(agent: str, argv: list[str]) -> list[str]:
    if agent == "gemini":
        return ["-i" if word == "-p" else word for word in argv]
    if agent == "opencode":
        return [*argv[1:-1], "--prompt", argv[-1]]
    return [word for word in argv if word not in ("-p", "exec", "--skip-git-repo-check")]


def select_gemini_auth(home: Path) -> None:
    """Gemini will not use a custom base URL until its settings name an auth type."""
    path = home / ".gemini" / "settings.json"
    try:
        settings = json.loads(path.read_text()) if path.exists() else {}
    except ValueError as error:
        raise RigError(f"{path} is not plain JSON: {error}") from error
    auth = settings.setdefault("security", {}).setdefault("auth", {})
    if "selectedType" not in auth:
        auth["selectedType"] = "gemini-api-key"
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(settings, indent=2))


def base_env(home: Path, project: Path, scratch: Path, node: Path | None) -> dict[str, str]:
    path = ([str(node.parent)] if node else []) + ["/usr/local/bin", "/usr/bin", "/bin"]
    return {
        "HOME": str(home),
        "PWD": str(project),
        "TMPDIR": str(scratch),
        "PATH": os.pathsep.join(path),
        "SHELL": "/bin/bash",
        "LANG": "C.UTF-8",
        "NO_COLOR": "1",
    }


def isolate_network() -> None:
    """Move this process into a new network namespace and bring its loopback up."""
    clone_newuser, clone_newnet, siocsifflags, iff_up = 0x10000000, 0x40000000, 0x8914, 1
    uid, gid = os.geteuid(), os.getegid()
    unprivileged = uid or 1000  # Claude Code will not skip permissions as root
    try:
        libc = ctypes.CDLL(None, use_errno=True)
        if libc.unshare(clone_newnet | clone_newuser):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{unprivileged} {uid} 1")
        Path("/proc/self/gid_map").write_text(f"{gid} {gid} 1")
        with socket.socket() as sock:
            fcntl.ioctl(sock, siocsifflags, struct.pack("16sH22x", b"lo", iff_up))
    except (AttributeError, OSError) as error:
        raise RigError(f"cannot make a network namespace ({error}); see --no-isolate") from error


def run_agent(argv: list[str], env: dict[str, str], cwd: Path, timeout: float) -> Json:
    """Run the agent to its end, then stop whatever is left in its process group."""
    started = time.monotonic()
    # Files, not pipes: a hook that outlives the agent would hold a pipe open.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        process = subprocess.Popen(
            argv,
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
            start_new_session=True,
        )
        timed_out = False
        try:
            process.wait(timeout)
        except subprocess.TimeoutExpired:
            timed_out = True
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        out.seek(0)
        err.seek(0)
        return {
            "exit_code": process.returncode,
            "timed_out": timed_out,
            "seconds": round(time.monotonic() - started, 1),
            "stdout": out.read().decode(errors="replace"),
            "stderr": err.read().decode(errors="replace"),
        }


# --- Command line -----------------------------------------------------------


def check_home(home: Path) -> None:
    """Refuse the invoking user's own home, however it is spelled."""
    real = [os.environ.get("HOME", "")]
    with contextlib.suppress(KeyError):
        real.append(pwd.getpwuid(os.getuid()).pw_dir)
    with contextlib.suppress(KeyError):
        real.append(pwd.getpwnam(os.environ["SUDO_USER"]).pw_dir)
    if any(os.path.isdir(path) and home.samefile(path) for path in real):
        raise RigError(f"--home {home} is your real home; give a throw-away directory")


def directory(text: str) -> Path:
    path = Path(text).expanduser().resolve()
    if not path.is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a directory")
    return path


def parse_args(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("agent", choices=AGENTS)
    add("--install", type=directory, required=True, help="directory holding node_modules")
    add("--home", type=directory, required=True, help="throw-away HOME for the agent")
    add("--project", type=directory, required=True, help="the agent's working directory")
    add("--calls", required=True, help="JSON list of scripted calls, or @FILE")
    add("--prompt", default="Run the script.", help="the user's prompt")
    add("--node", default="node", help="Node.js executable (pi needs 22.19 or later)")
    add("--env", action="append", default=[], metavar="NAME=VALUE", help="extra variable")
    add("--timeout", type=float, default=120, help="seconds before the agent is killed")
    add("--requests", type=Path, metavar="FILE", help="save the raw model requests here")
    add("--status", type=int, help="answer every model request with this HTTP error")
    add("--interactive", action="store_true", help="run the agent on this terminal")
    add("--no-isolate", action="store_true", help="stay on the machine's own network")
    split = argv.index("--") if "--" in argv else len(argv)
    return parser.parse_args(argv[:split], argparse.Namespace(extra=argv[split + 1 :]))


def run(args: argparse.Namespace) -> Json:
    check_home(args.home)
    executable = args.install / "node_modules" / ".bin" / args.agent
    if not executable.exists():
        raise RigError(f"{args.agent} is not installed: no {executable}")
    if not all("=" in item for item in args.env):
        raise RigError("--env takes NAME=VALUE")
    extra_env = dict(item.split("=", 1) for item in args.env)
    if "HOME" in extra_env:
        raise RigError("set HOME with --home, not --env")
    try:
        text = Path(args.calls[1:]).read_text() if args.calls.startswith("@") else args.calls
        turns = parse_turns(args.agent, json.loads(text), args.project)
    except (OSError, ValueError) as error:
        raise RigError(f"cannot read --calls: {error}") from error
    node = shutil.which(args.node)
    if args.agent == "gemini":
        select_gemini_auth(args.home)
    if not args.no_isolate:
        isolate_network()

    script = Script(WIRES[args.agent], turns)
    with tempfile.TemporaryDirectory(prefix="rig-") as name, serve(script, args.status) as url:
        scratch = Path(name)
        argv, agent_env = launch_plan(args.agent, url, scratch, args.prompt, args.extra)
        env = base_env(args.home, args.project, scratch, Path(node).absolute() if node else None)
        env = {**env, **agent_env, **extra_env}
        if args.interactive:
            argv = as_interactive(args.agent, argv)
            env["TERM"] = os.environ.get("TERM", "xterm")
            sys.exit(subprocess.call([str(executable), *argv], cwd=args.project, env=env))
        outcome = run_agent([str(executable), *argv], env, args.project, args.timeout)
    if args.requests:
        args.requests.write_text(json.dumps(script.requests, indent=2))
    calls = [
        {"call": call.spec, "sent": call.sent, "told": call.told, "also_told": call.also_told}
        for turn in turns
        for call in turn
    ]
    return {
        "agent": args.agent,
        "calls": calls,
        "model_requests": len(script.requests),
        "finished": script.finished,
        **outcome,
    }


def main(argv: list[str]) -> int:
    """Exit 0 with a report, 1 with a report if the agent timed out, 2 on bad input."""
    try:
        report = run(parse_args(argv))
    except RigError as error:
        print(f"rig: {error}", file=sys.stderr)
        return 2
    print(json.dumps(report, indent=2))
    return 1 if report["timed_out"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
