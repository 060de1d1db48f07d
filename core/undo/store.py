"""Snapshots in a private, bare git repository.

Each is a commit under `refs/snapshots/`, whose message describes it and whose tree holds a manifest
and blobs. Bytes go in through `fast-import` and out through `cat-file`, so no filter or attribute
sees them. The ref is written last, so a snapshot is either whole or not there.
"""

import io
import json
import os
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import IO

from bouncer.core.errors import Problem
from bouncer.core.settings.undo import MB, UndoSettings
from bouncer.core.undo.losses.git_queries import as_lines, blob_hash
from bouncer.core.undo.snapshot import Manifest, Snapshot
from bouncer.core.util.files import locked
from bouncer.core.util.folders import Folders

_FORMAT = "v1.git"
_REFS = "refs/snapshots/"
_CHUNK = 1 << 20
_MAX_PACKS = 40
_GIT_SECONDS = 600
_AFTER_TRIMMING = 0.8
"""The share of the size limit to trim to, so that the next snapshot sets off no repack."""
# Compression and deltas would cost more time than a call can wait. Small imports stay packs too,
# since fast-import looks for duplicates only in packs.
_SETTINGS = (
    *("core.compression=0", "core.bigFileThreshold=1m", "pack.depth=0", "pack.window=0"),
    *("fastimport.unpackLimit=0", "repack.writeBitmaps=false", "gc.auto=0"),
)
_VARIABLES = {
    "GIT_CONFIG_NOSYSTEM": "1",
    "MALLOC_TOP_PAD_": "4194304",  # or glibc resizes the heap for each blob, which doubles the time
}

Copy = Callable[[str, IO[bytes]], None]
"""Writes the blob with that id to a file."""


class StoreFailed(Problem):
    pass


class Writer:
    """Streams one snapshot's blobs and commit to `git fast-import`."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._marks: dict[str, int] = {}
        self._count = self._size = 0

    def add(self, source: IO[bytes], size: int) -> str:
        """SnapshotStore the next `size` bytes as a blob, and return its id."""
        self._count += 1
        self._stream.write(b"blob\nmark :%d\ndata %d\n" % (self._count, size))
        digest = blob_hash(size)
        for chunk in _chunks(source, size):
            digest.update(chunk)
            self._stream.write(chunk)
        self._marks[digest.hexdigest()] = self._count
        self._size += size
        return digest.hexdigest()

    def add_bytes(self, content: bytes) -> str:
        return self.add(io.BytesIO(content), len(content))

    def commit(self, snapshot: Snapshot, manifest: Manifest) -> Snapshot:
        listing = self.add_bytes(manifest.encode())
        snapshot = replace(snapshot, size=self._size)
        message = json.dumps(asdict(snapshot))
        rows = [
            f"commit {_REFS}{snapshot.id}",
            f"committer bouncer <> {int(snapshot.time)} +0000",
            f"data {len(message)}\n{message}",
            f"M 644 :{self._marks.pop(listing)} manifest.json",
            *(f"M 644 :{mark} {blob[:2]}/{blob[2:]}" for blob, mark in self._marks.items()),
            "done",
        ]
        self._stream.write(as_lines(rows))
        return snapshot


class SnapshotStore:
    def __init__(self, folders: Folders) -> None:
        self.path = folders.data / "undo" / _FORMAT

    def snapshots(self) -> list[Snapshot]:
        """Return every snapshot, newest first."""
        if not self.path.exists():
            return []
        rows = self._run("for-each-ref", "--format=%(contents)", _REFS).splitlines()
        return sorted((Snapshot(**json.loads(row)) for row in rows if row), key=lambda s: -s.time)

    def manifest(self, snapshot: Snapshot) -> Manifest:
        return Manifest.decode(self._run("cat-file", "blob", f"{_REFS}{snapshot.id}:manifest.json"))

    @contextmanager
    def writing(self, seconds: float = _GIT_SECONDS) -> Iterator[Writer]:
        self._create()
        importing = ("fast-import", "--quiet", "--done", "--force")
        with (
            locked(self.path, is_shared=True),
            self._git(*importing, seconds=seconds) as (stdin, _),
        ):
            yield Writer(stdin)

    @contextmanager
    def reading(self) -> Iterator[Copy]:
        with locked(self.path, is_shared=True), self._git("cat-file", "--batch") as (stdin, stdout):

            def copy(blob: str, target: IO[bytes]) -> None:
                stdin.write(as_lines([blob]))
                stdin.flush()
                size = stdout.readline().rpartition(b" ")[2].strip()
                if not size.isdigit():
                    raise StoreFailed(f"the snapshot store has lost object {blob}")
                target.writelines(_chunks(stdout, int(size)))
                stdout.read(1)

            yield copy

    def tidy(self, settings: UndoSettings) -> None:
        """Keep to the limits on age and size. For size, the newest snapshot never goes."""
        if not self.path.exists():
            return
        with locked(self.path):
            self._remove_wreckage()
        kept, oldest = self.snapshots(), time.time() - settings.keep_days * 86_400
        if expired := [snapshot for snapshot in kept if snapshot.time < oldest]:
            self._remove(expired)
            del kept[-len(expired) :]
        while len(kept) > 1 and (size := self.size()) > settings.max_total_mb * MB:
            surplus = []
            while len(kept) > 1 and size > settings.max_total_mb * MB * _AFTER_TRIMMING:
                surplus.append(kept.pop())
                size -= surplus[-1].size
            self._remove(surplus)
        if len(list(self.path.glob("objects/pack/*.pack"))) > _MAX_PACKS:
            self._run("repack", "--geometric=2", "-dnq")

    def size(self) -> int:
        return sum(path.stat().st_size for path in self.path.glob("objects/*/*"))

    def _remove(self, snapshots: list[Snapshot]) -> None:
        """Delete snapshots. Only `prune` destroys objects, so only it waits for a save to end."""
        self._run(
            "update-ref", "--stdin", stdin=as_lines(f"delete {_REFS}{s.id}" for s in snapshots)
        )
        self._run("repack", "-Adnq")
        with locked(self.path):
            self._run("prune", "--expire=now")

    def _remove_wreckage(self) -> None:
        """Delete what a save leaves when it is killed, or runs out of space."""
        leftovers = ("objects/pack/tmp_*", "objects/pack/*.keep", "objects/pack/.tmp-*")
        for pattern in (*leftovers, "fast_import_crash_*", "*.lock", f"{_REFS}*.lock"):
            for path in self.path.glob(pattern):
                path.unlink(missing_ok=True)

    def _create(self) -> None:
        if self.path.exists():
            return
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=self.path.parent))
        try:
            self._run(
                "init", "--quiet", "--bare", "--template=", "--object-format=sha1", str(draft)
            )
            with suppress(OSError):  # another save got there first
                draft.rename(self.path)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def _run(self, *args: str, stdin: bytes = b"") -> bytes:
        with self._git(*args) as (to_git, from_git):
            to_git.write(stdin)
            to_git.close()
            return from_git.read()

    @contextmanager
    def _git(
        self, *args: str, seconds: float = _GIT_SECONDS
    ) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """Run git on the store, and yield its input and output. No user config reaches it."""
        variables = {"PATH": os.environ.get("PATH", os.defpath), **_VARIABLES}
        if args[0] != "init":
            variables["GIT_DIR"] = str(self.path)
        argv = ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), *args]
        pipe, started = subprocess.PIPE, time.monotonic()
        process = subprocess.Popen(
            argv, _CHUNK, stdin=pipe, stdout=pipe, stderr=pipe, env=variables, cwd="/", umask=0o077
        )
        assert process.stdin and process.stdout and process.stderr
        watchdog = threading.Timer(seconds, process.kill)
        watchdog.start()
        try:
            with suppress(BrokenPipeError), process.stdin:  # git has died, and says why below
                yield process.stdin, process.stdout
        finally:
            process.stdout.close()
            with process.stderr:
                complaint = process.stderr.read().decode(errors="replace")
            process.wait()
            watchdog.cancel()
        if process.returncode:
            if time.monotonic() - started >= seconds:
                raise StoreFailed(f"git {args[0]} ran out of time")
            cause = complaint.strip().partition("\n")[0] or f"status {process.returncode}"
            raise StoreFailed(f"git {args[0]} failed: {cause}")


def _chunks(source: IO[bytes], size: int) -> Iterator[bytes]:
    while size:
        if not (chunk := source.read(min(size, _CHUNK))):
            raise StoreFailed("a file ended early while it was being copied")
        size -= len(chunk)
        yield chunk
