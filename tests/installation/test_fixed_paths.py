"""Paths that are written into people's settings, and so must outlive every upgrade.

test_upgrade.py runs the hooks that a release installed. These say which move would break them.
"""

import re
import sys
from importlib.metadata import entry_points
from importlib.util import find_spec

import pytest

from bouncer.core.pipe.hook import hook_argv
from bouncer.core.util.folders import CORE
from tests import ROOT

SCRIPTS = [
    "core/agents/opencode.mjs",
    "core/agents/pi.mjs",
    "core/agents/pi_command.mjs",
    "core/pipe/client.mjs",
    "core/pipe/replies.mjs",
]


def test_the_hook_command_never_changes_since_codex_trusts_its_hash(world):
    assert hook_argv("codex", "PreToolUse", 86400, world.folders) == [
        *(sys.executable, "-I", "-S", "-c"),
        "import sys;sys.path.insert(0,sys.argv.pop(1));import client as bouncer;bouncer.main()",
        str(ROOT / "core/pipe"),
        *("codex", "PreToolUse", "86400", str(world.folders.data), str(world.folders.config)),
    ]
    assert (ROOT / "core/pipe/client.py").is_file()


def test_no_module_beside_the_client_hides_a_standard_one():
    """The hook puts that folder first on `sys.path`."""
    names = {path.stem for path in (ROOT / "core/pipe").iterdir()}
    assert names & sys.stdlib_module_names == set()


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_script_stays_where_it_is_and_finds_what_it_imports(script):
    path = ROOT / script
    imported = re.findall(r'from "(\.[^"]+)"', path.read_text())
    assert [name for name in imported if not (path.parent / name).is_file()] == []


@pytest.mark.parametrize("client", ["client.py", "client.mjs"])
def test_a_client_starts_the_gate_by_a_name_that_exists(client):
    """An agent that loaded the JavaScript client keeps the old one until it is restarted."""
    assert '"-m", "bouncer.core.background"' in (ROOT / "core/pipe" / client).read_text()
    assert find_spec("bouncer.core.background")


def test_the_entry_point_is_the_one_in_installed_git_hooks():
    (script,) = entry_points(group="console_scripts", name="bouncer")
    assert script.value == "bouncer.console.cli:main"
    assert callable(script.load())


def test_the_file_that_a_gate_watches_for_upgrades_exists():
    assert CORE == ROOT / "core"
    assert (CORE / "__init__.py").is_file()
