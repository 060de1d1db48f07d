"""Questions to one of the user's repositories, all within one time limit."""

import hashlib
import math
import os
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from bouncer.core.undo.losses.model import ABSENT, STASH, Commit, Ref
from bouncer.core.util import git

SUBMODULE = "160000"
MAX_COMMITS = 1000
_MAX_PATHSPECS = 64
_GRACE = 0.5


def blob_hash(size: int) -> "hashlib._Hash":
    """Return a hash that, once fed `size` bytes, gives the id that git has for them."""
    return hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False)


def literally(names: Sequence[str]) -> list[str]:
    """Return pathspecs that cover these names from the root, and are few enough to be quick."""
    tops = names if len(names) <= _MAX_PATHSPECS else [os.path.commonpath(names)]
    return [f":(top,literal){name}" for name in tops]


@dataclass
class Index:
    entries: dict[str, list[str]] = field(default_factory=dict)
    """`MODE ID STAGE` for each name. A conflict has several."""
    modified: set[str] = field(default_factory=set)
    """The names whose file differs from its entry, or is one that git was told not to look at."""

    def id_of(self, name: str) -> str:
        return self.entries[name][0].split()[1] if name in self.entries else ABSENT


@dataclass(frozen=True)
class LossQueries(git.Queries):
    """Asks about the index, refs and stashes, with one deadline for all of its commands.

    Pathspecs start at `folder`, and the names that come back start at the repository's root.
    """

    deadline: float
    index_file: str = ""
    """An index file to read in place of the repository's own."""

    def run(self, subcommand: str, *args: str, stdin: bytes = b"", may_fail: bool = False) -> bytes:
        if (left := self.deadline + _GRACE - time.monotonic()) <= 0:
            raise git.GitFailed("there was no time left to ask git")
        index = {"GIT_INDEX_FILE": self.index_file} if self.index_file else {}
        return git.run(
            self.folder,
            subcommand,
            *args,
            stdin=stdin,
            seconds=math.ceil(left * 10) / 10,
            environment={"GIT_FLUSH": "0"} | index,
            succeeds_with=(0, 1) if may_fail else (0,),
        )

    def index(self, pathspecs: Sequence[str] = ()) -> Index:
        index = Index()
        listing = self.run("ls-files", "-zsvcm", "--full-name", "--", *(pathspecs or [":/"]))
        for row in git.names(listing):
            about, _, name = row.partition("\t")
            tag, entry = about.split(" ", 1)
            if entry not in index.entries.setdefault(name, []):
                index.entries[name].append(entry)
            if tag != "H":
                index.modified.add(name)
        return index

    def submodules(self, tree: str | None, pathspecs: Sequence[str] = ()) -> dict[str, str]:
        """Return each submodule in the index, with its commit in `tree`, or in the index if None.

        The commit is `ABSENT` if the tree has no such submodule.
        """
        index = self.index(pathspecs)
        names = [name for name, rows in index.entries.items() if rows[0].startswith(SUBMODULE)]
        if tree is None:
            return {name: index.id_of(name) for name in names}
        return {name: self.resolve(f"{tree}:{name}") if tree else ABSENT for name in names}

    def recurses_into_submodules(self) -> bool:
        """Return whether the user's config sets `submodule.recurse`."""
        values = self.line("config", "--type=bool", "--get-all", "submodule.recurse").split()
        return values[-2:-1] == ["true"]  # the last is that of `git.run`, which switches it off

    def differences(self, tree: str, pathspecs: Sequence[str] = ()) -> dict[str, str]:
        """Return the names whose index entry differs from the tree's, each with its id there."""
        tree = tree or self.empty_tree()
        options = ("--cached", "--raw", "-z", "--no-renames", "--no-abbrev")
        fields = git.names(self.run("diff-index", *options, tree, "--", *pathspecs))
        sides = zip((about[1:].split() for about in fields[::2]), fields[1::2], strict=True)
        return {
            name: found if found.strip("0") else ABSENT
            for (mode, index_mode, found, *_), name in sides
            if SUBMODULE not in (mode, index_mode)
        }

    def ignored(self, names: Iterable[str]) -> set[str]:
        """Return the names that an ignore pattern covers, tracked or not."""
        asked = b"".join(b"./" + os.fsencode(name) + b"\0" for name in names)
        options = ("--no-index", "-z", "--stdin")
        if not asked:
            return set()
        found = self.run("check-ignore", *options, stdin=asked, may_fail=True)
        return {name.removeprefix("./") for name in git.names(found)}

    def commits(self, revisions: Sequence[str]) -> list[Commit]:
        options = ("-z", "--format=%h%x00%an%x00%s", f"--max-count={MAX_COMMITS}", "--stdin")
        output = self.run("log", *options, stdin=as_lines(revisions))
        fields = output.decode(errors="replace").split("\0")
        return [Commit(*fields[at : at + 3]) for at in range(0, len(fields) - 1, 3)]

    def refs(self) -> dict[str, str]:
        listing = self.line("for-each-ref", "--format=%(refname) %(objectname)")
        return {row.split(" ")[0]: row.split(" ")[1] for row in listing.split("\n") if row}

    def stashes(self) -> list[Ref]:
        """Return the stashes, newest first."""
        if not self.resolve(STASH):
            return []
        rows = self.line("log", "-g", "--format=%H %gs", STASH, "--")
        entries = [row.partition(" ") for row in rows.split("\n") if row]
        return [
            Ref(STASH, commit, ABSENT, message, len(entries) - number)
            for number, (commit, _, message) in enumerate(entries, start=1)
        ]

    def stranded(self, refs: Sequence[Ref]) -> list[str]:
        """Return the revisions that select what nothing leads to once these refs have changed."""
        if not (tips := [ref.value for ref in refs if _is_id(ref.value)]):
            return []
        changed = {STASH, *(ref.name for ref in refs)}
        kept = {value for name, value in self.refs().items() if name not in changed}
        kept |= {self.commit(ref.after) for ref in refs if ref.after and _is_id(ref.after)}
        return [*tips, *(f"^{value}" for value in kept if value)]


def as_lines(revisions: Iterable[str]) -> bytes:
    return "".join(f"{revision}\n" for revision in revisions).encode()


def _is_id(value: str) -> bool:
    return bool(value) and not value.startswith("refs/")
