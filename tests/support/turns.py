"""An agent's turns as its hooks report them, and the commands that take them back."""

import json
import subprocess
import uuid
from contextlib import contextmanager

OPAQUE = "make step"
"""A command that matches no rule, and whose effects bouncer cannot read. It is never run."""
PATIENT = "[undo]\nmax_call_seconds = 120\n"
"""A config under which a loaded machine cuts no checkpoint short."""
_GIT_CONFIG = """
[user]
name = Test
email = test@example.org
[init]
defaultBranch = main
[protocol "file"]
allow = always
[gc]
auto = 0
"""


def prepare(world):
    """Give the throw-away home its settings for git and bouncer."""
    (world.home / ".gitconfig").write_text(_GIT_CONFIG)
    world.env["GIT_CEILING_DIRECTORIES"] = str(world.root)
    world.configure(PATIENT)


def sh(world, command, *, check=True):
    """Really run a command, and return its output. Its paths must lie in the test's temp folder."""
    done = subprocess.run(
        ["bash", "-c", command],
        cwd=world.project,
        env=world.env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    assert not (check and done.returncode), (command, done.stderr)
    return done.stdout


def bouncer(world, *args):
    """Run a command that must succeed, and return all that it printed."""
    done = world.run(*args)
    assert done.returncode == 0, (args, done.stdout, done.stderr)
    return done.stdout + done.stderr


def rewind(world, *args):
    return bouncer(world, "rewind", "--yes", *args)


def listed_turns(world):
    """Return the project's turns by their prompts, oldest first."""
    lines = bouncer(world, "rewind", "--list", "--json").splitlines()
    return {turn["prompt"]: turn for turn in map(json.loads, lines)}


class Refused(Exception):
    """The gate did not let a call through."""


class Session:
    """One session of Claude Code. The body of each `with` stands for what the agent does."""

    def __init__(self, world, name="s1"):
        self.world, self.name = world, name

    def send(self, event, **fields):
        """Run the hook for an event, and return its reply."""
        return self.world.event(event, session_id=self.name, **fields).reply()

    @contextmanager
    def turn(self, prompt="Do it"):
        self.send("UserPromptSubmit", prompt=prompt)
        yield
        self.send("Stop")

    def begin(self, tool, **arguments):
        """Announce a call, and return the fields for its result, or raise `Refused`."""
        fields = {"tool_name": tool, "tool_input": arguments, "tool_use_id": uuid.uuid4().hex}
        output = (self.send("PreToolUse", **fields) or {}).get("hookSpecificOutput", {})
        if output.get("permissionDecision") not in (None, "allow"):
            raise Refused(output["permissionDecisionReason"])
        return fields

    @contextmanager
    def call(self, tool, **arguments):
        fields = self.begin(tool, **arguments)
        yield
        self.send("PostToolUse", **fields, tool_response={"stdout": ""})

    def opaque(self, command=OPAQUE):
        return self.call("Bash", command=command)

    def run(self, command):
        """Make a shell call, and really run its command."""
        with self.call("Bash", command=command):
            sh(self.world, command)

    def run_unseen(self, command):
        """Really run a command, as part of a call that bouncer cannot read."""
        with self.opaque():
            sh(self.world, command)

    def write(self, name, text):
        with self.call("Write", file_path=str(self.world.project / name), content=text):
            self.world.write({name: text})

    def edit(self, name, old, new):
        path = self.world.project / name
        with self.call("Edit", file_path=str(path), old_string=old, new_string=new):
            path.write_bytes(path.read_bytes().replace(old.encode(), new.encode(), 1))
