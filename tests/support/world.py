"""A throw-away home with a project, and the real `bouncer` and hook to use in it."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import uuid
from contextlib import suppress
from pathlib import Path

from bouncer.core.pipe.hook import hook_argv
from bouncer.core.pipe.lock import holder
from bouncer.core.util.folders import Folders
from tests.support.waiting import until

BOUNCER = str(Path(sys.executable).with_name("bouncer"))
PATH = os.environ["PATH"]


class Hook:
    """One running hook process, as Claude Code would start it."""

    def __init__(self, process):
        self.process = process

    @property
    def is_waiting(self):
        return self.process.poll() is None

    def reply(self):
        """The JSON that it printed, or None for no opinion."""
        self.process.stdin = None  # closed already
        output, _ = self.process.communicate(timeout=30)
        assert self.process.returncode == 0
        return json.loads(output) if output else None

    def decision(self):
        """The permission decision and its reason."""
        output = (self.reply() or {}).get("hookSpecificOutput", {})
        return output.get("permissionDecision"), output.get("permissionDecisionReason")


class World:
    def __init__(self, root):
        self.root = root
        self.home = root / "my home"
        self.project = self.home / "project"
        self.project.mkdir(parents=True)
        self.folders = Folders(root / "bouncer's home", root / "bouncer's home")
        self.env = {
            "HOME": str(self.home),
            "BOUNCER_HOME": str(self.folders.data),
            "PATH": PATH,
            "LANG": "C.UTF-8",
        }
        self.processes = []

    def run(self, *args, stdin="", env=()):
        return subprocess.run(
            [BOUNCER, *args],
            input=stdin,
            env={**self.env, **dict(env)},
            cwd=self.project,
            capture_output=True,
            text=True,
            timeout=60,
        )

    def spawn(self, argv, env=(), **options):
        process = subprocess.Popen(argv, env={**self.env, **dict(env)}, cwd=self.project, **options)
        self.processes.append(process)
        return process

    def serve(self, *flags):
        process = self.spawn([BOUNCER, "serve", *flags], stderr=subprocess.DEVNULL)
        until(lambda: self.gate_pid() == process.pid)
        return process

    def gate_pid(self):
        listener = holder(self.folders.pipe)
        return listener and int(re.search(r"process (\d+)", listener)[1])

    def configure(self, text):
        self.folders.config.mkdir(exist_ok=True)
        self.folders.config_file.write_text(text)

    def git(self, *args):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        argv = ["git", *identity, "-c", "init.defaultBranch=main", *args]
        return subprocess.check_output(argv, env=self.env, cwd=self.project, text=True)

    def write(self, files):
        """Paths from the project, with their text."""
        for name, text in files.items():
            (self.project / name).parent.mkdir(parents=True, exist_ok=True)
            (self.project / name).write_text(text)

    def commit(self, files):
        """Write and commit, making the project a repository if it is none yet."""
        self.write(files)
        if not (self.project / ".git").exists():
            self.git("init", "-q")
        self.git("add", "--", *files)
        self.git("commit", "-qm", "Add files")

    def send(self, event, payload, *, agent="claude", deadline=600, env=(), behind_shell=False):
        argv = hook_argv(agent, event, deadline, self.folders)
        if behind_shell:
            argv = ["sh", "-c", shlex.join(argv) + " || exit 2"]
        process = self.spawn(argv, env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        with suppress(BrokenPipeError), process.stdin as stdin:
            stdin.write(payload if isinstance(payload, bytes) else json.dumps(payload).encode())
        return Hook(process)

    def payload(self, **fields):
        return {"session_id": "s1", "cwd": str(self.project), **fields}

    def event(self, event, **fields):
        return self.send(event, self.payload(**fields))

    def bash(self, command, event="PreToolUse", **fields):
        fields.setdefault("tool_use_id", uuid.uuid4().hex)
        return self.event(event, tool_name="Bash", tool_input={"command": command}, **fields)

    def records(self, *filters):
        done = self.run("log", "--json", *filters)
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    def outcomes(self, *filters):
        return [(r["outcome"], r["decided_by"]) for r in self.records(*filters) if "outcome" in r]

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()
            if process.stdout:
                process.stdout.close()
        if (pid := self.gate_pid()) and pid != os.getpid():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        # An agent that is still dying sends its last event, which must not start another gate.
        if self.folders.pipe.is_dir() and not self.folders.pipe.is_symlink():
            self.folders.pipe.chmod(0o755)
            (self.folders.pipe / "bell").unlink(missing_ok=True)
