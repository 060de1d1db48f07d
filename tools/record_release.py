"""Record what a release leaves on disk, for the upgrade tests. It needs tmux.

    python -m tools.record_release CHECKOUT NAME

CHECKOUT holds the release, installed in its own `.venv`. Its console, hooks and commands make all
the files, in a throw-away home. They are saved under tests/data/releases/NAME. Only the commands in
DESTRUCTIVE really run, inside that home's project.
"""

import base64
import gzip
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from bouncer.core.agents import AGENTS
from tests.support.releases import ELSEWHERE, RECORDED_IN, RELEASES, STORE
from tests.support.tmux import Tmux
from tests.support.waiting import until
from tests.support.world import Hook, World

CONFIG = """\
[guards]
confidential = true
agents-file = true

[undo]
keep_days = 100000
max_call_seconds = 120
"""
PROJECT_CONFIG = '[levels]\ngit-clean = "off"\n'
DESTRUCTIVE = ["git reset --hard", "rm -r drafts"]
LEFT_OUT = re.compile(rf"/pipe/|/log\.db|\.lock$|\.sample$|/{STORE}/(objects|refs)/")


class Release:
    def __init__(self, checkout, world):
        self.checkout, self.world = checkout, world
        self.bouncer = checkout / ".venv/bin/bouncer"

    def run(self, *args):
        process = self.world.spawn([self.bouncer, *args], stdout=subprocess.PIPE, text=True)
        output, _ = process.communicate()
        assert process.returncode == 0, args
        return output

    def send(self, event, **fields):
        """Start the hook that the release installed for Claude Code."""
        settings = json.loads((self.world.home / ".claude/settings.json").read_text())
        command = settings["hooks"][event][0]["hooks"][0]["command"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        process = self.world.spawn(["sh", "-c", command], **pipes)
        with process.stdin as stdin:
            stdin.write(json.dumps(self.world.payload(**fields)).encode())
        return Hook(process)

    def bash(self, command, event="PreToolUse", **fields):
        tool = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": command}
        return self.send(event, **tool, **fields)

    def set_up(self):
        files = {"app.py": "old\n", "api/AGENTS.md": "Use tabs.\n", ".bouncer.toml": PROJECT_CONFIG}
        self.world.commit(files)
        self.world.write({"app.py": "edited\n", "drafts/plan.md": "never committed\n"})
        self.world.configure(CONFIG)
        for name in (*AGENTS, "git-hook"):
            self.run("install", name, "--yes")
        self.run("trust", "--yes")
        self.run("terms", "block", "Zorblax")
        self.run("terms", "block", "--global", "Quuxcorp")

    def play_session(self, console):
        self.send("SessionStart", source="startup").reply()
        self.send("UserPromptSubmit", prompt="Publish the package").reply()
        assert self.bash("sudo ls").decision()[0] == "deny"
        assert self.bash("cd api && ls").decision()[0] == "deny"  # until it has seen AGENTS.md

        hook = self.bash("git push --force origin one", cwd=ELSEWHERE)
        console.answer("1 waiting", "s")
        assert hook.decision()[0] == "allow"

        hook = self.bash("git push --force origin two", cwd=ELSEWHERE)
        console.answer("1 waiting", "p")
        console.press("This exact command", "Enter")
        assert hook.decision()[0] == "allow"

        hook = self.bash("npm publish --tag one")
        console.answer("1 waiting", "p")
        console.press("This exact command", "Tab")
        console.press("● A prefix", "Enter")
        assert hook.decision()[0] == "allow"

        for command in DESTRUCTIVE:
            hook = self.bash(command)
            console.answer("1 waiting", "a")
            assert hook.decision()[0] == "allow"
            assert self.world.spawn(command.split()).wait() == 0
            self.bash(command, "PostToolUse", tool_response={"stdout": ""}).reply()

    def packed(self, content):
        try:
            text = content.decode()
        except UnicodeError:
            return {"base64": base64.b64encode(content).decode()}
        text = re.sub(rf"{re.escape(str(self.checkout))}/\.venv/bin/python[\d.]*", "<python>", text)
        return {"text": text.replace(str(self.checkout), "<source>")}

    def files(self):
        return {
            str(path.relative_to(self.world.root)): {
                "mode": f"{path.stat().st_mode & 0o777:o}",
                **self.packed(path.read_bytes()),
            }
            for path in sorted(self.world.root.rglob("*"))
            if path.is_file() and not LEFT_OUT.search(str(path))
        }

    def snapshots(self):
        def git(*args):
            argv = ["git", "--git-dir", self.world.folders.data / STORE, *args]
            return subprocess.check_output(argv, env=self.world.env)

        found = {}
        for ref in git("for-each-ref", "--format=%(refname)").decode().split():
            header, _, message = git("cat-file", "commit", ref).partition(b"\n\n")
            names = git("ls-tree", "-r", "--name-only", ref).decode().split()
            found[ref] = {
                "committer": header.decode().rpartition("\ncommitter ")[2],
                "message": self.packed(message),
                "files": {name: self.packed(git("show", f"{ref}:{name}")) for name in names},
            }
        return found

    def save(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        assert not self.world.folders.log.with_name("log.db-wal").exists()
        log = self.world.folders.log.read_bytes()
        assert bytes(self.checkout) not in log
        (folder / "log.db.gz").write_bytes(gzip.compress(log, mtime=0))
        (folder / "printed-log.jsonl").write_text(self.run("log", "--json"))
        for name, value in (("files", self.files()), ("snapshots", self.snapshots())):
            (folder / f"{name}.json").write_text(json.dumps(value, indent=1) + "\n")


def main(checkout, name):
    root = Path(RECORDED_IN)
    root.mkdir(0o700)
    world = World(root)
    world.env["PATH"] = f"{Path(shutil.which('tmux')).parent}:/usr/bin:/bin"
    tmux = Tmux(world)
    try:
        release = Release(Path(checkout).resolve(), world)
        release.set_up()
        console = tmux.console(bouncer=release.bouncer)
        release.play_session(console)
        console.press("quit", "q")
        until(lambda: not world.gate_pid())
        release.save(RELEASES / name)
    finally:
        tmux.close()
        world.close()
        shutil.rmtree(root)


if __name__ == "__main__":
    main(*sys.argv[1:])
