"""The server, the topics and the credentials. Whoever has them may be able to approve calls."""

import json
import re
import secrets
from dataclasses import asdict, dataclass
from typing import Self
from urllib.parse import urlsplit

from bouncer.core.errors import Problem
from bouncer.core.util.files import read_regular, write_private
from bouncer.core.util.folders import Folders

SET_UP = "Run `bouncer phone setup`."

_MAX_BYTES = 16 * 1024
_TOPIC = re.compile(r"[\w-]{1,64}", re.ASCII)
_LOOPBACK = re.compile(r"localhost|127(?:\.\d+){3}|::1")


@dataclass(frozen=True, repr=False)
class Pairing:
    server: str
    ask_topic: str
    """The gate writes to it, and the phone reads it."""
    answer_topic: str
    """The buttons write to it, and the gate reads it."""
    login: str = ""
    """The gate's access token, or its `user:password`. It goes to the server alone."""
    button_login: str = ""
    """The same, of an account that can only write. It travels inside every button."""

    def __post_init__(self) -> None:
        _check_server(self.server)
        if not (_TOPIC.fullmatch(self.ask_topic) and _TOPIC.fullmatch(self.answer_topic)):
            raise Problem("A topic is up to 64 letters, digits, dashes and underscores.")
        if not (self.login + self.button_login).isprintable():
            raise Problem("The login holds characters that no login has.")
        if self.button_login and self.button_login == self.login:
            raise Problem("The buttons need an account of their own: it is sent in every message.")

    @classmethod
    def new(cls, server: str) -> Self:
        """Return a pairing with random topics. A server's access rules can name their prefixes."""
        ask, answer = (f"bouncer-{kind}-{secrets.token_hex(16)}" for kind in ("ask", "answer"))
        return cls(server, ask, answer)

    @property
    def is_on_this_machine(self) -> bool:
        return bool(_LOOPBACK.fullmatch(urlsplit(self.server).hostname or ""))

    @property
    def is_encrypted(self) -> bool:
        return urlsplit(self.server).scheme == "https"

    def without_secrets(self, text: str) -> str:
        """Return text from the server or the network, which may quote an address or a header."""
        for secret in filter(None, [self.ask_topic, self.answer_topic, self.login]):
            text = text.replace(secret, "…")
        return text.replace(self.button_login, "…") if self.button_login else text


def load(folders: Folders) -> Pairing | None:
    """Return the pairing, or None if there is none. Raise `Problem` if it cannot be used."""
    try:
        content = read_regular(folders.pairing, _MAX_BYTES)
        return None if content is None else Pairing(**json.loads(content))
    except (OSError, ValueError, TypeError, AttributeError, Problem):
        raise Problem("The phone's pairing cannot be read.") from None  # the cause may quote it


def save(pairing: Pairing, folders: Folders) -> None:
    folders.pairing.unlink(missing_ok=True)  # or a mode that is too open would be kept
    write_private(folders.pairing, json.dumps(asdict(pairing), indent=2).encode())


def _check_server(server: str) -> None:
    try:
        parts = urlsplit(server)
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address or not server.isprintable() or re.search(r"[\s?#]", server):
        raise Problem("The server should be an address such as https://ntfy.example.org.")
    if "@" in parts.netloc:
        raise Problem("The server's address must hold no login: it is sent in every button.")
