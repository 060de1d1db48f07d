"""Machines unlike this one: other locales, an old git or SQLite, and programs in other places."""

import json
import os
import shlex
import shutil
import subprocess

import psutil
import pytest

from bouncer.core.util import search_path
from bouncer.core.util.folders import Folders
from tests.support.world import BOUNCER, PATH


@pytest.fixture(scope="module", params=["en_US.ISO-8859-1", "ja_JP.EUC-JP", "ASCII"])
def locale(request, tmp_path_factory):
    """The variables of a locale that is not UTF-8."""
    if request.param == "ASCII":
        return {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONIOENCODING": "latin-1"}
    if not os.path.isdir("/usr/share/i18n/locales"):
        pytest.skip("needs the sources of glibc's locales")
    folder, (language, charset) = tmp_path_factory.mktemp("locale"), request.param.split(".")
    subprocess.run(["localedef", "-i", language, "-f", charset, folder / request.param], check=True)
    return {"LOCPATH": str(folder), "LC_ALL": request.param}


def test_paths_and_output_are_utf8_under_any_locale(world, locale):
    world.folders = Folders(world.root / "Zoë", world.root / "Zoë")
    world.env |= locale | {"BOUNCER_HOME": str(world.folders.data)}
    world.commit({"a.txt": "a"})
    world.write({"données 日本語/draft.txt": "unsaved"})
    (world.project / "lién").symlink_to(world.folders.config)

    assert world.run("install", "claude", "--yes").returncode == 0
    settings = json.loads((world.home / ".claude/settings.json").read_text())
    assert str(world.folders.data) in shlex.split(
        settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    )
    assert "Deletes 1 file" in world.run("explain", "--preview", "rm -r 'données 日本語'").stdout
    for start_gate in (lambda: None, world.serve):
        start_gate()
        decision, reason = world.bash("echo 日本語 > lién/config.toml").decision()
        assert (decision, "path-bouncer" in reason) == ("deny", True)
    assert "echo 日本語 > lién" in world.run("log").stdout
    assert "✓ The registered hook denied a canary call" in world.run("doctor").stdout

    world.folders.pipe.chmod(0o755)
    assert f"{world.folders.pipe} must be" in world.bash("ls").decision()[1]


def plant(folder, name, script):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    return folder


def findings(world):
    report = json.loads(world.run("doctor", "--json").stdout)
    return {each["check"]: each["message"] for each in report["findings"]}


def test_an_old_git_is_named_and_never_run_in_a_repository(world):
    world.commit({"a.txt": "a"})
    world.write({"build/out": "", "src/draft.py": ""})
    ran = world.root / "ran"
    old = plant(world.root / "old", "git", f'echo "$@" >> "{ran}"; echo git version 2.30.2')
    world.env["PATH"] = f"{old}:{PATH}"
    why = f"git 2.32 or later is needed, and {old}/git is 2.30.2"

    assert why in " ".join(world.run("explain", "--preview", "rm -r build src").stdout.split())
    for command in ("rewind", "undo"):
        assert world.run(command).stderr == f"bouncer: {why}\n"
    assert why in findings(world)["git"]
    gate = world.spawn([BOUNCER, "serve"], stderr=subprocess.PIPE, text=True)
    with gate.stderr:
        assert any(why in line for line in gate.stderr)
        assert world.event("UserPromptSubmit", prompt="hi").reply() is None
        assert world.bash("touch new").reply() is None
        assert world.bash("rm -r src").decision()[0] == "ask"
    assert set(ran.read_text().splitlines()) == {"--version"}


def test_an_old_sqlite_is_named(world):
    (world.root / "sitecustomize.py").write_text(
        "import sqlite3\nsqlite3.sqlite_version_info, sqlite3.sqlite_version = (3, 34, 1), '3.34.1'"
    )
    world.env["PYTHONPATH"] = str(world.root)
    why = "SQLite 3.35 or later is needed, with FTS5 and JSON, and this Python has 3.34.1"
    assert world.run("serve").stderr == f"bouncer: {why}\n"
    assert why in findings(world)["sqlite"]


def test_a_background_gate_finds_the_persons_programs_and_never_the_agents(world):
    world.commit({"a.txt": "a"})
    mine = plant(world.home / "tools", "git", f'exec "{shutil.which("git")}" "$@"')
    projects = plant(world.project / "bin", "tmux", "")
    unused = plant(world.home / "other", "node", "")
    world.run("install", "claude", "--yes", env={"PATH": f"bin:{projects}:{unused}:{mine}"})
    agents = plant(world.home / "agents", "git", f'touch "{world.root}/ran"')
    payload = world.payload(tool_name="Bash", tool_input={"command": "git reset --hard"})
    world.send("PreToolUse", payload, env={"PATH": f"{agents}:{PATH}", "LANG": "C"}).reply()

    first, *usual = search_path.for_background_gate(world.folders).split(":")
    assert first == str(mine)
    assert "/usr/bin" in usual and not any(str(world.root) in folder for folder in usual)
    assert psutil.Process(world.gate_pid()).environ()["LANG"] == "C.UTF-8"
    assert not (world.root / "ran").exists()

    plant(mine, "git", f'touch "{world.root}/mine"')
    world.bash("git clean -fd").reply()
    assert (world.root / "mine").exists()
    assert f"With no console open, {mine}/git does not work" in findings(world)["git"]


@pytest.mark.parametrize("command", ["doctor", "explain ls", "rules", "config check", "trust"])
def test_a_deleted_working_folder_is_named(world, command):
    script = f'rmdir "$PWD"; exec "$0" {command}'
    process = world.spawn(["sh", "-c", script, BOUNCER], stderr=subprocess.PIPE, text=True)
    assert "bouncer: the working folder has been deleted" in process.communicate(timeout=60)[1]
