"""What a commit would add, asked of git without changing the index."""

import os
from collections.abc import Container
from typing import NamedTuple

from bouncer.core.guards.diffs import added_lines
from bouncer.core.guards.git_messages import Staging
from bouncer.core.util import git
from bouncer.core.util.files import decode, open_regular

MAX_FILE = 16 * 1024**2
DIFF = ("-U0", "-M", "--text", "--no-relative", "--src-prefix=a/", "--dst-prefix=b/")

_SECONDS = 10
# Reading more would use up a ruling's budget, and the refusal would then not say what to do.
_MAX_NEW_FILES = 10_000
_MAX_NEW_TEXT = 128 * 1024**2


class Additions(NamedTuple):
    texts: dict[str, str]
    """The text added to each file, by its path from the repository's root."""
    new_paths: list[str]


def as_text(content: bytes) -> str:
    """Decode bytes of any kind. NULs are dropped, so that UTF-16 reads as ASCII."""
    return content.replace(b"\0", b"").decode(errors="replace")


def text_of(path: str, most_bytes: int = MAX_FILE) -> str:
    """Return the start of a regular file as text, or "" if it cannot be read."""
    try:
        with open_regular(path) as file:
            content = file.read(most_bytes)
    except OSError:
        return ""
    try:
        return decode(content)
    except UnicodeError:
        return as_text(content)


def additions(root: str, stagings: tuple[Staging, ...], rewritten: Container[str]) -> Additions:
    """Return what a commit would add after these stagings, or raise `GitFailed`.

    `rewritten` holds the files that the line replaces first, whose present text does not count.
    """
    queries = git.Queries(root, seconds=_SECONDS)
    base = queries.resolve("HEAD") or queries.empty_tree()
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
    if not texts:
        return Additions({}, [])
    known = set(git.names(queries.run("ls-tree", "-rz", "--name-only", base)))
    return Additions(texts, [name for name in texts if name not in known])


def _diff(folder: str, *args: str) -> dict[str, str]:
    diff = as_text(git.run(folder, "diff", *DIFF, *args, seconds=_SECONDS))
    return {name: "\n".join(lines) for name, lines in added_lines(diff).items()}


def _listed(staging: Staging, *options: str) -> list[str]:
    args = ("-z", "--full-name", *options, "--", *staging.pathspecs)
    return git.names(git.run(staging.cwd, "ls-files", *args, seconds=_SECONDS))


def _untracked(root: str, staging: Staging) -> dict[str, str]:
    if not staging.takes_untracked:
        return {}
    options = ["--others"] if staging.takes_ignored else ["--others", "--exclude-standard"]
    names = _listed(staging, *options)
    if len(names) > _MAX_NEW_FILES:
        raise git.GitFailed(f"it adds more than {_MAX_NEW_FILES:,} new files")
    texts, length = {}, 0
    for name in names:
        path = f"{root}/{name}"
        texts[name] = os.readlink(path) if os.path.islink(path) else text_of(path)
        length += len(texts[name])
        if length > _MAX_NEW_TEXT:
            raise git.GitFailed(f"it adds more than {_MAX_NEW_TEXT // 1024**2} MB of new files")
    return texts
