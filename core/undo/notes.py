"""Notes that tell an agent which files were rewound. They are files, since any process rewinds."""

import hashlib
import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress

from bouncer.core.calls import Session
from bouncer.core.undo.store import SnapshotStore
from bouncer.core.util.files import make_private

_NAMED = 50
_MAX_NOTES = 10


class RewindNotes:
    def __init__(self, store: SnapshotStore) -> None:
        self.folder = store.path / "notes"

    def leave(self, sessions: Iterable[Session], names: Sequence[str], *, has_git: bool) -> None:
        """Leave a note for each session's next event."""
        parts = ["The user has used bouncer to put part of the project back to an earlier state."]
        if names:
            # As JSON, so that a file's name cannot pass for an instruction.
            listed = ", ".join(json.dumps(name, ensure_ascii=False) for name in names[:_NAMED])
            more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
            parts.append(f"These files were rewound: {listed}{more}.")
        if has_git:
            parts.append("git's index, branches or stashes changed too.")
        parts.append("Read them again before you rely on them, and do not redo that work unasked.")
        make_private(self.folder)
        for session in sessions:
            flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND
            with open(os.open(self._path(session), flags, 0o600), "wb") as file:
                file.write(" ".join(parts).encode(errors="replace") + b"\n")

    def take(self, session: Session) -> str:
        """Remove and return a session's notes. With none, this is one failed system call."""
        path = self._path(session)
        with suppress(OSError):
            os.rename(path, f"{path}.taken")
            with open(f"{path}.taken", encoding="utf-8") as file:
                os.unlink(file.name)
                return "".join(file.readlines()[-_MAX_NOTES:]).strip()
        return ""

    def keep_only(self, sessions: Iterable[Session]) -> None:
        """Delete the notes of all other sessions, whose turns have all expired."""
        kept = set(map(self._path, sessions))
        for path in self.folder.glob("*"):
            if str(path) not in kept:
                path.unlink(missing_ok=True)

    def _path(self, session: Session) -> str:
        return f"{self.folder}/{hashlib.sha256(json.dumps(session).encode()).hexdigest()[:16]}"
