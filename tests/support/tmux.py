"""Real terminals for real programs, on a tmux server of the test's own."""

import re
import shlex
import shutil
import subprocess
import tempfile
import time

from tests.support.waiting import SECONDS, until
from tests.support.world import BOUNCER

_KEY_GAP = 0.1
"""Keys that come too soon count as pasted: within 10 ms in the console, and 30 ms in Gemini."""
_BOLD = r"\x1b\[(0;)?1m"
_STYLES = r"(\x1b\[[\d;]*m)*"


class Tmux:
    def __init__(self, world):
        self.world = world
        self._folder = tempfile.mkdtemp(prefix="tmux-")  # short, as a socket's path must be
        self._panes = 0

    def __call__(self, *args, check=True):
        argv = ["tmux", "-u", "-f", "/dev/null", "-S", f"{self._folder}/socket", *args]
        env = {**self.world.env, "SHELL": "/bin/sh"}
        return subprocess.run(argv, env=env, capture_output=True, text=True, check=check).stdout

    def open(self, argv, size=(120, 32)):
        self._panes += 1
        name, command = f"pane{self._panes}", "exec " + shlex.join(map(str, argv))
        options = ["-s", name, "-x", str(size[0]), "-y", str(size[1]), "-c", self.world.project]
        self("new-session", "-d", *options, command)
        return Pane(self, name)

    def console(self, *args, bouncer=BOUNCER):
        pane = self.open([bouncer, *args])
        pane.wait_for("quit")
        return pane

    def close(self):
        self("kill-server", check=False)
        shutil.rmtree(self._folder)


class Pane:
    def __init__(self, tmux, name):
        self.tmux = tmux
        self.name = name

    def text(self):
        return self.tmux("capture-pane", "-p", "-t", self.name, check=False)

    def painted(self):
        """With its colours."""
        return self.tmux("capture-pane", "-e", "-p", "-t", self.name)

    def wait_for(self, text, seconds=SECONDS):
        self._wait_until(lambda: text in self.text(), f"{text!r} never appeared", seconds)

    def keys(self, *keys):
        self.tmux("send-keys", "-t", self.name, *keys)

    def press(self, shown, *keys):
        """Wait for some text, then press keys that work at once."""
        self.wait_for(shown)
        time.sleep(_KEY_GAP)
        self.keys(*keys)

    def answer(self, shown, key):
        """Wait for some text in the console, and press a key once the key bar shows it in bold."""
        label = re.escape(key.replace("C-", "^"))
        hint = re.compile(f"{_BOLD}{_STYLES}{label}{_STYLES} [A-Za-z]")
        self.wait_for(shown)
        self._wait_until(lambda: hint.search(self.painted()), f"{key!r} never came to work")
        self.press(shown, key)

    def _wait_until(self, condition, failure, seconds=SECONDS):
        try:
            until(condition, seconds)
        except AssertionError:
            raise AssertionError(f"{failure} in:\n{self.text()}") from None
