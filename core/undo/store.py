"""The private, bare git repository that holds all that is saved.

A snapshot is a commit under `refs/snapshots/`, whose message describes it and whose tree holds a
manifest and blobs. The commits under `refs/checkpoints/` only keep the journal's blobs alive. Bytes
go in through `fast-import` and out through `cat-file`, so no filter or attribute sees them. The ref
is written last, so a snapshot is either whole or not there.
"""

import hashlib
import io
import json
import os
import shutil
import subprocess
import tempfile
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import IO, Any

from bouncer.core.errors import Problem
from bouncer.core.undo.losses.git_queries import as_lines, blob_hash
from bouncer.core.undo.snapshot import Manifest, Snapshot
from bouncer.core.util import git
from bouncer.core.util.files import locked
from bouncer.core.util.folders import Folders

_FORMAT = "v1.git"
_REFS = "refs/snapshots/"
_CHECKPOINT_REFS = "refs/checkpoints/"
_IMPORT = ("fast-import", "--quiet", "--done", "--force")
_CHUNK = 1 << 20
_MAX_PACKS = 40
_LEAST_ROOM = 200_000
_GIT_SECONDS = 600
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
    """Streams blobs, and then one commit of them, to `git fast-import`."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._marks: dict[str, int] = {}
        self._count = self._size = 0

    def add(self, source: IO[bytes], size: int) -> str:
        """Store the next `size` bytes as a blob, and return its id."""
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
        manifest_row = f"M 644 :{self._marks.pop(listing)} manifest.json"
        self._commit(f"{_REFS}{snapshot.id}", json.dumps(asdict(snapshot)), [manifest_row])
        return snapshot

    def commit_blobs(self, older: Iterable[str] = ()) -> None:
        """Keep the blobs alive for the journal, with any older ones that the store has."""
        rows = [f"M 644 {blob} {blob[:2]}/{blob[2:]}" for blob in sorted(older)]
        self._commit(f"{_CHECKPOINT_REFS}{uuid.uuid4().hex}", "", rows)

    def _commit(self, ref: str, message: str, more: list[str]) -> None:
        rows = [
            f"commit {ref}",
            f"committer bouncer <> {int(time.time())} +0000",
            f"data {len(message)}\n{message}",
            *more,
            *(f"M 644 :{mark} {blob[:2]}/{blob[2:]}" for blob, mark in self._marks.items()),
            "done",
        ]
        self._stream.write(as_lines(rows))


class SnapshotStore:
    def __init__(self, folders: Folders) -> None:
        self.path = folders.data / "undo" / _FORMAT
        self._data = folders.data

    @property
    def own_folder(self) -> str:
        """The real path of bouncer's data folder, which no checkpoint may hold."""
        return os.path.realpath(self._data)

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
        self.create()
        with locked(self.path, is_shared=True), self._git(*_IMPORT, seconds=seconds) as (stdin, _):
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
                chunks = _chunks(stdout, int(size))
                try:
                    target.writelines(chunks)
                finally:  # after a failed write, the next blob must still be read from its start
                    deque(chunks, maxlen=0)
                    stdout.read(1)

            yield copy

    def read(self, blobs: Collection[str]) -> dict[str, bytes]:
        """Return the contents of a few small blobs."""
        contents = {blob: io.BytesIO() for blob in blobs}
        if contents:
            with self.reading() as copy:
                for blob, content in contents.items():
                    copy(blob, content)
        return {blob: content.getvalue() for blob, content in contents.items()}

    def sizes(self) -> dict[str, int]:
        """Return the size of every object that the store has."""
        listing = self._run("cat-file", "--batch-all-objects", "--batch-check", "--unordered")
        return {row[0]: int(row[2]) for row in map(str.split, listing.decode().splitlines())}

    def diff(self, pairs: Sequence[tuple[str, str]], *options: str) -> bytes:
        """Return git's comparison of pairs of blobs, each under its number. "" is an empty file."""
        trees = [
            "".join(f"100644 blob {blob}\t{at}\n" for at, blob in enumerate(side) if blob)
            for side in zip(*pairs, strict=True)
        ]
        with self.scratch() as scratch:
            ids = self._run(
                "mktree", "--batch", stdin="\n".join([*trees, ""]).encode(), aside=scratch
            )
            return self._run("diff-tree", *options, *ids.decode().split(), aside=scratch)

    @contextmanager
    def scratch(self) -> Iterator[str]:
        """Yield a temporary folder, which is cleared away even if this process is killed."""
        with locked(self.path, is_shared=True):
            (parent := self.path / "scratch").mkdir(0o700, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=parent) as folder:
                yield folder

    @contextmanager
    def named_lock(self, name: str) -> Iterator[None]:
        """Hold a lock that other threads and processes take by the same name.

        Nothing is pruned meanwhile, so a blob stays until the journal has come to name it.
        """
        self.create()
        path = self.path / "locks" / hashlib.sha256(os.fsencode(name)).hexdigest()[:16]
        if not path.exists():
            path.parent.mkdir(0o700, exist_ok=True)
            path.touch(0o600)
        with locked(path), locked(self.path, is_shared=True):
            yield

    def size(self) -> int:
        size = 0
        for path in (*self.path.glob("objects/*/*"), *self.path.glob("checkpoints.db*")):
            with suppress(FileNotFoundError):
                size += path.stat().st_size
        return size

    def remove(self, snapshots: Iterable[Snapshot]) -> None:
        """Delete snapshots. `collect_garbage` frees their room."""
        self._delete_refs(f"{_REFS}{snapshot.id}" for snapshot in snapshots)

    def keep_only(self, blobs: Collection[str]) -> None:
        """Let go of all the journal's blobs but these. The caller must hold the store's lock."""
        old = self._run("for-each-ref", "--format=%(refname)", _CHECKPOINT_REFS).decode().split()
        if blobs:
            with self._git(*_IMPORT) as (stdin, _):
                Writer(stdin).commit_blobs(blobs)
        self._delete_refs(old)

    def collect_garbage(self) -> None:
        """Free what no ref leads to. Only `prune` destroys objects, so only it stops saves."""
        self._run("repack", "-Adnq")
        with locked(self.path):
            self._run("prune", "--expire=now")

    @property
    def is_out_of_room(self) -> bool:
        return self.path.exists() and shutil.disk_usage(self.path).free < _LEAST_ROOM

    @property
    def has_many_packs(self) -> bool:
        return len(list(self.path.glob("objects/pack/*.pack"))) > _MAX_PACKS

    def merge_packs(self) -> None:
        """Merge the small packs, and the refs, since each file takes a block of the disk."""
        self._run("repack", "--geometric=2", "-dnq")
        self._run("pack-refs", "--all")

    def remove_wreckage(self) -> None:
        """Delete what a save leaves when it is killed, or runs out of space."""
        leftovers = ("objects/pack/tmp_*", "objects/pack/*.keep", "objects/pack/.tmp-*")
        with locked(self.path):
            for pattern in (*leftovers, "fast_import_crash_*", "*.lock", "refs/*/*.lock"):
                for path in self.path.glob(pattern):
                    path.unlink(missing_ok=True)
            shutil.rmtree(self.path / "scratch", ignore_errors=True)

    def _delete_refs(self, refs: Iterable[str]) -> None:
        self._run("update-ref", "--stdin", stdin=as_lines(f"delete {ref}" for ref in refs))

    def create(self) -> None:
        """Make the store, unless it is there."""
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

    def _run(self, *args: str, stdin: bytes = b"", aside: str = "") -> bytes:
        with self._git(*args, aside=aside) as (to_git, from_git):
            to_git.write(stdin)
            to_git.close()
            return from_git.read()

    @contextmanager
    def _git(
        self, *args: str, seconds: float = _GIT_SECONDS, aside: str = ""
    ) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """Run git on the store, and yield its input and output. No user config reaches it.

        With `aside`, new objects go to that folder and not into the store.
        """
        if why := git.obstacle():
            raise StoreFailed(why)
        variables = {"PATH": os.environ.get("PATH", os.defpath), **_VARIABLES}
        if args[0] != "init":
            variables["GIT_DIR"] = str(self.path)
        if aside:
            Path(aside, "info").mkdir(exist_ok=True)
            Path(aside, "info/alternates").write_text("../../objects\n")
            variables["GIT_OBJECT_DIRECTORY"] = aside
        argv = ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), *args]
        pipe, started = subprocess.PIPE, time.monotonic()
        streams: dict[str, Any] = {"stdin": pipe, "stdout": pipe, "stderr": pipe}
        process = subprocess.Popen(argv, _CHUNK, env=variables, cwd="/", umask=0o077, **streams)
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
