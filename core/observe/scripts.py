"""The scripts that the agent wrote in this session."""

import hashlib
import os
from collections.abc import Iterable

from bouncer.core.calls import UNKNOWN, SessionMemory
from bouncer.core.util.files import decode, open_regular

WRITTEN = "written"
"""A topic of the session's memory: the digest of each path, or from a release the path itself."""
MAX_SCRIPT = 128 * 1024


def written_by_agent(paths: Iterable[str], memory: SessionMemory) -> list[str]:
    """Return those of `paths` that the agent wrote in this session."""
    written = memory.get(WRITTEN, {})
    if not written:
        return []
    return [p for p in paths if path_digest(p) in written or os.path.normpath(p) in written]


def path_digest(path: str) -> str:
    """Return the key under which a written path is remembered. Its name may hold a secret."""
    return hashlib.sha256(os.path.normpath(path).encode(errors="replace")).hexdigest()[:32]


def text_of(path: str) -> str:
    """Return a script's text as it is now, or "" if there is no script there.

    One that cannot be read whole is `UNKNOWN`, and so asks.
    """
    if not os.path.isfile(path):
        return ""
    try:
        with open_regular(path) as file:
            content = file.read(MAX_SCRIPT + 1)
        if content.startswith((b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")):
            return ""  # a compiled program
        return decode(content).replace("\r\n", "\n") if len(content) <= MAX_SCRIPT else UNKNOWN
    except (OSError, ValueError):
        return UNKNOWN
