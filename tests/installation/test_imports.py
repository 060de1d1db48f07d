"""What each command imports. A careless import would slow every start, and fail no other test."""

import json
import re
import shlex
import subprocess
import sys

import pytest

from bouncer.console.cli import main
from bouncer.core.pipe.hook import hook_argv
from tests.support.waiting import until
from tests.support.world import BOUNCER

LOG = {"aiosqlite", "asyncio"}
CONFIG = {"pydantic"}
SLOW = LOG | CONFIG | {"bashlex", "httpx", "pygments", "regex", "rich", "textual"}
SLOW |= {"tomlkit", "watchfiles", "yaml"}
LIST_IMPORTS = {"PYTHONPROFILEIMPORTTIME": "1"}

MAY_IMPORT = {
    "--help": set(),
    "--version": set(),
    "approvals list": LOG,
    "config show": CONFIG,
    "container box": CONFIG,
    "demo": CONFIG | {"asyncio"},
    "diff": CONFIG,
    "doctor": LOG | CONFIG | {"tomlkit"},
    "explain 'git push --force'": CONFIG,
    "install claude --yes": CONFIG,
    "judge status": LOG | CONFIG,
    "log": LOG | {"rich"},
    "phone off": CONFIG | {"tomlkit"},
    "pre-push config -- origin": set(),
    "replay --log": LOG | CONFIG | {"rich", "tomlkit"},
    "rescue": LOG | CONFIG,
    "rewind --list": CONFIG,
    "rules": CONFIG,
    "sessions": LOG | {"rich"},
    "stats": LOG | {"rich"},
    "status": set(),
    "submit": set(),
    "suggest": LOG | CONFIG | {"rich", "tomlkit"},
    "terms list": set(),
    "trust": CONFIG,
    "undo --list": CONFIG,
    "uninstall claude --yes": CONFIG,
}


def packages_in(import_times):
    return set(re.findall(r"^import time: +\d+ \| +\d+ \| +(\w+)", import_times, re.MULTILINE))


def test_every_command_is_checked():
    checked = {command.split()[0] for command in MAY_IMPORT} | {"serve"}
    assert set(main.commands) <= checked


@pytest.mark.parametrize("command", MAY_IMPORT)
def test_a_command_imports_only_the_slow_packages_that_it_needs(world, command):
    done = world.run(*shlex.split(command), env=LIST_IMPORTS)
    assert not re.search("^(Traceback|Usage:)", done.stderr, re.MULTILINE)
    imported = packages_in(done.stderr)
    assert "bouncer" in imported
    assert imported & SLOW <= MAY_IMPORT[command]


@pytest.mark.parametrize("role", ["serve", "background"])
def test_a_gate_with_no_screen_imports_no_screen_and_no_model_client(world, role):
    folders = [world.folders.data, world.folders.config]
    argv = {
        "serve": [BOUNCER, "serve"],
        "background": [sys.executable, "-m", "bouncer.core.background", *folders],
    }
    with (told := world.root / "told").open("w") as stderr:
        gate = world.spawn(argv[role], LIST_IMPORTS, stderr=stderr)
    until(lambda: world.gate_pid() == gate.pid)
    assert world.bash("git status").reply() is None
    assert world.bash("sudo ls").decision()[0] == "deny"
    assert packages_in(told.read_text()) & SLOW == LOG | CONFIG


def test_the_hook_imports_next_to_nothing(world):
    def imported_by(python, *args, stdin=""):
        argv = [python, "-X", "importtime", *args]
        options = {"input": stdin, "env": world.env, "capture_output": True, "text": True}
        return packages_in(subprocess.run(argv, check=True, **options).stderr)

    world.serve()
    call = world.payload(tool_name="Bash", tool_input={"command": "sudo ls"})
    hook = hook_argv("claude", "PreToolUse", 600, world.folders)
    imported = imported_by(*hook, stdin=json.dumps(call))
    assert world.outcomes() == [("blocked", "rule")]
    assert "client" in imported
    imported -= imported_by(sys.executable, "-I", "-S", "-c", "pass")
    assert imported - set(sys.builtin_module_names) <= {"client", "select"}


def test_a_console_imports_nothing_of_the_phone_unless_it_has_one(world):
    code = "import sys, bouncer.console.cli, bouncer.console.run; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], env=world.env, text=True)
    assert {"bouncer.core.phone", "httpx"}.isdisjoint(modules.split())
