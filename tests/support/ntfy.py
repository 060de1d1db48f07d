"""The real ntfy server on a loopback port, and a stand-in for the app that taps its buttons."""

import os
import shutil
import socket
import subprocess
from contextlib import suppress

import httpx

from tests.support.waiting import eventually, until

NTFY = shutil.which("ntfy")
PATH = os.environ["PATH"]


def token_of(name):
    return "tk_" + f"{name}1".ljust(29, "0")


class NtfyServer:
    """A server with a config of its own, which names no other host."""

    def __init__(self, folder):
        assert NTFY, "These tests need ntfy on PATH."
        self.folder = folder
        folder.mkdir()
        (folder / "server.yml").write_text("{}")
        # Held, though not listened on, so that nobody else is given the port during a restart.
        self._reserved = socket.socket()
        self._reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reserved.bind(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._reserved.getsockname()[1]}"
        self.url = f"http://{self.address}"
        self.process = None
        self._client = httpx.Client(trust_env=False, timeout=30)

    def start(self, **options):
        """Start it. By default it keeps its messages through a restart, and limits nobody."""
        usual = {"cache_file": self.folder / "cache.db", "visitor_request_limit_burst": 100_000}
        variables = {f"NTFY_{name.upper()}": str(v) for name, v in (usual | options).items()}
        argv = [NTFY, "serve", "--config", "server.yml", "--listen-http", self.address]
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                argv, cwd=self.folder, env={"PATH": PATH, **variables}, stdout=log, stderr=log
            )
        until(self._is_up)
        return self

    def start_with_accounts(self, access):
        """Start it closed to all but these `user:topics:permission` entries."""
        users = {entry.partition(":")[0] for entry in access} - {"*"}
        unusable_hash = "$2a$10$" + "a" * 53  # only the tokens are used
        return self.start(
            auth_file=self.folder / "auth.db",
            auth_default_access="deny-all",
            auth_users=",".join(f"{user}:{unusable_hash}:user" for user in users),
            auth_tokens=",".join(f"{user}:{token_of(user)}" for user in users),
            auth_access=",".join(access),
        )

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def close(self):
        self.stop()
        self._client.close()
        self._reserved.close()

    def request(self, method, url, **options):
        assert url.startswith(f"{self.url}/")
        return self._client.request(method, url, **options)

    def _is_up(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with suppress(httpx.TransportError):
            return self.request("GET", f"{self.url}/v1/health").is_success
        return False


class App:
    """Does what ntfy's documentation says that its apps do."""

    def __init__(self, server, topic, user=None):
        self.server, self.topic = server, topic
        self._headers = {"Authorization": f"Bearer {token_of(user)}"} if user else {}

    def events(self):
        url = f"{self.server.url}/{self.topic}/json?poll=1"
        response = self.server.request("GET", url, headers=self._headers).raise_for_status()
        return [httpx.Response(200, text=line).json() for line in response.text.split("\n")[:-1]]

    def showing(self):
        """Return the notifications that have been neither replaced nor withdrawn."""
        latest = {event["sequence_id"]: event for event in self.events()}
        return [event for event in latest.values() if event["event"] == "message"]

    async def shows(self, text):
        def found():
            return [
                each for each in self.showing() if text in f"{each['title']}\n{each['message']}"
            ]

        (message,) = await eventually(found)
        return message

    async def is_cleared(self):
        return await eventually(lambda: not self.showing())

    def tap(self, message, label):
        (button,) = (each for each in message["actions"] if each["label"] == label)
        headers = button.get("headers", {})
        response = self.server.request(
            "POST", button["url"], content=button["body"], headers=headers
        )
        response.raise_for_status()


def labels_of(message):
    return [button["label"] for button in message.get("actions", [])]
