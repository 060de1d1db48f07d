"""Real terminals for real programs, on a tmux server of the test's own."""

import re
import shlex
import shutil
import subprocess
import tempfile
import time

from bouncer.console.keys.stray import WAIT
from tests.support.waiting import until
from tests.support.world import BOUNCER

_ALLOW_IN_BOLD = re.compile(r"\x1b\[(0;)?1m(\x1b\[[\d;]*m)*a(\x1b\[[\d;]*m)* allow")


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

    def wait_for(self, text, seconds=30):
        try:
            until(lambda: text in self.text(), seconds)
        except AssertionError:
            raise AssertionError(f"{text!r} never appeared in:\n{self.text()}") from None

    def keys(self, *keys):
        self.tmux("send-keys", "-t", self.name, *keys)

    def answer(self, shown, *keys):
        """Wait for a call, look at it for long enough, and press keys."""
        self.wait_for(shown)
        time.sleep(WAIT + 0.3)
        if keys[0] in list("aspenYA") and "a allow" in self.text():  # a busy machine is later
            until(lambda: _ALLOW_IN_BOLD.search(self.painted()))
        for key in keys:
            self.keys(key)
            time.sleep(0.1)
