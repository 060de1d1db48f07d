"""What a commit would add, asked of git without changing the index."""

import os
from collections.abc import Container
from typing import NamedTuple

from bouncer.core.guards.diffs import added_lines
from bouncer.core.guards.git_messages import Staging
from bouncer.core.util import git
from bouncer.core.util.files import decode

MAX_FILE = 16 * 1024**2
DIFF = ("-U0", "-M", "--text", "--no-relative", "--src-prefix=a/", "--dst-prefix=b/")

_SECONDS = 10


class Additions(NamedTuple):
    texts: dict[str, str]
    """By the path from the repository's root."""
    new_paths: list[str]


def as_text(content: bytes) -> str:
    """Without its NULs, UTF-16 reads as ASCII."""
    return content.replace(b"\0", b"").decode(errors="replace")


def text_of(path: str, most_bytes: int = MAX_FILE) -> str:
    """Empty unless it is a plain file that can be read."""
    try:
        if not os.path.isfile(path):  # opening a pipe would wait for ever
            return ""
        with open(path, "rb") as file:
            content = file.read(most_bytes)
    except OSError:
        return ""
    try:
        return decode(content)
    except UnicodeError:
        return as_text(content)


def additions(root: str, stagings: tuple[Staging, ...], rewritten: Container[str]) -> Additions:
    """`rewritten` holds the files that the line replaces first. Raises `GitFailed`."""
    base = _base(root)
    texts = _diff(root, "--cached", base)
    for staging in stagings:
        repository = git.find(os.path.normpath(staging.cwd))
        if not (repository and repository.root == root):
            continue
        for name in _listed(staging, "--cached"):
            texts.pop(name, None)
        if staging.adds:
            fresh = _diff(staging.cwd, base, "--", *staging.pathspecs) | _untracked(root, staging)
            texts |= {
                name: text for name, text in fresh.items() if f"{root}/{name}" not in rewritten
            }
    known = set(git.names(_run(root, "ls-tree", "-rz", "--name-only", base))) if texts else set()
    return Additions(texts, [name for name in texts if name not in known])


def _run(folder: str, subcommand: str, *args: str) -> bytes:
    return git.run(folder, subcommand, *args, seconds=_SECONDS)


def _base(root: str) -> str:
    """HEAD, or the empty tree before the first commit."""
    head = git.run(root, "rev-parse", "-q", "--verify", "HEAD", succeeds_with=(0, 1))
    return (head or _run(root, "hash-object", "-t", "tree", "--stdin")).decode().strip()


def _diff(folder: str, *args: str) -> dict[str, str]:
    diff = as_text(_run(folder, "diff", *DIFF, *args))
    return {name: "\n".join(lines) for name, lines in added_lines(diff).items()}


def _listed(staging: Staging, *options: str) -> list[str]:
    listing = _run(staging.cwd, "ls-files", "-z", "--full-name", *options, "--", *staging.pathspecs)
    return git.names(listing)


def _untracked(root: str, staging: Staging) -> dict[str, str]:
    if not staging.takes_untracked:
        return {}
    names = _listed(staging, "--others", *([] if staging.takes_ignored else ["--exclude-standard"]))
    paths = {name: f"{root}/{name}" for name in names}
    return {name: (os.readlink if os.path.islink(p) else text_of)(p) for name, p in paths.items()}
