"""The `*** Begin Patch` format of Codex and OpenCode, as the files that it changes."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby

from bouncer.core.calls import Edit, FileChange

# The agents forgive padding round a header, but only in some places, since a padded line can also
# be context. Taking every such line for a header may name a file too many, and never one too few.
_HEADER = re.compile(r"^[^\S\n]*\*\*\* (Add|Update|Delete) File:(.*)\n?", re.MULTILINE)
_MOVE = re.compile(r"^[^\S\n]*\*\*\* Move to:(.*)\n?", re.MULTILINE)


def changes_in(patch: str, resolve: Callable[[str], str]) -> tuple[FileChange, ...]:
    """Return the change that a patch makes to each file."""
    _, *parts = _HEADER.split(patch.replace("\r\n", "\n"))
    sections = zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    return tuple(
        _change(verb, resolve(path.strip()), body, resolve) for verb, path, body in sections
    )


def _change(verb: str, path: str, body: str, resolve: Callable[[str], str]) -> FileChange:
    if verb == "Delete":
        return FileChange(path, is_deletion=True)
    lines = body.removesuffix("\n").split("\n")
    if verb == "Add":
        return FileChange(path, _side(lines, ("+",)))
    move = _MOVE.search(body)
    moved_to = resolve(move[1].strip()) if move else None
    return FileChange(path, edits=tuple(_edits(lines)), moved_to=moved_to)


def _edits(lines: list[str]) -> Iterator[Edit]:
    """Yield an edit for each hunk. Both sides hold its context, as an edit tool's would."""
    for is_marker, group in groupby(lines, lambda line: line.startswith(("@@", "***"))):
        hunk = list(group)
        old, new = _side(hunk, ("-", " ", "")), _side(hunk, ("+", " ", ""))
        if not is_marker and old != new:
            yield Edit(old, new)


def _side(lines: list[str], signs: tuple[str, ...]) -> str:
    return "".join(f"{line[1:]}\n" for line in lines if line[:1] in signs)
