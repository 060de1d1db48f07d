"""Read git's refs, stashes and index as lists of entries, so that each can be rewound alone."""

import os
import re
from dataclasses import dataclass

from bouncer.core.undo.checkpoints.repositories import GIT_SECONDS
from bouncer.core.util import git
from bouncer.core.util.files import read_whole

STASHES = "logs/refs/stash"
INTENT_TO_ADD = "N"
"""The tag of an entry made by `git add -N`. The other tags are those of `git ls-files -v`."""

is_local_ref = re.compile(
    r"refs/(?:stash$|(?:heads|tags|notes|replace|original|bisect|rewritten)/)"
).match
"""A remote-tracking ref says where the remote is, which no rewind changes."""

_EMPTY_BLOB = re.compile(rb"H \d+ (?:e69de29bb2d1d643|473a0f4c3be8a936)\w+ 0\t")
_INTENT_TO_ADD_FLAG = 1 << 29


@dataclass(frozen=True)
class GitFolder:
    """Runs git on one git folder, whether or not its work tree is there."""

    path: str
    index_file: str = ""
    """An index file to use in place of its own."""

    def run(self, subcommand: str, *args: str, stdin: bytes = b"", work_tree: str = "") -> bytes:
        variables = {"GIT_DIR": self.path, "GIT_WORK_TREE": work_tree or self.path}
        if self.index_file:
            variables["GIT_INDEX_FILE"] = self.index_file
        folder = work_tree or self.path
        return git.run(
            folder, subcommand, *args, stdin=stdin, seconds=GIT_SECONDS, environment=variables
        )

    def work_tree(self) -> str:
        if os.path.exists(pointer := f"{self.path}/gitdir"):
            target = os.fsdecode(read_whole(pointer)).strip()
            return os.path.dirname(os.path.join(self.path, target))
        if self.path.endswith("/.git"):
            return os.path.dirname(self.path)
        configured = os.fsdecode(self.run("config", "-z", "core.worktree")).removesuffix("\0")
        return os.path.join(self.path, configured)

    def index_rows(self) -> set[bytes]:
        """Return each index entry as `TAG MODE ID STAGE`, a tab and the name."""
        return set(self.run("ls-files", "-zsv").split(b"\0")[:-1])

    def index_entries(self, rows: set[bytes]) -> dict[str, str]:
        """Return some of `index_rows` by name. A conflict's stages are joined by commas."""
        intended = self._intended() if any(map(_EMPTY_BLOB.match, rows)) else set()
        entries: dict[str, list[str]] = {}
        for row in sorted(rows):
            about, _, name = os.fsdecode(row).partition("\t")
            if name in intended:
                about = INTENT_TO_ADD + about[1:]
            entries.setdefault(name, []).append(about)
        return {name: ",".join(stages) for name, stages in entries.items()}

    def _intended(self) -> set[str]:
        listing = self.run("ls-files", "-z", "--debug")
        rows = re.findall(rb"([^\0]*)\0(?:.*\n){4}.*flags: (\w+)\n", listing)
        return {os.fsdecode(name) for name, flags in rows if int(flags, 16) & _INTENT_TO_ADD_FLAG}


def branches_in_use(git_folder: str) -> set[str]:
    """Return the branch that a work tree has checked out, or is rebasing."""
    heads = (
        content_or_nothing(f"{git_folder}/{name}") for name in ("HEAD", "rebase-merge/head-name")
    )
    return {os.fsdecode(head).removeprefix("ref:").strip() for head in heads if head}


def content_or_nothing(path: str) -> bytes:
    try:
        return read_whole(path)
    except OSError:
        return b""


def packed_refs(content: bytes) -> dict[str, str]:
    rows = (os.fsdecode(row).partition(" ") for row in content.split(b"\n"))
    return {name: value for value, _, name in rows if is_local_ref(name)}


def loose_ref(content: bytes) -> str:
    return content.strip().decode("latin-1")


def stashes(log: bytes) -> dict[str, str]:
    """Return each stash's commit, oldest first, with its height and the rest of its log line."""
    rows = (row.split(" ", 2) for row in log.decode("latin-1").split("\n"))
    return {row[1]: f"{height} {row[2]}" for height, row in enumerate(rows) if len(row) == 3}


def stash_message(entry: str) -> str:
    return entry.partition("\t")[2].encode("latin-1").decode(errors="replace")
