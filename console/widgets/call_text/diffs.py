"""Diffs as coloured lines: what a call would change in a file, or what a turn did change."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from bouncer.console.render.listing import ListingLine
from bouncer.console.render.text import short_path, visible
from bouncer.core.calls import Edit, FileChange
from bouncer.core.errors import Problem
from bouncer.core.util.files import decode, open_regular
from bouncer.core.util.humanize import counted

MAX_BYTES = 2_000_000
MAX_COMPARED = 3_000
"""The most lines to compare, from the first change to the last. More count as all replaced."""

MAX_PATCH_LINES = 20_000
MAX_PATCH_WIDTH = 2_000

_CONTEXT = 3
_HUNK_START = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_KEPT = ListingLine("", style="$foreground 70%")
_ADDED = ListingLine("", style="$text-success on $success 12%", gutter_style="$text-success")
_REMOVED = ListingLine("", style="$text-error on $error 12%", gutter_style="$text-error")

_Opcode = tuple[str, int, int, int, int]


def heading(path: str, *, is_remote: bool) -> Iterator[ListingLine]:
    """Yield the path, and where it really leads if that is through a symlink."""
    yield ListingLine(short_path(path, None), style="bold")
    if not is_remote and "\0" not in path and (real := os.path.realpath(path)) != path:
        yield _remark(f"through a symlink: really {short_path(real, None)}", "bold $text-warning")


def lines_of_change(change: FileChange, *, is_remote: bool) -> Iterator[ListingLine]:
    yield from heading(change.path, is_remote=is_remote)
    if change.moved_to:
        yield _remark("moves to")
        yield from heading(change.moved_to, is_remote=is_remote)
    try:
        before = _read_text(change.path, is_remote=is_remote)
        after = _applied(change, before or "")
    except Problem as problem:
        yield _remark(f"not compared with the file: {problem}")
        yield from diff("", change.content or "")
        for edit in change.edits:
            yield from diff(edit.old, edit.new)
    else:
        if change.is_deletion:
            yield _remark("deleted")
        elif before is None:
            yield _remark("new file")
        elif before == after:
            yield _remark("no change")
        yield from diff(before or "", after)


def diff(before: str, after: str) -> Iterator[ListingLine]:
    old, new = _lines(before), _lines(after)
    for number, hunk in enumerate(_hunks(old, new)):
        if number:
            yield ListingLine("", gutter="⋮  ")
        for tag, old_start, old_end, new_start, new_end in hunk:
            if tag == "equal":
                for at in range(new_start, new_end):
                    yield _KEPT._replace(text=visible(new[at]), gutter=f"{at + 1}  ")
                continue
            for at in range(old_start, old_end):
                yield _REMOVED._replace(text=visible(old[at]), gutter=f"{at + 1} -")
            for at in range(new_start, new_end):
                yield _ADDED._replace(text=visible(new[at]), gutter=f"{at + 1} +")


def lines_of_patch(patch: Sequence[str]) -> Iterator[ListingLine]:
    """Yield a unified diff as numbered lines. One that has no hunk is a remark."""
    old = new = 0
    for number, line in enumerate(patch[:MAX_PATCH_LINES]):
        if hunk := _HUNK_START.match(line):
            old, new = int(hunk[1]), int(hunk[2])
            if number:
                yield ListingLine("", gutter="⋮  ")
        elif line.startswith("-"):
            yield _REMOVED._replace(text=_patch_text(line), gutter=f"{old} -")
            old += 1
        elif line.startswith("+"):
            yield _ADDED._replace(text=_patch_text(line), gutter=f"{new} +")
            new += 1
        elif line.startswith(" "):
            yield _KEPT._replace(text=_patch_text(line), gutter=f"{new}  ")
            old += 1
            new += 1
        else:
            yield _remark(line.removeprefix("\\ "))
    if (rest := len(patch) - MAX_PATCH_LINES) > 0:
        yield _remark(f"and {counted(rest, 'more line')}, which `bouncer diff` shows")


def _patch_text(line: str) -> str:
    text = line[1:].removesuffix("\n")
    if (rest := len(text) - MAX_PATCH_WIDTH) > 0:
        return f"{visible(text[:MAX_PATCH_WIDTH])}… and {counted(rest, 'more character')}"
    return visible(text)


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def _hunks(old: list[str], new: list[str]) -> Iterator[list[_Opcode]]:
    """Yield the groups of changes, each with its context.

    The common head and tail are left out first, since comparing takes quadratic time.
    """
    head = _common_start(old, new)
    tail = max(_common_start(old[head:][::-1], new[head:][::-1]) - _CONTEXT, 0)
    head = max(head - _CONTEXT, 0)
    old_end, new_end = len(old) - tail, len(new) - tail
    if min(old_end, new_end) - head > MAX_COMPARED:
        yield [("replace", head, old_end, head, new_end)]
        return
    matcher = SequenceMatcher(None, old[head:old_end], new[head:new_end])
    for hunk in matcher.get_grouped_opcodes(_CONTEXT):
        yield [(tag, a + head, b + head, c + head, d + head) for tag, a, b, c, d in hunk]


def _common_start(old: list[str], new: list[str]) -> int:
    """Return how many lines the two have in common at their start."""
    pairs = enumerate(zip(old, new, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(old), len(new)))


def _applied(change: FileChange, before: str) -> str:
    """Return the text after the change. Raise `Problem` if an edit does not apply."""
    if change.is_deletion:
        return ""
    text = (before if change.content is None else change.content).replace("\r\n", "\n")
    for edit in change.edits:
        text = _edited(text, edit)
    return text


def _edited(text: str, edit: Edit) -> str:
    old = edit.old.replace("\r\n", "\n")
    if old not in text or (text and not old):
        raise Problem("the text to replace is not in it")
    return text.replace(old, edit.new, -1 if edit.everywhere else 1)


def _read_text(path: str, *, is_remote: bool) -> str | None:
    """Return a file's text, or None if there is no such file. Raise `Problem` if unreadable.

    It looks before it opens, since merely opening a pipe or a device can have an effect.
    """
    if is_remote:
        raise Problem("it is not on this machine")
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise Problem("it is not a regular file")
        if status.st_size > MAX_BYTES:
            raise Problem(f"it is over {MAX_BYTES:,} bytes")
        with open_regular(path) as file:
            return decode(file.read(MAX_BYTES))
    except FileNotFoundError:
        return None
    except OSError as error:
        raise Problem(error.strerror) from None
    except ValueError:
        raise Problem("it is not text") from None


def _remark(text: str, style: str = "italic $foreground 70%") -> ListingLine:
    return ListingLine(visible(text), style=style)
